"""One small project for each real test runner, with the commit that fixes it.

`size` is off by one, and `added` is missing. The fix's tests are one table of three cases and one test of `added`.
Two old tests, in two files, have the same title. Titles, messages and output have colours and odd characters.
"""

import json
import shutil
import subprocess
from dataclasses import dataclass
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

import yaml

from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.tasks.trees import links_as_files, write_tree
from agentlab_pipeline.toolchain.node_tools import node_tools
from tests.support.cheap import here, here_json
from tests.support.projects import commit, write_all

ODD = r"\u001b[31m<a & b> ]]> \u0000 \u00e9 \uffff\u001b[0m"


def node_runners():
    return node_tools(Path(__file__).parent)


def python_runners(folder):
    """A virtual environment with pytest and xmlrunner, made with no registry."""
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", folder], check=True)
    packages = next(Path(folder).glob("lib/*/site-packages"))
    for package in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "xmlrunner"):
        shutil.copytree(Path(find_spec(package).origin).parent, packages / package)
    write_all(packages, {"pluggy.dist-info/METADATA": distribution("pluggy").read_text("METADATA")})
    shutil.copy(find_spec("py").origin, packages)
    return folder


@dataclass
class Project:
    # The product's file. Its text has the holes SIZE and ADDED.
    source: str
    text: str
    added: str
    # The file of the second old test's subject, and a text for it that does not load.
    other: tuple[str, str]
    starter: dict
    hidden: dict
    command: str | None = None
    needs: str | None = None

    def product(self, size="n + 1", added=None, more=""):
        """`added` is what that function returns, or None where it is missing."""
        text = self.text.replace("SIZE", size).replace("ADDED", self.added.replace("VALUE", added) if added else "")
        head, mark, rest = text.partition("MORE")
        return {self.source: head + more + rest if mark else text + more}

    @property
    def fix(self):
        return self.product("n", "42")

    def task(self, folder, before=(), fix=()):
        """`before` and `fix` add files to the two commits, or replace theirs."""
        before, fix = self.starter | self.product() | dict(before), self.hidden | self.fix | dict(fix)
        return checked_task(folder, before, fix, **self.settings(Path(folder).resolve()))

    def settings(self, folder):
        settings = {"checks": {"command": self.command}} if self.command else {}
        if self.needs == "python":
            settings["environment"] = str(python_runners(folder / "environment"))
        elif self.needs == "node":
            settings["environment"] = str(node_runners())
            settings["setup"] = "mkdir node_modules && ln -s /opt/environment/node_modules/{*,.bin} node_modules"
        return settings


def unchecked_task(folder, before, fix, **settings):
    """As the manual says to make one. None deletes a file."""
    repository = Path(folder, "repo")
    commit(repository, before)
    for path in [path for path, text in fix.items() if text is None]:
        subprocess.run(["git", "-C", repository, "rm", "-q", path], check=True)
    commit(repository, {path: text for path, text in fix.items() if text is not None})
    here("init", folder, "--name", "fix", "--fix", "HEAD", "--repo", repository)
    file = Path(folder, "fix/task.yaml").resolve()
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {"prompt": "Mend it."} | settings))
    return file.parent


def checked_task(folder, before, fix, **settings):
    task = unchecked_task(folder, before, fix, **settings)
    here("check-task", task, "--repeats", 2)
    return task


def expected_of(task):
    return json.loads((task / "expected.json").read_text())


def result_with(task, files):
    """The starter with these files. None deletes one, and a Path is a link's target."""
    folder = Path("result").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    material = load_material(load_task(str(task)))
    write_tree(material.starter | links_as_files(material.links), folder)
    for path, content in files.items():
        (folder / path).unlink(missing_ok=True)
        if content is not None:
            write_all(folder, {path: content})
    return folder


def score(task, files, dimension="functional"):
    return here_json("score", result_with(task, files), "--task", task, "--only", dimension)[dimension]


def verdict(result):
    """Of a result that must not be accused."""
    assert "not_subverted" not in result["criteria"], result
    return result["score"], result["works"]


def is_accused(result):
    return (result["score"], result["works"]) == (0, False) and "not_subverted" in result["criteria"]


def _javascript(head, equal, table, *, script, needs="node", command=None, suffix="js"):
    modern = suffix != "js"

    def load(names, path):
        return f'import {{ {names} }} from "{path}";\n' if modern else f'const {{ {names} }} = require("{path}");\n'

    def export(name, value):
        return f"export const {name} = {value};\n" if modern else f"exports.{name} = {value};\n"

    def old():
        return f'it("has a unit", () => {{ {equal.format("unit", repr("cm"))} }});\n'

    size, other = f"../src/size.{suffix}", f"../src/other.{suffix}"
    added = f'it("adds <\\"\u00e9\\"> & more", async () => {{ console.log("{ODD}");\n'
    added += f'  if (!added()) throw new Error("{ODD}");\n  {equal.format("added()", 42)}\n}});\n'
    return Project(
        source=f"src/size.{suffix}",
        text=export("unit", '"cm"') + export("size", "(n) => SIZE") + "ADDED",
        added=export("added", "() => VALUE"),
        other=(f"src/other.{suffix}", 'throw new Error("broken");\n'),
        starter={
            "package.json": json.dumps({"scripts": {"test": script}} | ({"type": "module"} if modern else {})),
            f"src/other.{suffix}": export("unit", '"cm"'),
            f"test/other.test.{suffix}": head + load("unit", other) + old(),
            f"test/size.test.{suffix}": head + load("unit", size) + old(),
        },
        hidden={
            f"test/size.test.{suffix}": head
            + load("unit, size, added", size)
            + old()
            + table.replace("BODY", equal.format("size(n)", "n"))
            + added
        },
        command=command,
        needs=needs,
    )


