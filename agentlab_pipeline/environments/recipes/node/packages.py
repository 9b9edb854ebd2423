"""A repository's package.json files: where they are, and what an install needs of them."""

import json
import posixpath
import re
from collections.abc import Collection
from functools import cached_property
from typing import Any

import yaml
from pathspec import GitIgnoreSpec

from agentlab_pipeline.core.paths import folders_of
from agentlab_pipeline.environments.recipes.recipe import InstallError, Project

LOCK_FILES = ("pnpm-lock.yaml", "yarn.lock", "npm-shrinkwrap.json", "package-lock.json")
DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
# Marks the repository's own packages, so that any copy of one is found and replaced by a link to the workspace.
FOLDER_KEY = "agentlabFolder"
_KEPT = (
    *DEPENDENCIES,
    "name",
    "version",
    "bin",
    "workspaces",
    "overrides",
    "resolutions",
    "pnpm",
    "dependenciesMeta",
    "peerDependenciesMeta",
)
_LOCAL = re.compile(r"(?:file:|link:|portal:|(?=\.\.?/))(.*)")
_FROM_GIT = re.compile(r"(git(\+\w+|hub|lab)?|bitbucket):|https://(codeload\.)?github\.com/|[\w-]+/[\w.-]+(#.*)?$")
# Linters, and tools for coverage, documents and releases. They are most of an install, and change often.
_NOT_FOR_TESTS = re.compile(
    r"(@[\w.-]+/)?(eslint|prettier|stylelint|tslint|commitlint|markdownlint|remark-(cli|lint|preset))(-.*)?"
    r"|@(typescript-eslint|eslint|eslint-community|stylistic|biomejs|commitlint|changesets|semantic-release|release-it"
    r"|size-limit|arethetypeswrong|docusaurus|vuepress|storybook)/.*|typescript-eslint|@babel/eslint-.*|babel-eslint"
    r"|(neo|semi|ts-)?standard|xo|oxlint|oxfmt|jshint|jscs|dprint|knip|publint|cspell|tsd|dtslint|size-limit"
    r"|husky|lint-staged|lefthook|simple-git-hooks|pre-commit|pretty-quick|commitizen|cz-.*|all-contributors-cli"
    r"|standard-version|semantic-release|release-it|np|bumpp|changelogen|changelogithub|conventional-changelog.*|automd"
    r"|lerna|turbo|npm-check-updates|taze|typedoc.*|jsdoc|vitepress|vuepress|storybook|gh-pages|doctoc|wrangler|vercel"
    r"|eclint|editorconfig-checker|evalmd|aud|auto-changelog|npmignore|safe-publish-latest|in-publish"
    r"|nyc|c8|istanbul|coveralls|codecov|@vitest/(coverage-.*|ui)"
)
_CODE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)$")
_NOT_RUN_BY_TESTS = re.compile(
    r"(^|/)(\.[^/]*lint|\.prettier|\.storybook|\w*(lint|prettier)\.config|(docs?|scripts|website)/)"
)

Json = dict[str, Any]


def read_json(project: Project, path: str) -> Json:
    try:
        found = json.loads(project.text(path) or "{}")
    except ValueError as error:
        raise InstallError(f"{path} is not valid JSON: {error}.") from None
    return found if isinstance(found, dict) else {}


def read_yaml(project: Project, path: str) -> Json:
    try:
        found = yaml.safe_load(project.text(path))
        return found if isinstance(found, dict) else {}
    except yaml.YAMLError:
        raise InstallError(f"{path} is not valid YAML.") from None


