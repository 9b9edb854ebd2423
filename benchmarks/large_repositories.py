"""What a further trial costs on repositories of 2,000 and 20,000 source files, and what a further task costs.

Each command is a process of its own, and every process that it starts counts. The mock model does not.
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workload import CALLS

from tests.support.mock_provider import MockProvider, Say, by_turn, call

FURTHER_TRIALS = 6
FILES_IN_A_FOLDER = 20
# One file in ten is a test, which the task does not run.
TEST_EVERY = 10
FUNCTIONS = 40
_SET_CHILD_SUBREAPER = 36


class Language(NamedTuple):
    module: str
    test: str
    header: str
    function: str
    test_header: str
    test_function: str
    command: str
    settings: dict[str, str]


_NODE = Language(
    module="src/p{folder}/m{number}.js",
    test="test/p{folder}/m{number}.test.js",
    header='import {{ f0 as other }} from "../p0/m0.js";\n',
    function="export function f{n}(value) {{\n  const scaled = value * {n} + {number};\n  return scaled - 1;\n}}\n",
    test_header='import assert from "node:assert";\nimport test from "node:test";\n'
    'import * as m from "../../src/p0/m0.js";\n',
    test_function='test("f{n} of {number}", () => {{\n  assert.equal(m.f{n}(0), {expected});\n}});\n',
    command='node --test --test-reporter=junit --test-reporter-destination="$JUNIT_XML" "$@"',
    settings={"package.json": '{"name": "large", "private": true, "type": "module"}'},
)
LANGUAGES = {
    "python": Language(
        module="large/p{folder}/m{number}.py",
        test="tests/p{folder}/test_m{number}.py",
        header="import os\nfrom large.p0 import m0\n",
        function='\n\ndef f{n}(value):\n    """Scale."""\n    scaled = value * {n} + {number}\n    return scaled - 1\n',
        test_header="from large.p0 import m0 as m\n",
        test_function="\n\ndef test_f{n}_of_{number}():\n    assert m.f{n}(0) == {expected}\n",
        command='python3 -m pytest -q --junitxml="$JUNIT_XML" "$@"',
        settings={"large/__init__.py": "", "pyproject.toml": '[project]\nname = "large"\nversion = "1"\n'},
    ),
    "javascript": _NODE,
    # The structural scorer runs tsc on all of it.
    "typescript": _NODE._replace(
        module="src/p{folder}/m{number}.ts",
        function=_NODE.function.replace("(value)", "(value: number)"),
        settings=_NODE.settings
        | {"tsconfig.json": '{"compilerOptions": {"module": "nodenext", "allowJs": true}, "include": ["src"]}'},
    ),
}


def module(language: Language, number: int) -> tuple[str, str]:
    if number == 0 and language is LANGUAGES["typescript"]:
        # Node runs this one.
        language = _NODE
    text = language.header.format() * bool(number)
    text += "".join(language.function.format(n=n, number=number) for n in range(FUNCTIONS))
    return language.module.format(folder=number // FILES_IN_A_FOLDER, number=number), text


def test(language: Language, number: int, first: int = -1) -> tuple[str, str]:
    cases = (language.test_function.format(n=n, number=number, expected=-1 if n else first) for n in range(10))
    path = language.test.format(folder=number // FILES_IN_A_FOLDER // TEST_EVERY, number=number)
    return path, language.test_header + "".join(cases)


def history(language: Language, files: int, commits: int) -> Iterator[str]:
    """For `git fast-import`. Each commit after the first edits three files."""
    tree = dict(test(language, n) if n % TEST_EVERY == 1 else module(language, n) for n in range(files))
    tree |= language.settings | {".gitignore": "generated/\n__pycache__/\n"}
    for commit in range(commits):
        yield f"commit refs/heads/main\ncommitter a <a@example.com> {commit} +0000\ndata 0\n"
        yield from (f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in tree.items())
        edited = (module(language, (commit * 3 + one) * 70 % (files - 10) + 2) for one in range(3))
        tree = {path: text.replace("- 1", f"- {commit + 2}") for path, text in edited}


def write_tasks(folder: Path, language: Language, files: int, tasks: int) -> list[Path]:
    git = ["git", "-C", str(folder / "repository")]
    (folder / "repository").mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "fast-import", "--quiet"], input="".join(history(language, files, tasks)), text=True)
    commits = subprocess.run([*git, "rev-list", "main"], capture_output=True, text=True, check=True).stdout.split()
    (fixed, text), (hidden, tests) = module(language, 0), test(language, 1, first=7)
    for number, commit in enumerate(commits):
        task = {
            "name": f"fix-{number}",
            "prompt": "f0(0) should be 7.",
            "starter": {"git": "../../repository", "commit": commit},
            "git_init": True,
            "setup": "mkdir generated && date +%N > generated/stamp.txt",
            "checks": {"command": language.command, "arguments": [hidden]},
        }
        if "pytest" in language.command:
            task["environment"] = "../../environment"
        written = {"task.yaml": json.dumps(task), f"reference/{fixed}": text.replace("- 1", "+ 7", 1)}
        for name, content in (written | {f"hidden/{hidden}": tests}).items():
            (path := folder / f"suite/fix-{number}" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
    if "pytest" in language.command:
        uv, environment = [sys.executable, "-m", "uv", "--quiet"], folder / "environment"
        subprocess.run([*uv, "venv", "--python", "/usr/bin/python3", environment], check=True)
        subprocess.run([*uv, "pip", "install", "--compile", "--python", environment, "pytest==8.3.5"], check=True)
    return [folder / f"suite/fix-{number}" for number in range(tasks)]


class Cost(NamedTuple):
    cpu_s: float
    stored_mb: float
    memory_mb: float


def cost_of(folder: Path, *command: object) -> Cost:
    home = folder / "home"
    cpu_s, stored = sum(os.times()[2:4]), size_of(home)
    env = os.environ | {"AGENTLAB_HOME": str(home)}
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        assert status == 0, log.read()
    # Those that outlived it.
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return Cost(sum(os.times()[2:4]) - cpu_s, (size_of(home) - stored) / 1e6, usage.ru_maxrss / 1e3)


def size_of(folder: Path) -> int:
    """On the disk. The warehouse and Dagster's history grow and shrink in steps, whatever the repository."""
    kept = (path for name in ("trials", "blobs") for path in (folder / name).rglob("*"))
    return sum(path.lstat().st_blocks * 512 for path in kept)