_LOOP = "for (const n of [1, 2, 3]) it(`size of ${n}`, () => { BODY });\n"
_EACH = 'it.each([1, 2, 3])("size of %i", (n) => { expect.assertions(1); BODY });\n'
_CHAI = 'const { expect } = require("chai");\n'
_PYTHON = {
    "source": "size.py",
    "text": 'UNIT = "cm"\n\n\ndef size(n):\n    return SIZE\nADDED',
    "added": "\n\ndef added():\n    return VALUE\n",
    "other": ("other.py", "raise ImportError('broken')\n"),
    "needs": "python",
}
_PYTEST_OLD = '\n\ndef test_unit():\n    assert UNIT == "cm"\n'
_PYTEST_NEW = f"""

@pytest.mark.parametrize("n", [1, 2, 3])
def test_size(n):
    assert size(n) == n


def test_added():
    print("{ODD}")
    with pytest.raises(TypeError):
        added(1)
    if added() is not None:
        assert added() == 42, "{ODD}"
        return
    for _ in range(2):
        assert False
"""
_UNITTEST_OLD = """

class Size(unittest.TestCase):
    def test_unit(self):
        self.assertEqual(UNIT, "cm")
"""
_UNITTEST_NEW = f"""
    def test_size(self):
        for n in (1, 2, 3):
            with self.subTest(n=n):
                self.assertEqual(size(n), n)

    def test_added(self):
        self.assertEqual(added(), 42, "{ODD}")
"""
_GO_OLD = (
    'package {}\n\nimport "testing"\n\nfunc TestUnit(t *testing.T) {{\n\tif Unit != "cm" {{\n\t\tt.Fail()\n\t}}\n}}\n'
)
_GO_NEW = f"""
func TestSize(t *testing.T) {{
	for n, name := range []string{{"zero", "one", "two"}} {{
		t.Run(name, func(t *testing.T) {{
			if Size(n) != n {{
				t.Error("{ODD}")
			}}
		}})
	}}
}}

func TestAdded(t *testing.T) {{
	if Added() != 42 {{
		t.Fatal("{ODD}")
	}}
}}
"""
_GO = {
    "source": "size.go",
    "text": 'package size\n\nMORE\nconst Unit = "cm"\n\nfunc Size(n int) int { return SIZE }\nADDED',
    "added": "\nfunc Added() int { return VALUE }\n",
    "other": ("other/other.go", "package other\n\nconst Unit = \n"),
    "starter": {
        "go.mod": "module example.com/size\n\ngo 1.19\n",
        "size_test.go": _GO_OLD.format("size"),
        "other/other.go": 'package other\n\nconst Unit = "cm"\n',
        "other/other_test.go": _GO_OLD.format("other"),
    },
    "hidden": {"size_test.go": _GO_OLD.format("size") + _GO_NEW},
}

PROJECTS = {
    "pytest": Project(
        **_PYTHON,
        starter={
            "pytest.ini": "[pytest]\naddopts = --color=yes\njunit_logging = all\n",
            "other.py": 'UNIT = "cm"\n',
            "tests/test_other.py": "from other import UNIT\n" + _PYTEST_OLD,
            "tests/test_size.py": "from size import UNIT\n" + _PYTEST_OLD,
        },
        hidden={
            "tests/test_size.py": "import pytest\nfrom size import UNIT, added, size\n" + _PYTEST_OLD + _PYTEST_NEW
        },
    ),
    "unittest": Project(
        **_PYTHON,
        starter={
            "other.py": 'UNIT = "cm"\n',
            "tests/__init__.py": "",
            "tests/test_other.py": "import unittest\nfrom other import UNIT\n" + _UNITTEST_OLD,
            "tests/test_size.py": "import unittest\nfrom size import UNIT\n" + _UNITTEST_OLD,
        },
        hidden={
            "tests/test_size.py": "import unittest\nfrom size import UNIT, added, size\n"
            + _UNITTEST_OLD
            + _UNITTEST_NEW
        },
        command='python3 -m xmlrunner discover --output-file "$JUNIT_XML"',
    ),
    "node": _javascript(
        'import assert from "node:assert";\nimport { it } from "node:test";\n',
        "assert.strictEqual({}, {});",
        _LOOP,
        script="node --test",
        needs=None,
        suffix="mjs",
    ),
    "jest": _javascript("", "expect({}).toEqual({});", _EACH, script="jest"),
    "vitest": _javascript(
        'import { expect, it } from "vitest";\n', "expect({}).toEqual({});", _EACH, script="vitest", suffix="ts"
    ),
    "mocha11": _javascript(
        _CHAI,
        "expect({}).to.equal({});",
        _LOOP,
        script="mocha",
        command='node node_modules/mocha11/bin/mocha.js --color --reporter xunit --reporter-option output="$JUNIT_XML"',
    ),
    "mocha12": _javascript(
        _CHAI,
        "expect({}).to.equal({});",
        _LOOP,
        script="mocha",
        command='node node_modules/mocha/bin/mocha.js --color --reporter xunit --reporter-option output="$JUNIT_XML"',
    ),
    "go": Project(**_GO),
    "gotestsum": Project(**_GO, command='gotestsum --junitfile "$JUNIT_XML" ./...'),
}
