// Passes a runner's TAP through, and writes it as JUnit XML to the file that is named.
const fs = require("node:fs");
const readline = require("node:readline");

// tape reports each assertion under a comment that names its test. AVA reports each test.
const byComment = process.argv[3] === "--by-comment";
const cases = [];
let heading = null;

const escaped = (text) => text.replace(/[^\P{Cc}\n]/gu, "").replace(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function read(line) {
  console.log(line);
  const result = /^(not )?ok \d+(?: -)? ?(.*?)(?: # (SKIP|TODO)\b.*)?$/i.exec(line);
  if (byComment && line.startsWith("# ")) heading = { name: line.slice(2) };
  if (!result) return;
  const test = heading ?? { name: result[2] };
  if (cases.at(-1) !== test) cases.push(test);
  if (!result[3]) test.ran = true;
  if (result[1] && !result[3]) test.failure ??= line;
}

function write() {
  const outcome = (test) => (test.failure ? `<failure message="${escaped(test.failure)}"/>` : test.ran ? "" : "<skipped/>");
  const lines = cases.map((test) => `<testcase name="${escaped(test.name)}">${outcome(test)}</testcase>\n`);
  fs.writeFileSync(process.argv[2], `<testsuite>\n${lines.join("")}</testsuite>\n`);
}

readline.createInterface({ input: process.stdin }).on("line", read).on("close", write);
