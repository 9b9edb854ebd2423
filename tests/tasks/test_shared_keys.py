"""`extends` and `install` in a task's file."""

from datetime import UTC, datetime

import pytest

from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.tasks.install import COMMAND_FILE, NO_COMMAND_YET
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.task import load_task

EXTENDS = "name: one\nextends: ../suite.yaml\n"


@pytest.fixture
def load(tmp_path):
    def load(own, shared=""):
        (tmp_path / "one").mkdir(exist_ok=True)
        (tmp_path / "one/task.yaml").write_text(own)
        (tmp_path / "suite.yaml").write_text(shared)
        return load_task(str(tmp_path / "one"))

    return load


def test_mappings_merge_and_the_tasks_own_keys_win(load, tmp_path):
    task = load(
        EXTENDS + "starter: {commit: abcdef1}\nChecks: {Timeout-S: 9, ignore: a}\ninstall: {python: 3.10}\nsetup:\n",
        "starter: {git: repo}\nchecks: {command: make, timeout_s: 5, ignore: [b, c]}\ninstall: {packages: six}\n"
        "setup: make generate\nmine: {anything: 1}\n",
    )
    assert (task.folder / task.starter.git).resolve() == tmp_path / "repo"
    assert (task.checks.command, task.checks.timeout_s, task.checks.ignore) == ("make", 9, ("a", "b", "c"))
    assert (task.install.python, task.install.packages, task.setup) == ("3.10", ("six",), "make generate")
    assert not task.from_scratch


def test_shorthands_merge_too(load):
    task = load(
        EXTENDS + "checks: mine\ninstall: auto\nstarter: here\n",
        "checks: {command: theirs, timeout_s: 5}\ninstall: {node: 22}\nstarter: {git: repo}\n",
    )
    assert (task.checks.command, task.checks.timeout_s, task.install.node) == ("mine", 5, "22")
    assert (task.starter.folder, task.starter.git) == ("here", None)


@pytest.mark.parametrize(
    ("own", "shared", "place"),
    [
        ("checks: {command: x}\n", "setup: x\nchecks:\n  timeout_s: soon\n", r"suite.yaml:3: timeout_s"),
        ("checks:\n  timeout_s: soon\n", "checks: {command: x, timeout_s: 5}\n", r"task.yaml:4: timeout_s"),
        ("checks:\n  ignore: [a, b]\n", "checks:\n  command: x\n  ignore:\n  - c\n  - [d]\n", r"suite.yaml:5: ignore"),
        ("checks:\n  ignore: a\n", "checks:\n  command: x\n  ignore:\n  - [d]\n", r"suite.yaml:4: ignore"),
        ("checks:\n  ignore:\n  - [a]\n", "checks: {command: x, ignore: c}\n", r"task.yaml:5: ignore"),
        ("", "setup: x\ninstal: auto\n", r"suite.yaml:2: .*Did you mean 'install'"),
        ("", "setup: x\ninstall: always\n", r"suite.yaml:2: .*Choose from: auto"),
        ("", "setup: x\nprompt: Fix it.\n", r"suite.yaml:2: `prompt` belongs"),
        ("", "- setup\n", r"suite.yaml:1: the file should be"),
        ("install: {project: ../up}\n", "setup: x\n", r"task.yaml:3: '../up' is not a path inside"),
        ("environment: mine\n", "install: auto\n", r"task.yaml:3: `install` builds the environment"),
    ],
)
def test_a_mistake_is_reported_where_it_was_typed(load, own, shared, place):
    with pytest.raises(BadInputError, match=place):
        load(EXTENDS + own, shared)


def test_a_missing_file_or_starter_is_reported_where_it_is_named(load):
    with pytest.raises(BadInputError, match=r"task.yaml:2: there is no file .*nowhere.yaml"):
        load("name: one\nextends: nowhere.yaml\n")
    with pytest.raises(BadInputError, match=r"suite.yaml:2: .*no such folder"):
        load_material(load(EXTENDS + "prompt: Fix it.\n", "checks: x\nstarter: gone\n"))


def test_install_gives_the_defaults_before_and_after_a_build(load):
    text = "name: one\ninstall: {as_of: 2021-03-04}\nchecks: {timeout_s: 7}\n"
    task = load(text)
    assert task.install.as_of == datetime(2021, 3, 4, tzinfo=UTC)
    assert (task.setup, task.checks.command) == ("setup-workspace", NO_COMMAND_YET)
    with pytest.raises(SetupError, match=r"not built. Run: agentlab check-task"):
        _ = task.environment_folder
    (task.folder / COMMAND_FILE).write_text("run the tests\n")
    assert (load(text).checks.command, load(text).checks.timeout_s) == ("run the tests", 7)
    assert load("name: one\ninstall: auto\nchecks: mine\n").checks.command == "mine"
