"""Node environments, built by the real package managers from a registry on the loopback."""

import json
import os
import subprocess

import pytest

from agentlab_pipeline.environments.recipes.node.managers import choose_manager
from agentlab_pipeline.environments.recipes.node.packages import Packages
from agentlab_pipeline.environments.recipes.recipe import Project
from agentlab_pipeline.tasks.install import Install
from tests.support.projects import write_all
from tests.support.registry import MANAGERS, arguments, report_of, said, tree, workspace_with

TEST = 'require("node:test")("it", () => require("node:assert").equal(require("dep"), "1.0.0"));\n'


def project(version="1.0.0", **fields):
    manifest = {"name": "ours", "version": version, "scripts": {"test": "eslint . && node --test"}}
    return {"package.json": manifest | {"dependencies": {"dep": "^1.0.0"}} | fields, "test/it.test.js": TEST}


def version_of(environment, name="dep"):
    return json.loads((environment.folder / "node_modules" / name / "package.json").read_text())["version"]


def with_lock(files, kind, registry, folder):
    """As the manager itself writes it, on a machine with another registry."""
    manager = MANAGERS[kind]
    write_all(folder, {path: file.content.decode() for path, file in tree(files).items()})
    program, tools = manager.program()
    env = {"PATH": os.environ["PATH"], "HOME": str(folder.parent), "npm_config_registry": f"{registry.url}/npm/"}
    env |= {"npm_config_audit": "false", "npm_config_update_notifier": "false", "npm_config_ignore_scripts": "true"}
    env |= {"npm_config_manage_package_manager_versions": "false", "YARN_DISABLE_SELF_UPDATE_CHECK": "true"}
    env |= {
        "pnpm_config_registry": f"{registry.url}/npm/",
        "pnpm_config_ignore_scripts": "true",
        "pnpm_config_update_notifier": "false",
    }
    if manager.is_berry:
        del env["YARN_DISABLE_SELF_UPDATE_CHECK"]
        env |= {"YARN_NPM_REGISTRY_SERVER": f"{registry.url}/npm", "YARN_UNSAFE_HTTP_WHITELIST": "127.0.0.1"}
        env |= {"YARN_ENABLE_TELEMETRY": "0", "YARN_ENABLE_SCRIPTS": "0"}
    elif kind == "yarn":
        env["YARN_REGISTRY"] = f"{registry.url}/npm/"
    script = program[1].replace("/opt/install/manager", str(tools["manager"]))
    subprocess.run([tools["node"], script, "install"], cwd=folder, env=env, check=True, capture_output=True)
    [lock] = [path for path in folder.iterdir() if "lock" in path.name]
    text = lock.read_text()
    if manager.name == "pnpm":
        files = files | {"package.json": files["package.json"] | {"packageManager": f"pnpm@{manager.version}"}}
    return files | {
        lock.name: text if manager.is_berry else text.replace(f"{registry.url}/npm", "https://theirs.invalid/a/b")
    }


def test_without_a_lock_file_the_date_decides(registry, build):
    registry.npm("dep", "1.0.0", "2024-01-01")
    registry.npm("dep", "1.1.0", "2024-07-01")
    first = build(project())
    assert version_of(first) == "1.0.0"
    registry.requests.clear()
    assert build(project("2.0.0", devDependencies={"eslint": "9"})) == first and not registry.requests
    assert build(project(), on="2024-06-30") == first
    assert version_of(build(project(), on="2024-07-02")) == "1.1.0"


@pytest.mark.thorough
def test_a_mirror_without_upload_times_gives_the_newest(registry, build):
    registry.npm("dep", "1.0.0", None)
    registry.npm("dep", "1.1.0", None)
    assert version_of(build(project())) == "1.1.0"


