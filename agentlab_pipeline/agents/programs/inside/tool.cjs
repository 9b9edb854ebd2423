#!/opt/sandbox/runtime/bin/node
// The gateway's MCP tools as a shell command, for a program that has no MCP client.
const { request } = require("node:http");
const { json } = require("node:stream/consumers");

const USAGE = "Usage: agentlab-tool NAME 'JSON', where JSON is an object that holds the tool's arguments.";

async function ask(method, params) {
  const message = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const response = await new Promise((resolve, reject) => {
    request("http://127.0.0.1:24817/mcp", { method: "POST" }, resolve).on("error", reject).end(message);
  });
  const { result, error } = await json(response);
  if (error) throw new Error(`${error.message}\n${USAGE}`);
  return result;
}

async function main(name, given = "{}") {
  if (!name || name.startsWith("-")) {
    const { tools } = await ask("tools/list", {});
    const described = tools.map((tool) => `${tool.name}: ${tool.description}\n${JSON.stringify(tool.inputSchema)}`);
    console.log([USAGE, ...described].join("\n\n"));
    return;
  }
  const { content, isError } = await ask("tools/call", { name, arguments: JSON.parse(given) });
  console.log(content.map((block) => block.text).join("\n"));
  if (isError) process.exitCode = 1;
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error instanceof SyntaxError ? `${error.message}\n${USAGE}` : error.message);
  process.exitCode = 1;
});
