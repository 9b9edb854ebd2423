"""A task in another language pays for nothing that web tasks need."""

import json
import subprocess
import sys

import pytest

from agentlab_pipeline.environments.leaks.answer import read_answer
from agentlab_pipeline.environments.npm import needs_npm
from agentlab_pipeline.pipeline.planning.register import register
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.tasks.task import load_task, shipped_tasks
from tests.support.agent_stage import run_agent_stage
from tests.support.cheap import rows
from tests.support.grids import planned, write
from tests.support.plugins import example_in, install
from tests.support.tiny_task import tiny_task

RUN = """
import json, sys
from agentlab_pipeline.cli.app import make_app
make_app()(["run", "grid.yaml"], standalone_mode=False)
print(json.dumps(list(sys.modules)))
"""


def python_task(extra="checks: python3 check.py"):
    task = tiny_task(extra=extra)
    write(task / "starter/answer.py", "print(0)\n")
    write(task / "starter/templates/index.html", "<script src='app.js'></script>")
    write(task / "reference/answer.py", "print(42)\n")
    write(task / "hidden/check.py", "import os\nos.system('python3 answer.py > answer.txt; sh checks.sh')\n")
    write(task / "expected.json", json.dumps({"must_fix": ["answer_is_42"]}))
    return task


@pytest.mark.thorough
def test_a_python_task_installs_no_node_tool_and_loads_no_web_code(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTLAB_CACHE", str(tmp_path / "cache"))
    write("grid.yaml", f"task: {python_task()}\nrepeats: 1\nagent: reference")

    done = subprocess.run([sys.executable, "-c", RUN], capture_output=True, text=True, check=True)
    web = ("scoring.web", "checkers.gameplay", "checkers.pages.scorer", "playwright")
    assert not [name for name in json.loads(done.stdout.splitlines()[-1]) if any(part in name for part in web)]
    assert not [*tmp_path.glob("cache/node-tools*"), *tmp_path.glob("cache/npm*")]
    assert rows("select functional, works, structural from trials") == [(1, True, None)]
    assert rows("select name from checks where dimension = 'structural'") == []


@pytest.mark.parametrize(
    ("extra", "files", "expected"),
    [
        ("", {}, False),
        ("", {"starter/tree.py": "node = snpm = npm_like = 1", "starter/docs/theme.js": ""}, False),
        ("", {"starter/web/package.json": "{}"}, True),
        ("", {"starter/Makefile": "npx tsc"}, True),
        ("", {"reference/tool.mjs": ""}, True),
        ("", {"hidden/a.test.ts": ""}, True),
        ("setup: npm install left-pad", {}, True),
        ("checks: node run", {}, True),
        ("checks: {command: sh checks.sh, black_box: true}", {}, True),
    ],
)
def test_any_sign_of_node_brings_npm(extra, files, expected):
    folder = python_task(extra)
    for path, text in files.items():
        write(folder / path, text)
    task = load_task(str(folder))
    assert needs_npm(task, read_answer(task)) is expected


def test_every_shipped_project_keeps_npm():
    tasks = [load_task(name) for name in shipped_tasks() if not name.startswith("small-fixes/")]
    assert [task.name for task in tasks if not needs_npm(task, read_answer(task))] == []


def test_an_axis_brings_npm_to_its_own_cells(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path, "agentlab.agents", "script", example_in("agents.md", "Add an agent"), "ScriptAgent")
    task = python_task()
    write(task / "starter/solve.sh", "ls /opt/sandbox/bin > tools.txt")
    axis = "{hint: {none: {prompt: Be brief.}, format: {prompt: Format it with npx prettier.}}}"
    grid = register(open_lab(), planned(f"task: {task}\nrepeats: 1\nagent: script\naxes: {axis}"))

    assert run_agent_stage(grid.name, 1) == [None, None]
    found = open_lab().home.root.glob("trials/**/tools.txt")
    assert sorted(file.read_text().split() for file in found) == [["node"], ["node", "npm", "npx"]]
