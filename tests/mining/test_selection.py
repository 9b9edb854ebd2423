import random
from datetime import UTC, datetime, timedelta

import pytest

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.mining.history import History
from agentlab_pipeline.mining.prompt.messages import title_of
from agentlab_pipeline.mining.prompt.source import code_tokens
from agentlab_pipeline.mining.reasons import Reason, RejectedError
from agentlab_pipeline.mining.selection import select
from agentlab_pipeline.mining.settings import MineSettings
from agentlab_pipeline.mining.since import read_since
from tests.support.histories import START, Repository, node_change, node_function, node_test


@pytest.fixture
def repo():
    made = Repository("shop")
    made.commit("Start", node_change("double", "n + n", ["double(1) === 2"]))
    return made


def history(repo, since=None, folder=""):
    return History(repo.folder / folder, repo.git("rev-parse", "HEAD"), since)


def verdicts(repo, folder="", **settings):
    found, walk = {}, history(repo, folder=folder)
    for change in walk:
        try:
            select(change, walk, MineSettings(**settings))
            found[change.hash] = None
        except RejectedError as rejection:
            found[change.hash] = rejection.reason
    return found


def change(repo, message, name):
    return repo.commit(message, node_change(name, "n", [f"{name}(1) === 1"]))


def test_each_kind_of_commit_gets_its_reason(repo):
    expected = {
        repo.git("rev-parse", "HEAD"): Reason.FIRST_COMMIT,
        repo.commit("Describe it", {"README.md": "Shop\n"}): Reason.NO_TESTS,
        repo.commit("Be quick", {"src/double.js": node_function("double", "2 * n")}): Reason.NO_TESTS,
        repo.commit(
            "Test more", {"test/double.test.js": node_test("double", ["1", "2"]), "README.md": "A\n"}
        ): Reason.NO_CODE,
        repo.commit(
            "Tidy",
            {
                "src/double.js": "// Twice.\nfunction double( n ) { return (2 * n) }\nmodule.exports = {double,}\n",
                "test/double.test.js": node_test("double", ["1"]),
            },
        ): Reason.FORMATTING,
        change(repo, "Release 1.2.0", "a"): Reason.RELEASE,
        change(repo, "chore(release): v1.3.0", "b"): Reason.RELEASE,
        change(repo, "Release the lock when a sale fails", "c"): None,
        change(repo, "Revert to the list price when a sale ends", "d"): None,
        (undone := change(repo, "Add e", "e")): Reason.REVERTED,
        change(repo, f'Revert "Add e"\n\nThis reverts commit {undone}.', "f"): Reason.REVERT,
        repo.commit(
            "Add all", node_change("g", "n", ["1"]) | node_change("h", "n", ["1"]) | node_change("i", "n", ["1"])
        ): Reason.SWEEPING,
    }
    assert verdicts(repo, max_files=2) == expected


def test_a_pull_request_is_one_change_and_a_long_lived_branch_is_taken_apart(repo):
    repo.git("checkout", "-qb", "stable")
    repo.git("checkout", "-qb", "topic")
    repo.commit("Write the code", {"src/half.js": node_function("half", "n / 2")})
    repo.commit("Write its test", {"test/half.test.js": node_test("half", ["half(2) === 1"])})
    repo.git("checkout", "-q", "stable")
    request = repo.merge("topic", "Merge pull request #7 from someone/topic\n\nAdd half")
    direct = change(repo, "Add same", "same")
    repo.git("checkout", "-q", "main")
    newest = change(repo, "Add other", "other")
    repo.merge("stable", "Merge branch 'stable'")

    changes = list(history(repo))
    assert [one.hash for one in changes[:-1]] == [newest, direct, request]
    assert (title_of(changes[2]), sorted(changes[2].lines)) == ("Add half", ["src/half.js", "test/half.test.js"])
    assert [one.hash for one in history(repo, START + timedelta(days=5))] == [newest, direct]


@pytest.mark.parametrize("seed", range(3))
def test_every_commit_of_a_tangled_history_is_offered_exactly_once(repo, seed):
    chance, files = random.Random(seed), []
    for number in range(6):
        repo.git("checkout", "-qb", f"b{number}", f"main~{chance.randrange(2) if number else 0}")
        for step in range(chance.randint(1, 2)):
            files.append(f"{number}-{step}.txt")
            repo.commit("Add a file", {files[-1]: "text\n"})
        repo.git("checkout", "-q", "main")
        repo.merge(f"b{number}", chance.choice([f"Do it (#{number})", "Merge branch 'main' of elsewhere"]))
    changes = list(history(repo))
    assert sorted(path for one in changes[:-1] for path in one.lines) == files
    assert [one.date for one in changes] == sorted((one.date for one in changes), reverse=True)


def test_a_subfolder_sees_only_its_own_changes(repo):
    inside = repo.commit("Add one", {f"pkg/{path}": text for path, text in node_change("one", "n", ["1"]).items()})
    outside = change(repo, "Add two", "two")
    found = verdicts(repo, "pkg")
    assert (found[inside], found[outside]) == (None, Reason.NO_TESTS)


@pytest.mark.parametrize(
    ("path", "before", "after", "same"),
    [
        (
            "a.py",
            "def f(a,b):\n  return 'x'",
            'def f(\n    a,\n    b,\n):\n    """Doc."""\n    return "x"  # Why.',
            True,
        ),
        ("a.py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()", False),
        ("a.py", "x = f'{a + 1}'", "x = f'{a - 1}'", False),
        ("a.js", "x = /a/", "x = /a/i", False),
        ("a.js", "x = (a + b) * c", "x = a + b * c", False),
        ("a.go", "package a\nfunc f(){ g(1,2) }", "package a\n\n// f does.\nfunc f() {\n\tg(1, 2)\n}\n", True),
    ],
)
def test_formatting_is_told_from_a_change(path, before, after, same):
    assert (code_tokens(path, before.encode()) == code_tokens(path, after.encode())) == same


@pytest.mark.parametrize(
    "typed", ["2025-01-31", "2025/1/31", "31.01.2025", "1/31/2025", "Jan 31, 2025", "31 JANUARY 2025"]
)
def test_a_date_is_read_as_people_type_it(typed):
    assert read_since(typed) == datetime(2025, 1, 31, tzinfo=UTC)


def test_a_date_may_be_relative_and_must_be_clear():
    assert round((datetime.now(UTC) - read_since("2 weeks ago")) / timedelta(days=1)) == 14
    assert read_since("2025-02-03") == datetime(2025, 2, 3, tzinfo=UTC)
    with pytest.raises(BadInputError, match="could be 2025-02-03 or 2025-03-02"):
        read_since("02/03/2025")
    for typed in ("soon", "12", "2025-13-45"):
        with pytest.raises(BadInputError, match="takes a date"):
            read_since(typed)
