// Finds the scripts under a path, with those inside pages.
import fs from "node:fs";
import path from "node:path";

import { parse } from "parse5";

const SCRIPT = /\.[cm]?[jt]sx?$/i;
const PAGE = /\.(html?|vue|svelte)$/i;
const NOT_SOURCE = /^(\..+|node_modules|dist|build|coverage|vendor|venv)$|\.min\.js$/;
// An image may have the root as its working folder.
const SYSTEM = /^\/(dev|etc|opt|proc|sys|usr|var)$/;
const RUNNABLE = /^$|module|javascript|babel/i;

function* filesUnder(target) {
  const found = fs.statSync(target);
  if (found.isFile()) {
    yield target;
  } else if (found.isDirectory()) {
    for (const entry of fs.readdirSync(target, { withFileTypes: true })) {
      const inner = path.join(target, entry.name);
      if (!NOT_SOURCE.test(entry.name) && !SYSTEM.test(path.resolve(inner)) && !entry.isSymbolicLink()) {
        yield* filesUnder(inner);
      }
    }
  }
}

function* inlineScripts(node) {
  const attributes = Object.fromEntries((node.attrs ?? []).map(({ name, value }) => [name, value]));
  if (node.nodeName === "script" && node.childNodes.length && RUNNABLE.test(attributes.type ?? "")) {
    const [{ value, sourceCodeLocation }] = node.childNodes;
    yield {
      text: value,
      suffix: attributes.lang === "ts" ? ".ts" : ".js",
      firstLine: sourceCodeLocation.startLine,
      firstColumn: sourceCodeLocation.startCol,
    };
  }
  for (const child of node.childNodes ?? []) {
    yield* inlineScripts(child);
  }
}

export function* scriptsUnder(target) {
  for (const found of [...filesUnder(target)].sort()) {
    const file = path.relative(".", found);
    if (SCRIPT.test(file)) {
      const suffix = path.extname(file).toLowerCase();
      yield { file, text: fs.readFileSync(file, "utf8"), suffix, firstLine: 1, firstColumn: 1 };
    } else if (PAGE.test(file)) {
      const page = parse(fs.readFileSync(file, "utf8"), { sourceCodeLocationInfo: true });
      yield* [...inlineScripts(page)].map((script) => ({ file, ...script }));
    }
  }
}
