"""The `node_modules` folders of a project, to which each workspace links."""

import json
import logging
import os
import posixpath
import re
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from agentlab_pipeline.core.blobs import File, digest_of
from agentlab_pipeline.environments.recipes.node.managers import (
    NPM_ENV,
    Manager,
    choose_manager,
    lock_for_install,
    pnpm_lock_for,
    settings_files,
    with_our_settings,
)
from agentlab_pipeline.environments.recipes.node.packages import DEPENDENCIES, Json, Packages
from agentlab_pipeline.environments.recipes.node.registries import node_registries, with_our_registries
from agentlab_pipeline.environments.recipes.node.runner import JEST_REPORTER, node_runner
from agentlab_pipeline.environments.recipes.recipe import (
    ENVIRONMENT,
    TOOLS,
    WORKSPACE,
    WORKSPACE_BIN,
    Builder,
    InstallError,
    Project,
    Registries,
    Resolution,
    Runner,
    script,
)
from agentlab_pipeline.tasks.install import SETUP
from agentlab_pipeline.tasks.trees import link_to
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH, find_newest_node, find_node, program_version

_INSIDE = Path(__file__).parent / "inside"
_JEST_JUNIT = "jest-junit@16.0.0"
# Its dependencies are those of this day, so that each build is the same.
_JEST_JUNIT_DAY = "2024-01-01"
_NPM_LOCK = "package-lock.json"

log = logging.getLogger(__name__)


