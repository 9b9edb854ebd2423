// After the package manager: runs the packages' install scripts, and leaves only what lies in `node_modules`.
// Prints the names of the packages whose scripts failed.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const ENVIRONMENT = "/opt/environment";
const OURS = ["bin", "node", "reporters"].map((name) => path.join(ENVIRONMENT, name));
// They hold times, addresses and paths of the cache.
const RECORDS = /^\.(package-lock\.json|modules\.yaml|yarn-(integrity|state\.yml)|pnpm-workspace-state.*|cache)$/;
const FROM_LAUNCHER = /"\$basedir(?:_abs)?(?:"\/'|\/)(\.\.\/[^"']+)["']/g;
const SCRIPT_TIMEOUT_MS = 600_000;
const task = JSON.parse(fs.readFileSync("/workspace/task.json", "utf8"));

const entriesOf = (folder) => fs.readdirSync(folder, { withFileTypes: true });
const remove = (place) => fs.rmSync(place, { recursive: true, force: true });
const inWorkspace = (place) => path.join("/workspace", path.relative(ENVIRONMENT, place));

function manifestOf(folder) {
  try {
    return JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8")) ?? {};
  } catch {
    return {};
  }
}

function relink(place, target) {
  remove(place);
  fs.symlinkSync(target, place);
}

/** The outermost `node_modules` folders. */
function modulesBelow(folder) {
  return entriesOf(folder)
    .filter((entry) => entry.isDirectory())
    .map((entry) => path.join(folder, entry.name))
    .flatMap((place) => (path.basename(place) === "node_modules" ? [place] : modulesBelow(place)));
}

/** The packages in a `node_modules`, inner ones first. Links to the repository's own go to the workspace. */
function packagesIn(modules) {
  const found = [];
  for (const entry of entriesOf(modules)) {
    const place = path.join(modules, entry.name);
    if (RECORDS.test(entry.name) || place.endsWith("/.pnpm/lock.yaml")) {
      remove(place);
    } else if (entry.isSymbolicLink()) {
      const target = path.resolve(modules, fs.readlinkSync(place));
      const own = manifestOf(target).agentlabFolder;
      if (own) relink(place, path.join("/workspace", own));
      else if (target.startsWith(ENVIRONMENT) && !target.includes("/node_modules/")) relink(place, inWorkspace(target));
    } else if (entry.isFile() && modules.endsWith("/.bin")) {
      // pnpm's launchers name their program by a path from their own place, which a link to them would change.
      const absolute = (_, file) => {
        const target = path.resolve(modules, file);
        return `"${target.includes("/node_modules/") ? target : inWorkspace(target)}"`;
      };
      fs.writeFileSync(place, fs.readFileSync(place, "utf8").replace(FROM_LAUNCHER, absolute));
    } else if (entry.isDirectory()) {
      found.push(...packagesAt(place));
    }
  }
  return found;
}

function packagesAt(place) {
  if (/^(@[^+]*|\.bin|\.pnpm|node_modules)$/.test(path.basename(place))) return packagesIn(place);
  const manifest = manifestOf(place);
  if (manifest.agentlabFolder) {
    copies.push([place, path.join("/workspace", manifest.agentlabFolder)]);
    return [];
  }
  // npm 6 notes where and why it installed a package.
  if (manifest._resolved) {
    const kept = Object.entries(manifest).filter(([key]) => !key.startsWith("_"));
    fs.writeFileSync(path.join(place, "package.json"), JSON.stringify(Object.fromEntries(kept), null, 2));
  }
  // Vitest's type check writes this beside its own code.
  for (const folder of manifest.name === "vitest" ? ["dist", "dist/vendor", "dist/chunks"] : []) {
    const file = path.join(place, folder, "tsconfig.tmp.tsbuildinfo");
    if (fs.existsSync(path.dirname(file))) relink(file, "/tmp/vitest.tsbuildinfo");
  }
  const inner = path.join(place, "node_modules");
  return [...(fs.existsSync(inner) ? packagesIn(inner) : []), place];
}

function runScripts(folder) {
  const { name, scripts = {} } = manifestOf(folder);
  const npm = (...words) =>
    spawnSync(process.execPath, [task.npm, ...words], { cwd: folder, stdio: "ignore", timeout: SCRIPT_TIMEOUT_MS });
  const steps = ["preinstall", "install", "postinstall"].filter((step) => scripts?.[step]);
  const commands = steps.map((step) => ["run", step, "--ignore-scripts"]);
  if (!scripts?.install && !scripts?.preinstall && fs.existsSync(path.join(folder, "binding.gyp"))) {
    commands.unshift(["exec", "--call", "node-gyp rebuild"]);
  }
  if (!commands.every((words) => npm(...words).status === 0)) console.log(name);
}

/** Removes the manifests, lock files and whatever else the manager was given or left. */
function keepOnlyModules(folder) {
  for (const entry of entriesOf(folder)) {
    const place = path.join(folder, entry.name);
    if (entry.name === "node_modules" || OURS.includes(place)) continue;
    if (entry.isDirectory()) keepOnlyModules(place);
    if (!entry.isDirectory() || fs.readdirSync(place).length === 0) remove(place);
  }
}

const copies = [];
const all = modulesBelow(ENVIRONMENT);
const packages = all.flatMap(packagesIn);
for (const [place, target] of copies) relink(place, target);
packages.filter((place) => !OURS.some((ours) => place.startsWith(`${ours}/`))).forEach(runScripts);
if (task.patch) {
  const patched = spawnSync("node_modules/.bin/patch-package", { cwd: task.root, stdio: "ignore" });
  if (patched.status !== 0) console.log("patch-package");
}
keepOnlyModules(ENVIRONMENT);
for (const program of task.programs) remove(path.join(ENVIRONMENT, program));
const folders = all.filter((place) => !OURS.includes(path.dirname(place))).map((place) => path.relative(ENVIRONMENT, place));
fs.mkdirSync(path.join(ENVIRONMENT, "setup"), { recursive: true });
fs.writeFileSync(path.join(ENVIRONMENT, "setup/folders.json"), JSON.stringify(folders.sort()));