class Packages:
    """Folders count from `root`, where the package manager runs: the project's folder, or that of its workspaces."""

    def __init__(self, project: Project) -> None:
        self.project = project
        above = reversed(["", *folders_of(project.folder)]) if project.folder else ()
        self.root = next((folder for folder in above if project.folder in self._members(folder)), project.folder)
        self.own = posixpath.relpath(project.folder or ".", self.root or ".")

    def path(self, *names: str) -> str:
        return posixpath.normpath(posixpath.join(self.root, *names))

    def text(self, name: str) -> str:
        return self.project.text(self.path(name))

    @cached_property
    def manifests(self) -> dict[str, Json]:
        """The root's, its workspaces', and those that any of them names by a path."""
        found: dict[str, Json] = {}
        waiting = [".", *(posixpath.relpath(one, self.root or ".") for one in self._members(self.root))]
        while waiting:
            folder = waiting.pop()
            if folder not in found and self.path(folder, "package.json") in self.project.files:
                found[folder] = read_json(self.project, self.path(folder, "package.json"))
                waiting += self.local_paths(folder, found[folder])
        return dict(sorted(found.items()))

    def local_paths(self, folder: str, manifest: Json) -> list[str]:
        ranges = (str(one) for kind in DEPENDENCIES for one in (manifest.get(kind) or {}).values())
        return [posixpath.normpath(posixpath.join(folder, found[1])) for found in map(_LOCAL.match, ranges) if found]

    def for_install(self, commands: str, further: Collection[str]) -> dict[str, Json]:
        """With no scripts, and without the tools that neither the code nor `commands` use."""
        names = {name for one in self.manifests.values() for name in one.get("devDependencies") or {}}
        unused = {name for name in names if _NOT_FOR_TESTS.fullmatch(name) and not self._is_used(name, commands)}
        unused -= {name for name in names if name.startswith("@vitest/coverage") and "coverage" in commands}
        wanted = dict(map(_name_and_range, further))
        stripped = {}
        for folder, manifest in self.manifests.items():
            kept = {key: manifest[key] for key in _KEPT if manifest.get(key)}
            kept["devDependencies"] = {
                name: versions
                for name, versions in kept.get("devDependencies", {}).items()
                if name in wanted or not (name in unused or _FROM_GIT.match(str(versions)))
            }
            for name, versions in wanted.items():
                kinds = [kind for kind in DEPENDENCIES[:3] if name in kept.get(kind, {})]
                for kind in kinds or (["devDependencies"] if folder == self.own else []):
                    kept[kind] = kept[kind] | {name: versions or kept[kind].get(name, "*")}
            stripped[folder] = kept | {"private": True, FOLDER_KEY: self.path(folder)}
        if len(stripped) == 1:
            stripped["."] = {key: value for key, value in stripped["."].items() if key not in ("version", "bin")}
        return stripped

    def _is_used(self, name: str, commands: str) -> bool:
        if re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.=-])", commands):
            return True
        imported = re.compile(rb"""(from|import|require|resolve)\s*\(?\s*["']%b["'/]""" % re.escape(name.encode()))
        return any(name.encode() in content and imported.search(content) for content in self._code)

    @cached_property
    def _code(self) -> list[bytes]:
        files = self.project.files.items()
        return [file.content for path, file in files if _CODE.search(path) and not _NOT_RUN_BY_TESTS.search(path)]

    def _members(self, root: str) -> list[str]:
        """The workspaces of that folder, by their paths in the tree."""
        prefix = root and f"{root}/"
        listed = read_json(self.project, f"{prefix}package.json").get("workspaces") or []
        listed = listed.get("packages", []) if isinstance(listed, dict) else listed
        listed = read_yaml(self.project, f"{prefix}pnpm-workspace.yaml").get("packages") or listed
        if not listed:
            return []
        lines = [re.sub(r"^(!?)(\./)?(.*?)/?$", r"\1/\3/package.json", str(one)) for one in listed]
        spec = GitIgnoreSpec.from_lines(lines)
        found = (path for path in self.project.files if path.endswith("/package.json") and path.startswith(prefix))
        return [
            posixpath.dirname(p) for p in found if spec.match_file(p.removeprefix(prefix)) and "node_modules/" not in p
        ]


def _name_and_range(package: str) -> tuple[str, str]:
    name, _, versions = package[1:].partition("@")
    return package[0] + name, versions
