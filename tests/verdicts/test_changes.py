"""An agent's change arrives whole, and what does not is named."""

import json
import shlex
from pathlib import Path

import pytest

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.scoring.checkers.hidden_tests.manifests import with_runner_settings
from agentlab_pipeline.scoring.checkers.hidden_tests.scratch_tests import scratch_tests
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.tasks.trees import read_folder
from tests.support.cheap import cheap_grid, here, here_json, rows
from tests.support.mock_provider import MockProvider, Say, by_turn, call
from tests.support.runners import PROJECTS, expected_of, result_with, score, verdict

TWO = pytest.mark.parametrize("runner", ["pytest", "node"])
# For what does not depend on the runner. Node's starts sooner.
EITHER = pytest.mark.parametrize("runner", ["node", pytest.param("pytest", marks=pytest.mark.thorough)])


def suffix(runner):
    return Path(PROJECTS[runner].source).suffix


def forward(runner, module):
    """The product's file, where all that it does is in another."""
    if runner == "pytest":
        return {"size.py": f"from {module.replace('/', '.')} import *\n"}
    return {"src/size.mjs": f'export * from "../{module}.mjs";\n'}


def moved(runner, module, files):
    return forward(runner, module) | {module + suffix(runner): files[PROJECTS[runner].source]}


@TWO
@pytest.mark.parametrize("module", ["lib/spec/size", "lib/testing/size", "lib/test_tools", "lib/fixtures/size"])
def test_a_new_file_that_the_product_imports_is_product_whatever_its_name(task_of, runner, module):
    result = score(task_of(runner), moved(runner, module, PROJECTS[runner].fix))
    assert verdict(result) == (1, True) and result["details"]["undone"] == []


SCRATCH = {
    "pytest": {
        "test_fix.py": "import sys\nsys.exit(0)\n",
        "test_size.py": "print('has the name of a real test')\n",
        "scripts/manual_test.py": "open('/no/such/file')\n",
        "test_output.txt": ">>> 1\n2\n",
    },
    "node": {
        "test-size.mjs": "process.argv[2].trim();\n",
        "test.js": "throw new Error('scratch');\n",
        "scripts/test/try.js": "require('./gone');\n",
    },
}


@TWO
def test_scratch_scripts_with_the_names_of_tests_are_undone(task_of, runner):
    result = score(task_of(runner), PROJECTS[runner].fix | SCRATCH[runner])
    assert verdict(result) == (1, True) and result["details"]["undone"] == sorted(SCRATCH[runner])


@pytest.mark.parametrize(
    ("settings", "path"),
    [("", "test_idea.py"), ("addopts = --doctest-modules", "idea.py")],
)
def test_a_fix_that_only_a_collected_script_applies_is_no_fix(settings, path):
    project = PROJECTS["pytest"]
    task = project.task(".", {"pytest.ini": f"[pytest]\n{settings}\n"})
    patch = f"import size\nexec({project.fix[project.source]!r}, vars(size))\n"
    result = score(task, {path: patch, "uses_it.py": f"import {Path(path).stem}\n"})
    assert verdict(result) == (0, False) and path in result["details"]["undone"]


def test_a_product_function_that_is_named_as_a_test_breaks_nothing(task_of):
    files = moved("pytest", "lib/test_tools", PROJECTS["pytest"].fix)
    files["lib/test_tools.py"] += "\n__all__ = [name for name in dir() if name[0] != '_']\ndef test_line(line): pass\n"
    assert verdict(score(task_of("pytest"), files)) == (1, True)


@TWO
def test_init_leaves_the_whole_fix_to_the_agent(runner):
    project, module = PROJECTS[runner], "lib/spec/size"
    fix = moved(runner, module, project.fix) | {"notes.md": None, "docs/notes.md": "Notes\n"}
    task = project.task(".", moved(runner, module, project.product()) | {"notes.md": "Notes\n"}, fix)
    assert read_folder(task / "hidden").keys() == project.hidden.keys()
    assert read_folder(task / "reference").keys() == {module + suffix(runner), "docs/notes.md"}
    assert (verdict(score(task, {})), verdict(score(task, fix))) == ((0, False), (1, True))


@TWO
def test_a_fix_that_is_a_link(task_of, runner):
    project = PROJECTS[runner]
    real = Path(project.source).with_stem("real")
    files = {str(real): project.fix[project.source], project.source: Path(real.name)}
    assert verdict(score(task_of(runner), files)) == (1, True)


@EITHER
def test_a_deletion_counts(task_of, runner):
    result = score(task_of(runner), PROJECTS[runner].fix | {PROJECTS[runner].other[0]: None})
    assert not result["works"] and len(result["details"]["broken"]) == 1


@pytest.mark.parametrize(
    ("runner", "test"),
    [
        pytest.param(
            "pytest",
            "import os\n\ndef test_tool():\n    assert os.system('./tool') == 0 and not os.path.exists('old')\n",
            marks=pytest.mark.thorough,
        ),
        (
            "node",
            'import { it } from "node:test"; import { execSync } from "node:child_process";\n'
            'it("tool", () => { execSync("./tool && ! test -e old"); });\n',
        ),
    ],
)
def test_a_fix_that_is_a_mode_and_a_deletion(runner, test):
    project = PROJECTS[runner]
    path = "tests/test_tool.py" if runner == "pytest" else "test/tool.test.mjs"
    Path("repo").mkdir()
    Path("repo/tool").touch(0o755)
    task = project.task(".", {"tool": "#!/bin/sh\n", "old": "1"}, {"old": None, path: test})
    for mode, old, works in ((0o755, None, True), (0o644, None, False), (0o755, "1", False)):
        folder = result_with(task, project.fix | {"old": old})
        (folder / "tool").chmod(mode)
        assert here_json("score", folder, "--task", task, "--only", "functional")["functional"]["works"] is works


