"""npm, pnpm and Yarn: which one a project asks for, and how it installs with none of the packages' scripts."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.environments.recipes.node.packages import LOCK_FILES, Json, Packages, read_json, read_yaml
from agentlab_pipeline.environments.recipes.node.registries import by_scope
from agentlab_pipeline.environments.recipes.recipe import CACHE, TOOLS, InstallError
from agentlab_pipeline.toolchain.node_tools import npm_package, pinned_npm
from agentlab_pipeline.toolchain.programs import find_newest_node, find_node

# By the lock file's version.
_PNPM = {"5": "7.33.7", "6": "8.15.9", "9": "10.18.3"}
_BERRY = {4: "2.4.2", 5: "3.8.7", 6: "3.8.7"}
_LATEST_BERRY, _CLASSIC, _NPM_6 = "4.10.3", "1.22.22", "6.14.18"
_OWNERS = dict(zip(LOCK_FILES, ("pnpm", "yarn", "npm", "npm"), strict=True))
# Settings that shape `node_modules`. The others name registries, logins, folders and programs.
_SHAPING = re.compile(
    r"legacypeerdeps|installlinks|installstrategy|shamefullyhoist|(public)?hoist(pattern)?|nodelinker|autoinstallpeers"
    r"|(link|prefer|inject|hoist)workspacepackages|dedupe\w+|resolvepeersfromworkspaceroot|excludelinksfromlockfile"
    r"|packages|catalogs?|overrides|packageextensions|patcheddependencies|peerdependencyrules|peerssuffixmaxlength"
    r"|ignoredoptionaldependencies|nmhoistinglimits|compressionlevel|yarnpath|plugins"
)
NPM_ENV = {
    "npm_config_offline": "false",
    "npm_config_cache": f"{CACHE}/npm",
    "npm_config_loglevel": "error",
    "npm_config_fetch_retry_mintimeout": "500",
    "npm_config_fetch_retry_maxtimeout": "3000",
    "npm_config_replace_registry_host": "never",
}


class Manager(NamedTuple):
    name: str
    # Empty for the pinned npm.
    version: str = ""

    @property
    def major(self) -> int:
        return int(self.version.split(".")[0] or 0)

    @property
    def is_berry(self) -> bool:
        return self.name == "yarn" and self.major > 1

    @property
    def may_share_downloads(self) -> bool:
        """Yarn runs a project's plugins, and its first version trusts a lock file's word for what is in its cache."""
        return self.name != "yarn"

    def program(self, committed: str = "") -> tuple[list[str], dict[str, Path]]:
        """The command that starts it, and the tools that it needs. `committed` is a Yarn in the repository."""
        node = find_newest_node() if self.name == "pnpm" and self.major > 10 else find_node()
        if committed:
            return [f"{TOOLS}/node", committed], {"node": node}
        package = "@yarnpkg/cli-dist" if self.is_berry else self.name
        try:
            folder = npm_package(package, self.version) if self.version else pinned_npm().parent.parent
        except SetupError as error:
            raise InstallError(f"{self.name} {self.version} cannot be installed.", str(error)) from None
        file = json.loads((folder / "node_modules" / package / "package.json").read_bytes())["bin"][self.name]
        # From pnpm 12 on, that file is a placeholder which an install script replaces.
        file = "bin/pnpm.mjs" if self.name == "pnpm" and self.major > 11 else file
        return [f"{TOOLS}/node", f"{TOOLS}/manager/node_modules/{package}/{file}"], {"node": node, "manager": folder}

    def install(self) -> tuple[list[str], dict[str, str]]:
        """Arguments and variables. Each follows its lock file, and resolves only what that lacks."""
        if self.name == "npm":
            return ["install", "--ignore-scripts", "--prefer-offline"], NPM_ENV
        if self.name == "pnpm":
            options = ["--ignore-scripts", "--ignore-pnpmfile", "--no-frozen-lockfile", "--reporter=append-only"]
            options += [
                f"--store-dir={CACHE}/pnpm",
                "--package-import-method=copy",
                "--config.strict-peer-dependencies=false",
            ]
            return ["install", *options], NPM_ENV
        if not self.is_berry:
            options = ["--ignore-scripts", "--ignore-engines", "--pure-lockfile", "--non-interactive", "--no-progress"]
            return ["install", *options, f"--registry={by_scope()['']}"], NPM_ENV | {
                "YARN_CACHE_FOLDER": f"{CACHE}/yarn"
            }
        return ["install"], {}


def choose_manager(packages: Packages) -> tuple[Manager, str | None]:
    """Also the name of its lock file. With none, npm resolves, since it alone can do so as of a date."""
    asked = re.match(r"(npm|pnpm|yarn)@(\d+\.\d+\.\d+(?:-[\w.]+)?)", str(packages.manifests["."].get("packageManager")))
    locks = [name for name in LOCK_FILES if packages.text(name)]
    lock = next((name for name in locks if asked and _OWNERS[name] == asked[1]), next(iter(locks), None))
    if lock is None:
        return Manager("npm"), None
    by_lock = Manager(_OWNERS[lock], _version_for(packages, lock))
    if not asked or asked[1] != by_lock.name:
        return by_lock, lock
    manager = Manager(asked[1], asked[2])
    if manager.name == "pnpm" and manager.major < 8:
        # Earlier releases cannot download on Node 20.
        return Manager("pnpm", _PNPM["5"]), lock
    if manager.name == "yarn" and manager.major < 3:
        # Few of these releases are in the registry.
        return by_lock, lock
    return manager, lock


def _version_for(packages: Packages, lock: str) -> str:
    text = packages.text(lock)
    if lock == "pnpm-lock.yaml":
        found = re.search(r"lockfileVersion: '?(\d+)", text)
        return _PNPM.get(found[1] if found else "", _PNPM["9"])
    if lock == "yarn.lock":
        found = re.search(r"^__metadata:\n\s+version: (\d+)", text, re.MULTILINE)
        return _BERRY.get(int(found[1]), _LATEST_BERRY) if found else _CLASSIC
    return _NPM_6 if re.search(r'"lockfileVersion":\s*1\b', text) else ""


def lock_for_install(packages: Packages, lock: str) -> str:
    """Without the project's own version."""
    if not lock.endswith(".json"):
        return packages.text(lock)
    document = read_json(packages.project, packages.path(lock))
    for entry in (document, document.get("packages", {}).get("", {})):
        entry.pop("version", None)
    return json.dumps(document)


