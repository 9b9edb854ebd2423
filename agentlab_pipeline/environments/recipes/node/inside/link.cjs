// Gives the workspace its `node_modules`: real folders, so that tools can keep caches there, of links to the packages.
const fs = require("node:fs");
const path = require("node:path");

function link(source, target) {
  fs.mkdirSync(target, { recursive: true });
  for (const name of fs.readdirSync(source)) {
    const [from, to] = [path.join(source, name), path.join(target, name)];
    if (name.startsWith("@")) link(from, to);
    else if (!fs.lstatSync(to, { throwIfNoEntry: false })) fs.symlinkSync(from, to);
  }
}

for (const folder of require("./folders.json")) {
  const target = path.join("/workspace", folder);
  if (!fs.existsSync(path.dirname(target))) continue;
  link(path.join("/opt/environment", folder), target);
  fs.writeFileSync(path.join(target, ".gitignore"), "*\n");
}
