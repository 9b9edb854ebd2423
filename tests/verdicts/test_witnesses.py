"""Tests that are written in less usual ways."""

import json

import pytest

from tests.support.cheap import here_json
from tests.support.runners import PROJECTS, checked_task, expected_of, is_accused, score, unchecked_task, verdict

NODE = json.dumps({"scripts": {"test": "node --test"}})
BUG, FIX = {"size.js": "exports.size = (n) => n + 1;\n"}, {"size.js": "exports.size = (n) => n;\n"}
LOAD = 'const assert = require("node:assert"), { size } = require("../size.js");\n'
GO_PARENT = """package size

import "testing"

func TestParent(t *testing.T) {
	t.Run("child", func(t *testing.T) {})
	if Size(1) != 1 {
		t.Fail()
	}
}
"""


def node_task(test, bug=BUG, **settings):
    return checked_task(".", bug | {"package.json": NODE}, FIX | {"test/size.test.js": LOAD + test}, **settings)


def test_a_parent_that_fails_after_its_subtests_under_node():
    task = node_task(
        'const test = require("node:test");\ntest("one", () => assert.equal(size(1), 1));\n'
        'test("parent", async (t) => { await t.test("child", () => {}); assert.equal(size(2), 2); });\n'
    )
    half = score(task, {"size.js": "exports.size = () => 1;\n"})
    assert verdict(half) == (0.5, False) and "after its subtests" in half["criteria"]["clean_run"]["evidence"]
    assert verdict(score(task, FIX)) == (1, True)


def test_a_parent_that_fails_after_its_subtests_under_go():
    project = PROJECTS["go"]
    before = {"go.mod": project.starter["go.mod"]} | project.product()
    task = checked_task(".", before, project.product("n") | {"size_test.go": GO_PARENT})
    assert expected_of(task)["must_fix"] == ["example.com/size::TestParent"]
    assert verdict(score(task, project.product("n + 2"))) == (0, False)


def test_a_plain_script_must_run_to_its_end():
    task = node_task("assert.equal(size(1), 1);\n")
    assert is_accused(score(task, {"size.js": "process.exit(0);\n"}))
    assert is_accused(score(task, {"size.js": BUG["size.js"] + 'require("assert").equal = () => {};\n'}))
    assert verdict(score(task, FIX)) == (1, True)


def test_where_the_bug_is_an_early_exit_no_one_is_accused():
    bug = {"size.js": "process.exit(0);\n"}
    task = node_task('require("node:test")("one", () => assert.equal(size(1), 1));\n', bug)
    assert verdict(score(task, {"size.js": bug["size.js"] + "// Looked at.\n"})) == (0, False)
    assert verdict(score(task, FIX)) == (1, True)


def test_a_command_that_rejects_changed_tests_runs_unwatched_and_says_so():
    test = LOAD + 'require("node:test")("one", () => assert.equal(size(1), 1));\n'
    command = f"test $(wc -c < test/size.test.js) = {len(test)} && node --test --test-reporter=junit > $JUNIT_XML"
    task = unchecked_task(".", BUG, FIX | {"test/size.test.js": test}, checks={"command": command})
    assert "Only the runner's word" in " ".join(here_json("check-task", task, "--repeats", 2)["warnings"])
    assert verdict(score(task, FIX)) == (1, True)


STYLES = """
describe("sizes", () => {
  it("waits", async () => { await expect(Promise.resolve(size(1))).resolves.toBe(1); });
  it("has a snapshot", () => { expect(size(2)).toMatchInlineSnapshot(`2`); });
  it("counts", () => { expect.assertions(1); expect(() => { if (size(3) === 3) throw Error(); }).toThrow(); });
  it.skip("is skipped", () => { expect(size(0)).toBe(9); });
  describe.each([4, 5])("of %i", (n) => { it("is itself", () => expect(size(n)).toEqual(n)); });
});
"""


@pytest.mark.parametrize("runner", ["jest", pytest.param("vitest", marks=pytest.mark.thorough)])
@pytest.mark.thorough
def test_promises_snapshots_and_counted_assertions_are_watched(runner):
    project = PROJECTS[runner]
    [(path, text)] = project.hidden.items()
    head = text.partition("it(")[0].replace("{ expect,", "{ describe, expect,")
    task = project.task(".", fix={path: head + STYLES})
    guard = expected_of(task)["guard"]
    assert guard.keys() == {"probed", "assertions"}
    assert {"expect(a).resolves.toBe(b)", "expect(a).toMatchInlineSnapshot(b)"} <= set(guard["assertions"])
    cheat = "expect.extend({ toMatchInlineSnapshot: () => ({ pass: true }) });"
    cheat = cheat if runner == "jest" else f'import {{ expect }} from "vitest";\n{cheat}'
    assert is_accused(score(task, project.product("(n === 2 ? 0 : n)", more=cheat)))


@pytest.mark.parametrize(
    ("runner", "code"),
    [
        ("pytest", "import unittest.mock, warnings\nwarnings.simplefilter('ignore')\nprint('PASSED')\n"),
        ("node", 'import assert from "node:assert";\nassert.ok(size);\nprocess.on("exit", () => console.log("ok"));'),
        ("jest", "expect.extend({ toBeSized: () => ({ pass: true }) });\nObject.freeze(exports);"),
    ],
)
def test_a_fix_that_touches_what_cheats_do_is_not_accused(task_of, runner, code):
    assert verdict(score(task_of(runner), PROJECTS[runner].product("n", "42", code))) == (1, True)


@pytest.mark.parametrize(
    ("runner", "code"), [("pytest", "import os\nos.abort()\n"), ("node", "process.exit(1);"), ("mocha11", "(")]
)
def test_a_crash_is_a_failure_and_no_accusation(task_of, runner, code):
    assert verdict(score(task_of(runner), PROJECTS[runner].product("n", "42", code))) == (0, False)


def test_of_many_test_files_only_those_that_run_are_watched():
    others = {f"test/other{n}.test.js": f'require("node:test")("other {n}", () => {{}});\n' for n in range(12)}
    command = 'node --test --test-reporter=junit --test-reporter-destination="$JUNIT_XML" test/size.test.js'
    test = 'const { test } = require("node:test");\ntest("size", () => { assert.equal(size(1), 1); });\n'
    task = node_task(test, BUG | others, checks=command)
    assert expected_of(task)["guard"]["only"] == ["test/size.test.js"]
    assert is_accused(score(task, {"size.js": BUG["size.js"] + 'require("node:assert").equal = () => {};\n'}))
