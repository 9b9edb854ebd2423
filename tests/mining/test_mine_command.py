import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from agentlab_pipeline.mining.reasons import Reason
from agentlab_pipeline.mining.suspects import flaky_suspects
from agentlab_pipeline.tasks.expected import read_expected
from agentlab_pipeline.tasks.task import load_task
from tests.support.cheap import here, here_json
from tests.support.command import AGENTLAB, agentlab
from tests.support.grids import write
from tests.support.histories import PACKAGE, Repository, node_change, node_function, node_test
from tests.support.mock_provider import MockProvider, Say

# Nothing listens on a sandbox's own loopback.
NETWORK = "test('downloads', () => fetch('http://127.0.0.1:9/prices'));\n"
CLOCK = "test(`at ${process.hrtime.bigint()}`, () => {});\n"
COINS = "for (let n = 0; n < 20; n++) test(`coin ${n}`, () => assert.ok(Math.random() < 0.75));\n"


@pytest.fixture
def repo():
    made = Repository("shop")
    made.commit("Start", {"package.json": PACKAGE} | node_change("double", "n + 1", ["double(1) === 2"]))
    return made


def add(repo, name):
    return repo.commit(
        f"Add {name}, which gives its number back", node_change(name, f"n || '{name}'", [f"{name}(1) === 1"])
    )


def commits(mined):
    return [task["commit"] for task in mined["tasks"]]


def reasons(mined):
    return {one["commit"]: one["reason"] for one in mined["rejected"]}


def test_a_history_becomes_a_suite_that_tells_the_reference_from_nothing(repo, monkeypatch):
    repo.commit("Test the download", {"test/net.test.js": node_test("double", [], NETWORK + CLOCK)})
    claims = ["double(1) === 2", "double(2) === 4"]
    fixed = repo.commit("Double larger numbers too (#5)", node_change("double", "n + n", claims))
    idle = repo.commit("Double numbers more quickly", node_change("double", "2 * n", [*claims, "double(0) === 0"]))
    repo.git("checkout", "-qb", "topic")
    add(repo, "same")
    repo.git("checkout", "-q", "main")
    merged = repo.merge("topic", "Merge pull request #6 from someone/topic\n\nAdd a function for no change")
    wrong = repo.commit("Add half of a number", node_change("half", "n / 3", ["half(2) === 1"]))

    mined = here_json("mine", "shop", "--out", "my suite")

    assert commits(mined) == [merged, fixed]
    assert [reasons(mined)[commit] for commit in (idle, wrong)] == [Reason.PASSES_WITHOUT_FIX, Reason.REFERENCE_FAILS]
    assert (mined["candidates"], mined["reasons"][Reason.NO_CODE]) == (4, 1)
    new, fix = (load_task(task["folder"]) for task in mined["tasks"])
    assert "`function same(n)`, from `src/same`" in new.prompt and "#" not in new.prompt + fix.prompt
    assert (fix.checks.ignore, read_expected(fix).must_fix, fix.git_init) == (
        ("at *", "downloads"),
        ("double 1",),
        True,
    )
    summary = Path(mined["summary"]).read_text()
    assert all(one in summary for one in (new.prompt, fix.prompt, "2024-01-04", "**thin**", wrong[:12]))
    Path("moved").mkdir()
    for folder in ("shop", "my suite"):
        Path(folder).rename(Path("moved", folder))
    monkeypatch.chdir("moved")
    assert here_json("plan", "my suite/grid.yaml")

    checked = here_json("check-task", "my suite", "--repeats", "2")
    assert [(one["task"], one["ok"]) for one in checked["tasks"]] == sorted((task.name, True) for task in (new, fix))
    write("both.yaml", "task: ./my suite\nrepeats: 1\nagent: [reference, noop]\n")
    here("run", "both.yaml")
    rows = here_json(
        "sql",
        "select agent, count(*) n, count_if(works) solved from trials join cells using (cell_id) group by 1 order by 1",
    )
    assert rows == [{"agent": "noop", "n": 2, "solved": 0}, {"agent": "reference", "n": 2, "solved": 2}]
    builds = here_json("sql", "select distinct outcome from checks where name = 'build_succeeds'")
    assert builds == [{"outcome": "skipped"}]