@pytest.mark.parametrize(
    "kind", ["pnpm", *(pytest.param(one, marks=pytest.mark.thorough) for one in ("npm", "pnpm12", "yarn", "berry"))]
)
def test_a_workspace_follows_its_lock_file_and_uses_its_siblings_code(kind, registry, build, tmp_path):
    script = {"postinstall": "node -e \"require('fs').writeFileSync('built', '')\""}
    registry.npm(
        "dep",
        "1.0.0",
        scripts=script,
        bin={"dep": "cli.js"},
        files={"cli.js": "#!/usr/bin/env node\nconsole.log('ran')"},
    )
    registry.npm("eslint", "9.0.0")
    sibling = "workspace:*" if kind.startswith(("pnpm", "berry")) else "*"
    app = project(name="app", dependencies={"dep": "^1.0.0", "@ours/core": sibling})
    files = {f"packages/app/{path}": content for path, content in app.items()} | {
        "package.json": {"private": True, "workspaces": ["packages/*"], "devDependencies": {"eslint": "9"}},
        "packages/core/package.json": {"name": "@ours/core", "version": "1.0.0", "bin": {"core": "cli.js"}},
        "packages/core/cli.js": "#!/usr/bin/env node\nconsole.log('the secret');",
        "packages/core/index.js": "module.exports = 'the secret';",
        "packages/app/test/other.test.js": 'require("node:test")("other", () => { throw new Error(); });',
        **({"pnpm-workspace.yaml": "packages: [packages/*]"} if "pnpm" in kind else {}),
    }
    files = with_lock(files, kind, registry, tmp_path / "author/project")
    registry.npm("dep", "1.1.0")
    environment = build(files)
    assert subprocess.run(["grep", "-rqE", f"the secret|{registry.url}", environment.folder]).returncode == 1
    assert not list(environment.folder.rglob("eslint*")) and list(environment.folder.rglob("built"))
    with workspace_with(environment.folder, tree(files)) as sandbox:
        commands = (
            "cd packages/app; chmod +x ../core/cli.js; node -p 'require(\"@ours/core\")'; yarn dep; pnpm exec core"
        )
        assert said(sandbox, commands).splitlines() == ["the secret", "ran", "the secret"]
        status, report = report_of(sandbox, environment.command)
        assert (status, report.count("<testcase")) == (1, 2)
        status, report = report_of(sandbox, environment.command, arguments(files, "packages/app/test/it.test.js"))
        assert (status, report.count("<testcase")) == (0, 1)


@pytest.mark.thorough
@pytest.mark.parametrize("kind", MANAGERS)
def test_a_rebuild_has_the_same_content_and_further_packages_are_added(kind, registry, build, tmp_path):
    registry.npm("dep", "1.0.0")
    registry.npm("further", "3.0.0")
    local = {"lib/package.json": {"name": "lib", "version": "1.0.0"}, "lib/index.js": "module.exports = 'live';"}
    files = project(dependencies={"dep": "^1.0.0", "lib": "file:./lib"}) | local
    files = with_lock(files, kind, registry, tmp_path / "author/project")
    registry.npm("dep", "1.1.0")
    assert build(files).folder.name == build(files, store="another").folder.name
    environment = build(files, packages=["further@3"])
    assert (version_of(environment), version_of(environment, "further")) == ("1.0.0", "3.0.0")
    with workspace_with(environment.folder, tree(files)) as sandbox:
        assert said(sandbox, "node -p 'require(\"lib\")'") == "live"


@pytest.mark.parametrize(
    ("asked", "lock", "text", "chosen"),
    [
        ("pnpm@9.1.2+sha512.abc", "pnpm-lock.yaml", "lockfileVersion: '9.0'", ("pnpm", "9.1.2")),
        ("pnpm@6.32.11", "pnpm-lock.yaml", "lockfileVersion: 5.3", ("pnpm", "7.33.7")),
        (None, "pnpm-lock.yaml", "lockfileVersion: '6.0'", ("pnpm", "8.15.9")),
        ("pnpm@https://elsewhere.invalid/x.tgz", "pnpm-lock.yaml", "lockfileVersion: '6.0'", ("pnpm", "8.15.9")),
        (None, "yarn.lock", "# yarn lockfile v1", ("yarn", "1.22.22")),
        (None, "yarn.lock", "__metadata:\n  version: 6\n", ("yarn", "3.8.7")),
        (None, "package-lock.json", '{"lockfileVersion": 1}', ("npm", "6.14.18")),
        ("npm@10.2.0", "package-lock.json", '{"lockfileVersion": 3}', ("npm", "10.2.0")),
        ("yarn@4.1.0", "no-lock", "", ("npm", "")),
    ],
)
def test_the_manager_is_the_one_that_the_project_asks_for(asked, lock, text, chosen):
    files = tree({"package.json": {"packageManager": asked}, lock: text})
    assert choose_manager(Packages(Project(files, "", Install())))[0] == chosen