def pnpm_lock_for(text: str, manifests: Mapping[str, Json]) -> str:
    """Without the tools that were left out. pnpm would resolve again for any that a manifest lacks."""
    try:
        # A first document, if there are two, locks pnpm itself.
        lock = list(yaml.load_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))[-1]
    except yaml.YAMLError:
        raise InstallError("pnpm-lock.yaml is not valid YAML.") from None
    if str(lock.get("lockfileVersion")).startswith("5"):
        # pnpm 7 reads pnpm 6's, but would check each entry with the registry.
        lock["lockfileVersion"] = 5.4
    for folder, locked in lock.get("importers", {".": lock}).items():
        for name in list(locked.get("devDependencies", {})) if folder in manifests else ():
            if name not in manifests[folder]["devDependencies"]:
                del locked["devDependencies"][name]
                locked.get("specifiers", {}).pop(name, None)
    return yaml.dump(lock, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False)


def settings_files(packages: Packages, manager: Manager) -> dict[str, str]:
    """The project's own, with only what shapes `node_modules`."""

    def shaping(name: str) -> Json:
        settings = read_yaml(packages.project, packages.path(name))
        return {key: value for key, value in settings.items() if _SHAPING.fullmatch(str(key).lower())}

    npmrc = [
        line for line in packages.text(".npmrc").splitlines() if _SHAPING.fullmatch(re.sub(r"=.*|[\W_]", "", line))
    ]
    files = {".npmrc": "".join(f"{line}\n" for line in npmrc)}
    if manager.name == "pnpm" and packages.text("pnpm-workspace.yaml"):
        files["pnpm-workspace.yaml"] = yaml.safe_dump(shaping("pnpm-workspace.yaml"))
    if manager.is_berry:
        files[".yarnrc.yml"] = yaml.safe_dump(shaping(".yarnrc.yml"))
    return files


def with_our_settings(files: Mapping[str, str]) -> dict[str, str]:
    """Adds the operator's registries, which are no part of what an environment is."""
    scopes = by_scope()
    ours = {".npmrc": files[".npmrc"] + "".join(f"{scope}:registry={url}\n" for scope, url in scopes.items() if scope)}
    if ".yarnrc.yml" in files:
        settings = yaml.safe_load(files[".yarnrc.yml"]) | {
            "nodeLinker": "node-modules",
            "enableScripts": False,
            "enableTelemetry": False,
            "enableImmutableInstalls": False,
            "enableGlobalCache": True,
            "globalFolder": f"{CACHE}/berry",
            "checksumBehavior": "update",
            "httpProxy": "${HTTP_PROXY}",
            "httpsProxy": "${HTTPS_PROXY}",
            "npmRegistryServer": scopes[""].rstrip("/"),
            "npmScopes": {scope[1:]: {"npmRegistryServer": url.rstrip("/")} for scope, url in scopes.items() if scope},
            "unsafeHttpWhitelist": ["*"],
        }
        ours[".yarnrc.yml"] = yaml.safe_dump(settings)
    return {**files, **ours}