class NodeRecipe:
    def __init__(self, project: Project) -> None:
        self._project, self._packages = project, Packages(project)
        if not {".", self._packages.own} <= self._packages.manifests.keys():
            raise InstallError(f"There is no {project.path('package.json')}.")
        self._manager, self._lock = choose_manager(self._packages)
        # The tree's layout is kept, since a package may name another by a path that leads out of the root.
        self._root = posixpath.normpath(posixpath.join(ENVIRONMENT, self._packages.root))

    def runner(self) -> Runner:
        return self._runner

    def name(self) -> str:
        return str(self._packages.manifests["."].get("name", ""))

    def registries(self) -> Registries:
        return node_registries()

    def inputs(self) -> object:
        files = {path: digest_of(file.content) for path, file in self._files.items()}
        node = [self._project.settings.node, program_version(self._node)[:1]]
        return [self._root, self._manager, files, node, self._needs_jest_reporter, self._patches_packages]

    def resolve(self, builder: Builder, as_of: datetime | None) -> Resolution:
        """With no lock file, or with further packages for npm's, npm writes one."""
        if self._lock and not (self._manager == Manager("npm") and self._project.settings.packages):
            return Resolution({"inputs": self.inputs()})
        self._write(builder, {})
        if as_of:
            with suppress(InstallError):
                return self._resolve(builder, [f"--before={as_of.isoformat()}"])
        resolution = self._resolve(builder, [])
        if as_of:
            log.warning(
                "The registry has no releases dated before %s that will do. The newest are taken.", as_of.date()
            )
        return resolution

    def install(self, builder: Builder, pins: Any) -> None:
        self._write(builder, {self._lock or _NPM_LOCK: with_our_registries(pins["lock"])} if "lock" in pins else {})
        self._install_tools(builder)
        arguments, env = self._manager.install()
        self._run(builder, f"Installing with {self._manager.name}", self._manager, arguments, env)
        npm, tools = Manager("npm").program()
        headers = find_node().parent.parent
        env = NPM_ENV | {"PATH": f"{ENVIRONMENT}/bin:/opt/sandbox/bin:{SYSTEM_PATH}"}
        if (
            not self._project.settings.node
            and self._node == find_node()
            and (headers / "include/node/node.h").is_file()
        ):
            env["npm_config_nodedir"] = str(headers)
        task = {"npm": npm[1], "root": self._root, "programs": self._programs, "patch": self._patches_packages}
        builder.write({"task.json": File(json.dumps(task).encode())}, WORKSPACE)
        finish = ["node", f"{TOOLS}/inside/finish.cjs"]
        printed = builder.run(
            "Running the install scripts", finish, env=env, tools=tools | {"inside": _INSIDE}, online=True
        )
        if failed := printed.split():
            log.warning("The install scripts of %s failed. The tests may not need them.", ", ".join(failed[:10]))
        files = {f"setup/{name}": script(_INSIDE / name) for name in ("link.cjs", "mocharc.cjs", "tap-to-junit.cjs")}
        files[f"bin/{SETUP}"] = File(f"#!/bin/sh\nexec node {ENVIRONMENT}/setup/link.cjs\n".encode(), executable=True)
        files |= {f"bin/{name}": script(_INSIDE / "run-script.sh") for name in ("pnpm", "yarn")}
        files[WORKSPACE_BIN] = link_to(f"{WORKSPACE}/{self._packages.path('node_modules/.bin')}")
        builder.write(files, ENVIRONMENT)

    @cached_property
    def _runner(self) -> Runner:
        return node_runner(self._packages)

    @cached_property
    def _commands(self) -> str:
        with suppress(InstallError):
            return f"{self._runner.command}\n{self._project.own_commands}"
        return self._project.own_commands

    @cached_property
    def _node(self) -> Path:
        """The sandbox's, unless the project needs a later one."""
        manifests = (self._packages.manifests[folder] for folder in (".", self._packages.own))
        engines = [one["engines"].get("node", "") for one in manifests if isinstance(one.get("engines"), dict)]
        needed = [min(map(int, re.findall(r"(?:^|\|\|)[\s^~>=v]*(\d+)", one)), default=0) for one in engines]
        # From that release on, it runs TypeScript by itself.
        needed += (
            [23]
            if re.search(r"\bnode (?!.*(import|loader|require|-r )).*--test", self._commands) and self._has_typed_tests
            else []
        )
        return find_newest_node() if max(needed, default=0) > program_version(find_node())[0] else find_node()

    @property
    def _has_typed_tests(self) -> bool:
        return any(re.search(r"[./_-]test\.[cm]?ts$", path) for path in self._project.inside(self._project.files))

    @property
    def _needs_jest_reporter(self) -> bool:
        return JEST_REPORTER in self._commands

    @property
    def _patches_packages(self) -> bool:
        return "patch-package" in str(self._packages.manifests["."].get("scripts"))

    @cached_property
    def _manifests(self) -> dict[str, Json]:
        manifests = self._packages.for_install(self._commands, self._project.settings.packages)
        if self._lock is None:
            members = yaml.safe_load(self._packages.text("pnpm-workspace.yaml")) or {}
            manifests["."] |= {"workspaces": members["packages"]} if members.get("packages") else {}
            # npm links a workspace by its name, and lacks this protocol.
            for manifest in manifests.values():
                for kind in manifest.keys() & DEPENDENCIES:
                    manifest[kind] = {n: re.sub("^workspace:.*", "*", str(v)) for n, v in manifest[kind].items()}
        return manifests

    @cached_property
    def _files(self) -> dict[str, File]:
        """All that the package manager gets, from the root."""
        packages, tree = self._packages, self._project.files
        texts = settings_files(packages, self._manager)
        texts |= {f"{folder}/package.json": json.dumps(one, sort_keys=True) for folder, one in self._manifests.items()}
        texts |= {self._lock: lock_for_install(packages, self._lock)} if self._lock else {}
        named = [path for folder, one in packages.manifests.items() for path in packages.local_paths(folder, one)]
        kinds = r"(.*/)?patches/.*\.(patch|diff)" + (r"|\.yarn/(releases|plugins)/.*" if self._manager.is_berry else "")
        below = (path.removeprefix(packages.root and f"{packages.root}/") for path in tree)
        copied = [path for path in (*named, *filter(re.compile(kinds).fullmatch, below)) if packages.path(path) in tree]
        files = {path: tree[packages.path(path)] for path in copied if not tree[packages.path(path)].link}
        return files | {posixpath.normpath(path): File(text.encode()) for path, text in texts.items()}

    def _write(self, builder: Builder, further: dict[str, str]) -> None:
        texts = with_our_settings(settings_files(self._packages, self._manager))
        if self._lock:
            lock = with_our_registries(self._files[self._lock].content.decode())
            texts[self._lock] = pnpm_lock_for(lock, self._manifests) if self._manager.name == "pnpm" else lock
        files = self._files | {path: File(text.encode()) for path, text in (texts | further).items()}
        # A manager links a workspace's program only if its file is there.
        stubs = dict.fromkeys(self._programs, File(b"#!/usr/bin/env node\n", executable=True))
        builder.write(stubs | {self._packages.path(path): file for path, file in files.items()}, ENVIRONMENT)

    @property
    def _programs(self) -> list[str]:
        """Those of the repository's own packages, by their paths in the tree."""
        paths = []
        for folder, manifest in self._manifests.items():
            programs = manifest.get("bin", {})
            listed = programs.values() if isinstance(programs, dict) else [programs]
            paths += [self._packages.path(folder, f"./{path}") for path in listed]
        return [path for path in paths if not path.startswith(".")]

    def _resolve(self, builder: Builder, options: list[str]) -> Resolution:
        arguments = ["install", "--package-lock-only", "--ignore-scripts", *options]
        self._run(builder, "Resolving with npm", self._manager, arguments, NPM_ENV)
        lock = builder.run("Reading the lock file", ["cat", f"{self._root}/{self._lock or _NPM_LOCK}"], trusted=True)
        return Resolution({"inputs": self.inputs(), "lock": lock}, dated=True)

    def _run(self, builder: Builder, what: str, manager: Manager, arguments: list[str], env: dict[str, str]) -> None:
        committed = yaml.safe_load(self._files[".yarnrc.yml"].content).get("yarnPath", "") if manager.is_berry else ""
        program, tools = manager.program(committed if posixpath.normpath(committed) in self._files else "")
        command = ["env", "-C", self._root, "YARN_IGNORE_PATH=1", *program, *arguments]
        try:
            builder.run(what, command, env=env, tools=tools, online=True, trusted=manager.may_share_downloads)
        except InstallError as error:
            if "ERESOLVE" not in error.output:
                raise
            # Before npm 7, and with the other managers, peers that conflict were no fault.
            builder.run(what, [*command, "--legacy-peer-deps"], env=env, tools=tools, online=True, trusted=True)

    def _install_tools(self, builder: Builder) -> None:
        npm, tools = Manager("npm").program()

        def install(package: str, folder: str, *options: str) -> None:
            command = [
                *npm,
                "install",
                f"--prefix={ENVIRONMENT}/{folder}",
                "--no-save",
                "--ignore-scripts",
                *options,
                package,
            ]
            builder.run(f"Installing {package}", command, env=NPM_ENV, tools=tools, online=True, trusted=True)

        if self._needs_jest_reporter:
            install(_JEST_JUNIT, "reporters", f"--before={_JEST_JUNIT_DAY}")
        if version := self._project.settings.node:
            package = f"node-linux-{'arm64' if os.uname().machine == 'aarch64' else 'x64'}"
            install(f"{package}@{version}", "node")
            builder.write({"bin/node": link_to(f"../node/node_modules/{package}/bin/node")}, ENVIRONMENT)
        elif self._node != find_node():
            copy = ["install", "-D", f"{TOOLS}/node", f"{ENVIRONMENT}/bin/node"]
            builder.run("Copying Node", copy, tools={"node": self._node}, trusted=True)