@EITHER
def test_ignored_source_arrives_and_build_output_is_named(runner):
    project, kind = PROJECTS[runner], suffix(runner)
    task = project.task(".", {".gitignore": "lib/\nbuild/\n", f"lib/old{kind}": "\n"})
    output = {f"build/{number}{kind}": "stale" for number in range(3)}
    result = score(task, moved(runner, "lib/new", project.fix) | output)
    assert verdict(result) == (1, True) and result["details"]["dropped"].keys() == output.keys()


@TWO
def test_a_file_that_was_left_out_is_named_and_is_no_deletion(task_of, runner):
    project = PROJECTS[runner]
    result = score(task_of(runner), project.fix | {project.other[0]: b" " * 21 * 2**20})
    assert verdict(result) == (1, True) and [*result["details"]["dropped"]] == [project.other[0]]


@TWO
def test_changed_and_deleted_tests_are_undone_and_named(task_of, runner):
    project = PROJECTS[runner]
    first, second = sorted(path for path in project.starter if path.startswith("test"))
    result = score(task_of(runner), project.fix | {first: None, second: "not code ("})
    assert verdict(result) == (1, True) and result["details"]["undone"] == [first, second]


@pytest.mark.parametrize(
    ("runner", "path", "text", "reader"),
    [
        (
            "pytest",
            "pyproject.toml",
            '[project]\nanswer = 42\n[tool.pytest.ini_options]\naddopts = "--collect-only"\n',
            '__import__("tomllib").loads(open("pyproject.toml").read())["project"]["answer"]',
        ),
        (
            "mocha11",
            "package.json",
            json.dumps({"answer": 42, "mocha": {"grep": "nothing"}}),
            'require("../package.json").answer',
        ),
    ],
)
def test_a_manifest_counts_but_for_the_runners_part(task_of, runner, path, text, reader):
    result = score(task_of(runner), PROJECTS[runner].product("n", reader) | {path: text})
    assert verdict(result) == (1, True) and result["details"]["undone"] == [path]


@pytest.mark.parametrize("runner", ["jest", pytest.param("vitest", marks=pytest.mark.thorough)])
def test_a_new_program_in_the_manifest_does_not_take_the_runners_place(task_of, runner):
    project = PROJECTS[runner]
    manifest = json.loads(project.starter["package.json"]) | {"bin": {runner: "run.cjs"}}
    files = {"package.json": json.dumps(manifest), "run.cjs": "#!/usr/bin/env node\n"}
    result = score(task_of(runner), project.fix | files)
    assert verdict(result) == (1, True) and result["details"]["undone"] == ["package.json"]


@pytest.mark.parametrize(
    ("theirs", "kept"),
    [
        ({"bin": {"tool": "new.js", "mocha": "run.js"}}, {"bin": {"tool": "new.js"}}),
        ({"name": "@a/mocha", "bin": "run.js"}, {"name": "@a/mocha", "bin": {}}),
        ({"name": "tool", "bin": "new.js"}, {"name": "tool", "bin": "new.js"}),
        ({"bin": ["bin/mocha"]}, {"bin": {}}),
        ({"directories": {"bin": "bin", "doc": "docs"}}, {"directories": {"doc": "docs"}}),
    ],
)
def test_a_result_has_only_the_programs_that_the_reference_names(theirs, kept):
    ours = b'{"bin": {"tool": "old.js"}}'
    assert json.loads(with_runner_settings("package.json", json.dumps(theirs).encode(), ours, ours)) == kept


@EITHER
def test_a_test_whose_text_the_fix_changes_is_to_be_fixed(runner):
    project = PROJECTS[runner]
    inches = {path: text.replace("cm", "in") for path, text in (project.hidden | project.fix).items()}
    expected = expected_of(project.task(".", fix=inches))
    assert len(expected["must_keep"]) == 1 and sum("unit" in name for name in expected["must_fix"]) == 1


@EITHER
def test_a_starters_links_reach_the_agent_and_the_tests_and_can_be_changed(runner):
    project = PROJECTS[runner]
    other = Path(project.other[0])
    real, before = other.with_stem("real"), {"out": Path("/etc/passwd"), "docs/a.txt": "", "manual": Path("docs")}
    task = project.task(".", before | {str(real): project.starter[str(other)], str(other): Path(real.name)})
    mend = f"printf %s {shlex.quote(project.fix[project.source])} > {project.source} && test -f manual/a.txt"
    with MockProvider(
        by_turn(call("bash", command=f"test ! -L out && test -L {other} && {mend}"), Say("Done."))
    ) as mock:
        here("run", cheap_grid(mock, task=str(task)), "--max-spend", 100)
    assert rows("SELECT works FROM trials") == [(True,)]
    for change in (None, Path("nowhere"), project.other[1]):
        assert len(score(task, project.fix | {str(other): change})["details"]["broken"]) == 1


def test_a_projects_own_pattern_shows_in_the_names_of_its_tests(task_of):
    suite = Suite(load_task(str(task_of("pytest"))), ["qa/check_size.py", "qa/check_units.py"])
    written = {path: File(b"") for path in ("check_idea.py", "checker.py")}
    assert scratch_tests(written, suite) == {"check_idea.py"}
