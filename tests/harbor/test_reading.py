import random
from pathlib import Path

import pytest
import yaml

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.grid.plan import plan_grid
from agentlab_pipeline.scoring.checkers.harbor.reward import parse_rewards
from agentlab_pipeline.tasks.task import load_task
from tests.support.cheap import here
from tests.support.harbor import harbor_task


def grid_of(task, **more):
    Path("grid.yaml").write_text(yaml.safe_dump({"task": str(task), "agent": "noop", **more}))
    return Path("grid.yaml")


def only_brief(task, **more):
    [cell] = plan_grid(grid_of(task, **more)).cells
    return cell.brief


def test_the_prompt_has_no_canary_however_the_files_were_saved():
    folder = harbor_task(toml='[task]\nname = "acme/the-answer"', environment='memory = "6G"')
    clean = load_task(str(folder))
    assert (clean.name, clean.prompt) == ("the-answer", "Put 42 in /etc/app/answer.")
    assert clean.harbor.container.memory_bytes == 6 * 2**30
    for name in ("task.toml", "instruction.md"):
        (folder / name).write_bytes(b"\xef\xbb\xbf" + (folder / name).read_bytes().replace(b"\n", b"\r\n"))
    assert load_task(str(folder)) == clean == load_task(str(folder / "task.toml"))


def test_unknown_keys_are_noted():
    folder = harbor_task(toml="[agnet]\ntimeout_sec = 1\n[metadata]\nany = 1", environment="memroy_mb = 1\ncpus = 1")
    assert load_task(str(folder)).harbor.unknown_keys == ("agnet", "environment.memroy_mb")


def test_no_variable_comes_from_the_host(monkeypatch):
    monkeypatch.setenv("TOKEN", "the host's")
    task = load_task(str(harbor_task(environment='env = {A = "${TOKEN:-none}", B = "plain"}')))
    assert task.harbor.container.env == {"A": "none", "B": "plain"}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"toml": "[agent"}, "is not TOML"),
        ({"toml": "[agent]\ntimeout_sec = -1"}, "agent.timeout_sec"),
        ({"files": {"tests/test.sh": None}}, "has no tests/test.sh"),
        ({"files": {"instruction.md": "# canary\n"}}, "is empty"),
        ({"files": {"environment/Dockerfile": None}}, "neither environment/Dockerfile nor"),
    ],
)
def test_a_broken_task_says_what_is_wrong(change, said):
    with pytest.raises(BadInputError, match=said):
        load_task(str(harbor_task(**change)))


def test_all_that_need_what_we_lack_are_refused_by_name_and_can_be_excluded(debian_image, private_home):
    lacking = {
        "compose": ({"files": {"environment/docker-compose.yaml": ""}}, "Docker Compose"),
        "steps": ({"toml": '[[steps]]\nname = "a"', "files": {"instruction.md": None}}, "steps"),
        "gpu": ({"environment": "gpus = 1"}, "a GPU"),
        "windows": ({"environment": 'os = "Windows"'}, "Windows"),
        "key": ({"toml": '[verifier.env]\nKEY = "${JUDGE_KEY}"'}, "the host's variable JUDGE_KEY"),
        "apart": ({"toml": '[verifier]\nenvironment_mode = "separate"'}, "a separate environment"),
        "mcp": ({"environment": 'mcp_servers = [{name = "s", url = "http://s"}]'}, "an MCP server over the network"),
        "huge": ({"environment": "memory_mb = 1073741824"}, "1,048,576 GiB of memory"),
    }
    harbor_task("suite/fine")
    for name, (change, _) in lacking.items():
        harbor_task(f"suite/{name}", **change)
    with pytest.raises(BadInputError) as refusal:
        here("add", grid := grid_of("./suite"))
    for name, (_, need) in lacking.items():
        assert f"task {name} needs what Agent Lab lacks: {need}" in str(refusal.value)
    assert not (private_home / "trials").exists()
    grid.write_text(grid.read_text() + str(refusal.value).partition("add this rule to it:\n")[2])
    assert [cell.brief.task for cell in plan_grid(grid).cells] == ["fine"]


def test_the_tasks_own_time_holds_unless_the_grid_gives_one(debian_image):
    task = harbor_task(toml="[agent]\ntimeout_sec = 90")
    assert (only_brief(task).limits.timeout_s, only_brief(task, timeout="5m").limits.timeout_s) == (90, 300)


def test_the_id_follows_what_the_agent_gets_and_not_the_tests_or_the_place(debian_image):
    first = only_brief(harbor_task("a/answer"))
    assert first.image == debian_image.digest
    assert only_brief(harbor_task("b/answer", tests="other", solve="other")).cell_id() == first.cell_id()
    for change in ({"environment": 'env = {A = "1"}'}, {"files": {"environment/data.txt": "1"}}):
        assert only_brief(harbor_task(f"{next(iter(change))}/answer", **change)).cell_id() != first.cell_id()


@pytest.mark.parametrize(
    ("name", "content", "reward"),
    [
        ("reward.txt", b" 0.25\r\n", 0.25),
        ("reward.json", b'{"speed": 30, "reward": 1}', 1),
        ("reward.json", b'{"a": 1, "b": 0}', 0.5),
        ("reward.json", b'{"reward": "1"}', None),
        ("reward.json", b'{"reward": NaN}', None),
        ("reward.json", b"{}", None),
        ("reward.txt", b"", None),
        ("reward.txt", b"87", None),
    ],
)
def test_rewards(name, content, reward):
    assert parse_rewards(name, content).reward == reward


def test_any_bytes_give_a_score_or_a_reason():
    chance, pieces = random.Random(1), [b"{", b"}", b"[", b'"reward"', b":", b"1", b"e999", b"-", b".5", b"\xff", b","]
    for _ in range(2000):
        content = b"".join(chance.choices(pieces, k=chance.randrange(7)))
        found = parse_rewards(chance.choice(["reward.json", "reward.txt"]), content)
        assert bool(found.problem) if found.reward is None else 0 <= found.reward <= 1