def test_a_second_run_adds_only_what_is_new_and_a_correction_is_made_once(repo):
    oldest, older = add(repo, "first"), add(repo, "second")
    needs_setup = repo.commit(
        "Add the rate of the day", node_change("rate", "require('../rate.json')", ["rate() === 7"])
    )
    mined = here_json("mine", "shop", "--limit", 1)
    assert commits(mined) == [older]
    assert reasons(mined) == {needs_setup: Reason.REFERENCE_FAILS}
    log = Path("suite/mined.jsonl").read_bytes()
    assert [task["new"] for task in here_json("mine", "shop", "--limit", 1)["tasks"]] == [False]
    assert Path("suite/mined.jsonl").read_bytes() == log

    shutil.rmtree(mined["tasks"][0]["folder"])
    # As a kill leaves them.
    Path("suite/mined.jsonl").write_bytes(log + b'{"commit": "12')
    write("suite/.draft-shop-0123456789/task.yaml", "name: x")
    with Path("suite/suite.yaml").open("a") as shared:
        shared.write("setup: echo 7 > rate.json\n")
    assert commits(here_json("mine", "shop")) == [needs_setup, oldest]
    assert not list(Path("suite").glob(".draft-*"))


def test_tests_that_only_have_to_compile_or_that_need_a_private_name_make_no_task():
    made, test = Repository("shop"), 'package shop\n\nimport "testing"\n\nfunc TestOld(t *testing.T) {}\n'
    code = "package shop\n\ntype Cart struct{ items int }\n\ntype Shelf struct {\n}\n"
    made.commit("Start", {"go.mod": "module shop\n", "shop.go": code, "shop_test.go": test})
    code, test = code + "\nvar Rate = 2\n", test + "\nvar _ = Rate\n"
    made.commit("Add a rate for prices", {"shop.go": code, "shop_test.go": test})
    # Only the compiler tells this `items` from the cart's.
    code, test = (
        code.replace("{\n}", "{\n\titems int\n}"),
        test + "\nfunc TestNew(t *testing.T) { _ = Shelf{}.items }\n",
    )
    made.commit("Let a shelf hold things", {"shop.go": code, "shop_test.go": test})
    said = agentlab("mine", "shop", expect=1).stderr
    assert "They only need its new names to load" in said and "The tests use 'items'" in said


def test_flaky_tests_are_left_out(repo):
    repo.commit("Toss coins", {"test/coins.test.js": node_test("double", [], COINS)})
    sound = add(repo, "same")
    mined = here_json("mine", "shop", "--jobs", 1)
    assert commits(mined) == [sound]
    task = load_task(mined["tasks"][0]["folder"])
    kept = [name for name in read_expected(task).must_keep if name.startswith("coin")]
    # A later run may repeat them, and must leave the task's environment as it was checked.
    link = task.folder / "environment"
    shutil.copytree(link.resolve(), "elsewhere", symlinks=True)
    link.unlink()
    link.symlink_to(Path("elsewhere").resolve())
    flaky_suspects(task.folder, [], 0)
    assert link.resolve() == Path("elsewhere").resolve()
    # A coin shows the same face in ten runs 6% of the time.
    assert len(kept) <= 9 and len(task.checks.ignore) == 20 - len(kept)


@pytest.mark.thorough
def test_a_fault_that_shows_only_by_chance_makes_no_task(repo):
    repo.commit("Add sure", {"src/sure.js": node_function("sure", "Math.random() < 0.7")})
    repo.commit("Always answer with yes", node_change("sure", "true", ["sure()"] * 60))
    assert "has only flaky tests" in agentlab("mine", "shop", expect=1).stderr


