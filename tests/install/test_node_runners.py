"""The test command that is found in a package.json."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab_pipeline.environments.recipes import node
from agentlab_pipeline.environments.recipes.node.packages import Packages
from agentlab_pipeline.environments.recipes.node.runner import node_runner
from agentlab_pipeline.environments.recipes.recipe import InstallError, Project
from agentlab_pipeline.tasks.install import Install
from agentlab_pipeline.workspace.sandbox import Mount
from tests.support.projects import write_all
from tests.support.registry import report_of, tree, workspace_with
from tests.support.runners import node_runners

INSIDE = Path(node.__file__).parent / "inside"


def runner(scripts, files=(), **fields):
    scripts = {"test": scripts} if isinstance(scripts, str) else scripts
    files = tree({"package.json": {"scripts": scripts, **fields}, **dict(files)})
    return node_runner(Packages(Project(files, "", Install()))), files


@pytest.mark.parametrize(
    ("scripts", "start"),
    [
        (
            {"test": "pnpm lint && vitest --coverage -u --typecheck", "lint": "eslint ."},
            "vitest run --reporter",
        ),
        (
            "cross-env TZ=UTC nyc --check-coverage mocha -b -R dot -r ts-node/register 'test/**/*.ts' > log",
            "[ $# -gt 0 ] || set -- 'test/**/*.ts'\nTZ=UTC mocha -r ts-node/register --reporter xunit",
        ),
        (
            {
                "pretest": "npm run build",
                "build": "rimraf lib && tsc",
                "test": "run-s lint test:*",
                "lint": "tsc --noEmit",
                "test:unit": "c8 mocha",
            },
            "rimraf lib\ntsc\nmocha --reporter",
        ),
        (
            {
                "test": "npm run unit -- --watchAll",
                "unit": "node --experimental-vm-modules node_modules/jest/bin/jest.js -i",
            },
            'JEST_JUNIT_OUTPUT_FILE="$JUNIT_XML" JEST_JUNIT_CLASSNAME={filepath} node --experimental-vm-modules'
            " node_modules/jest/bin/jest.js -i --reporters",
        ),
        (
            "node --import tsx --test --experimental-test-coverage --test-reporter spec test/*.ts",
            "[ $# -gt 0 ] || set -- test/*.ts\nnode --import tsx --test --test-reporter=junit",
        ),
        (
            "vitest --typecheck.only; node --expose-gc ./node_modules/vitest/dist/cli-wrapper.js --run",
            "node --expose-gc ./node_modules/vitest/dist/cli-wrapper.js run --rep",
        ),
        ("xo && ava --fail-fast && tsd", "set -o pipefail\nava --tap"),
    ],
)
def test_the_projects_flags_and_build_stay_and_the_rest_goes(scripts, start):
    assert runner(scripts)[0].command.startswith(start)


def test_only_test_files_become_arguments():
    paths = ["test/a.js", "test/b.js", "test/fixtures/c.js", "test/support/d.js", "src/e.test.ts", "test/f.json"]
    assert runner("mocha", dict.fromkeys(paths, ""))[0].arguments([*paths[1:], "test/gone.js"]) == [
        "src/e.test.ts",
        "test/b.js",
    ]
    assert runner("mocha './test/**/*.{js,cjs}'", dict.fromkeys(paths, ""))[0].arguments(paths) == paths[:2]
    assert runner("tsc && mocha out/test/*.js", {"test/a.ts": ""})[0].arguments(["test/a.ts"]) == []


@given(st.lists(st.sampled_from([*"'\"&|;()$\\ ", "npm", "test", "run", "jest", "node", "--test", "-c", "A=b", "env"])))
def test_any_script_gives_a_command_or_a_reason(words):
    try:
        assert '"$@"' in runner(" ".join(words))[0].command
    except InstallError as error:
        assert "runs none of" in error.reason


@pytest.fixture
def environment(tmp_path):
    """As the builder lays it out, with runners that are installed already."""
    setup = "#!/bin/bash\nmkdir node_modules && ln -s /opt/environment/node_modules/{*,.bin} node_modules"
    write_all(
        tmp_path, {"bin/setup-workspace": setup, "node_modules/_": "", "reporters/node_modules/_": "", "setup/_": ""}
    )
    (tmp_path / "bin/setup-workspace").chmod(0o755)
    (tmp_path / "workspace-bin").symlink_to("/workspace/node_modules/.bin")
    places = {"node_modules": node_runners() / "node_modules", "setup": INSIDE}
    places["reporters/node_modules"] = places["node_modules"]
    return tmp_path, [Mount(source, f"/opt/environment/{place}") for place, source in places.items()]


@pytest.mark.parametrize(
    ("script", "config"),
    [
        ("mocha", {".mocharc.yml": "spec: test/*.js\nbail: true\nreporter: dot\nrequire: ./needed.js"}),
        (
            "jest --bail",
            {
                "jest.config.js": "module.exports = {bail: 1, setupFiles: ['./needed.js'], collectCoverage: true,"
                " coverageThreshold: {'./gone': {lines: 100}}};"
            },
        ),
        pytest.param(
            "vitest --globals",
            {
                "vitest.config.mjs": "export default {test: {bail: 1, setupFiles: ['./needed.js'],"
                " coverage: {enabled: true}}};"
            },
            marks=pytest.mark.thorough,
        ),
    ],
)
def test_a_real_runner_reports_all_tests_or_just_those_named(environment, script, config):
    tests = {
        f"test/{name}.test.js": 'it("fails", () => { throw new Error(); }); it("passes", () => needed());'
        for name in "ab"
    }
    tests |= {"test/c.test.js": 'it("passes", () => needed());', "needed.js": "globalThis.needed = () => {};"}
    found, files = runner(script, tests | config)
    with workspace_with(environment[0], files, environment[1]) as sandbox:
        status, report = report_of(sandbox, found.command)
        assert status != 0 and (report.count("<testcase"), report.count("<failure")) == (5, 2)
        status, report = report_of(sandbox, found.command, found.arguments(["test/c.test.js"]))
        assert (status, report.count("<testcase")) == (0, 1)


def test_tap_becomes_junit(environment):
    tap = "# one <&>\nok 1 x\nnot ok 2 y\n# two\nok 3 x\n# three\nok 4 z # SKIP\n# tests 4\n"
    with workspace_with(environment[0], tree({"tap": tap}), environment[1]) as sandbox:
        _, report = report_of(sandbox, 'node /opt/environment/setup/tap-to-junit.cjs "$JUNIT_XML" --by-comment < tap')
    assert report.splitlines()[1:-1] == [
        '<testcase name="one &#60;&#38;&#62;"><failure message="not ok 2 y"/></testcase>',
        '<testcase name="two"></testcase>',
        '<testcase name="three"><skipped/></testcase>',
    ]