def agentlab(folder: Path, *arguments: object) -> Cost:
    return cost_of(folder, sys.executable, "-c", "from agentlab_pipeline.cli.app import main; main()", *arguments)


def write_grid(folder: Path, task: Path, url: str, repeats: int) -> Path:
    model = {"provider": "local", "id": "mock", "base_url": url, "price": {"input": 3, "output": 15}}
    grid = {"name": "large", "task": str(task), "repeats": repeats, "axes": {"model": ["mock"]}}
    (folder / "grid.yaml").write_text(json.dumps(grid | {"models": {"mock": model}}))
    return folder / "grid.yaml"


def mock_model(language: Language) -> MockProvider:
    """It reads some files, fixes one line, and looks at its change."""
    path, _ = module(language, 0)
    reads = [f"cat {module(language, TEST_EVERY * number)[0]}" for number in range(CALLS - 3)]
    commands = [*reads, f"sed -i '0,/- 1/s//+ 7/' {path}", "git diff"]
    return MockProvider(by_turn(*(call("bash", command=one) for one in commands), Say("Done.")), keep_bodies=False)


def trials(folder: Path, language: Language, files: int, further: int) -> dict[str, float]:
    """Three runs: of a first trial, of one more, and of several more. The last two differ by the further trials."""
    (task,) = write_tasks(folder, language, files, 1)
    agentlab(folder, "check-task", task)
    with mock_model(language) as mock:
        first, one, several = (
            agentlab(folder, "run", write_grid(folder, task, mock.url, repeats), "--max-spend=99", "--jobs=1")
            for repeats in (1, 2, 3 + further)
        )
    scores = [json.loads(path.read_text()) for path in folder.glob("home/trials/*/*/*/*/scores/functional/*/*.json")]
    assert len(scores) == 3 + further and all(score["result"]["works"] for score in scores)
    return {
        "further_trial_cpu_s": (several.cpu_s - one.cpu_s) / further,
        "further_trial_mb": several.stored_mb / (further + 1),
        "run_of_one_more_cpu_s": one.cpu_s,
        "first_run_cpu_s": first.cpu_s,
        "first_run_mb": first.stored_mb,
        "memory_mb": several.memory_mb,
    }


CHECK_ALL = """
import sys
from agentlab_pipeline.pipeline.checking.check_task import check_task
from agentlab_pipeline.tasks.task import load_task
assert all(check_task(load_task(folder), 2).ok for folder in sys.argv[1:])
"""


def suite(folder: Path, language: Language, files: int, count: int) -> dict[str, float]:
    tasks = write_tasks(folder, language, files, count)
    one, every = (cost_of(folder, sys.executable, "-c", CHECK_ALL, *some) for some in (tasks[:1], tasks[1:]))
    figures = {"first_check_cpu_s": one.cpu_s, "further_check_cpu_s": (every.cpu_s - one.cpu_s) / (count - 2)}
    figures["check_memory_mb"] = every.memory_mb
    with mock_model(language) as mock:
        costs = {
            (command, task): agentlab(folder, command, write_grid(folder, task, mock.url, 1))
            for command in ("plan", "add")
            for task in (tasks[0], folder / "suite")
        }
    planned_one, planned, _, added = costs.values()
    return figures | {
        "first_plan_cpu_s": planned_one.cpu_s,
        "further_plan_cpu_s": (planned.cpu_s - planned_one.cpu_s) / (count - 1),
        "further_task_mb": added.stored_mb / (count - 1),
        "add_memory_mb": added.memory_mb,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=["python", "javascript"])
    parser.add_argument("--files", nargs="+", type=int, default=[2_000, 20_000])
    parser.add_argument("--trials", type=int, default=FURTHER_TRIALS, help="how many further trials to average")
    parser.add_argument("--tasks", type=int, help="measure a suite of this many tasks, in place of trials")
    asked = parser.parse_args()
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for name in asked.languages:
        for files in asked.files:
            with tempfile.TemporaryDirectory() as folder:
                measure, count = (suite, asked.tasks) if asked.tasks else (trials, asked.trials)
                figures = measure(Path(folder), LANGUAGES[name], files, count)
            print(name, files, json.dumps({key: round(value, 2) for key, value in figures.items()}), flush=True)


if __name__ == "__main__":
    main()