def test_a_signal_stops_it_and_the_same_command_resumes(repo):
    older = add(repo, "quick")
    wait = "test('waits', () => new Promise((done) => setTimeout(done, 1500)));\n"
    slow = node_change("slow", "n + 2", []) | {"test/slow.test.js": node_test("slow", ["slow(1) === 3"], wait)}
    newer = repo.commit("Add slow, which adds two", slow)
    with subprocess.Popen(
        [AGENTLAB, "mine", "shop", "--jobs=1"], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as mining:
        while not list(Path().glob("suite/.draft-*/environment")) and mining.poll() is None:
            time.sleep(0.05)
        mining.send_signal(signal.SIGINT)
        assert "the same command resumes" in mining.stderr.read()
    assert mining.returncode == 1 and not list(Path("suite").glob("*shop-*"))
    assert commits(here_json("mine", "shop")) == [newer, older]


@pytest.mark.thorough
def test_an_address_is_cloned_and_a_copy_of_a_commit_is_no_second_task(repo):
    repo.git("checkout", "-qb", "stable")
    original = add(repo, "same")
    repo.git("checkout", "-q", "main")
    copy = repo.then("cherry-pick", original)
    repo.merge("stable", "Merge branch 'stable'")
    mined = here_json("mine", f"file://{repo.folder}", "--model", "haiku-4.5,Sonnet-4.6", "--agent", "codex")
    assert (commits(mined), reasons(mined)[original]) == ([copy], Reason.DUPLICATE)
    axes = yaml.safe_load(Path(mined["grid"]).read_text())["axes"]
    assert axes == {"agent": ["codex"], "model": ["haiku-4.5", "sonnet-4.6"]}
    newer = add(repo, "other")
    assert commits(here_json("mine", f"file://{repo.folder}")) == [newer, copy]
    other = Repository("other")
    other.commit("Start", {"a.txt": "a"})
    assert "is of the repository" in agentlab("mine", "other", expect=2).stderr


@pytest.mark.thorough
def test_a_writer_is_metered_and_its_words_meet_the_same_checks(repo):
    fault = "Doubling two gives three, where it should give four, and the same goes for every larger number."
    add(repo, "same")
    wordless = repo.commit("wip", node_change("double", "Math.imul(n, 2)", ["double(2) === 4"]))
    reply = f"{fault} Edit src/double.js. It should return `Math.imul(n, 2)`. See https://forge.example/shop/pull/3"
    with MockProvider(lambda _: Say(reply)) as mock:
        write("models.yaml", yaml.safe_dump({"models": {"mine": mock.model()}}))
        command = ("mine", "shop", "--writer", "mine", "--grid", "models.yaml", "--limit", 1)
        assert "needs an allowance" in agentlab(*command, expect=2).stderr
        assert "no room for another prompt" in agentlab(*command, "--max-spend", 0.0001, expect=1).stderr
        assert not mock.requests
        mined = here_json(*command, "--max-spend", 5)
    (task,), (request,) = mined["tasks"], mock.requests
    assert (task["commit"], task["writer"], task["thin"]) == (wordless, "mine", False)
    assert task["prompt"].split("\n\n")[1:] == [fault]
    assert "+  return Math.imul(n, 2);" in request.prompt
    assert mined["writer_usd"] == pytest.approx(request.cost_usd) and request.cost_usd > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "There is no folder nowhere"),
        (["."], "not a git repository"),
        (["shop", "--model", "haiku-45"], "Did you mean 'haiku-4.5'"),
        (["shop", "--revision", "gone"], "has no commit 'gone'"),
    ],
)
def test_bad_input_is_refused_before_any_task_is_written(repo, arguments, message):
    assert message in " ".join(agentlab("mine", *arguments, expect=2).stderr.split())
    assert not Path("suite/suite.yaml").exists()


def test_a_history_with_no_task_says_why(repo):
    done = agentlab("mine", "shop", "--json", expect=1)
    assert json.loads(done.stdout)["reasons"] == {Reason.FIRST_COMMIT: 1}
    assert "If the clone is shallow" in done.stderr
