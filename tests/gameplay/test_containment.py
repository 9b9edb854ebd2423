"""Whatever a page does, it gets a verdict, reaches only its own folder and leaves no process behind."""

import http.client
import socket
import subprocess
import sys
import textwrap
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from agentlab_pipeline.scoring.checkers.gameplay import watchdog
from agentlab_pipeline.scoring.checkers.gameplay.browsers import Chromium
from agentlab_pipeline.scoring.checkers.gameplay.server import ORIGIN, serving
from tests.support.processes import eventually
from tests.support.tetris_games import CASES


def have_ended(processes):
    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    return eventually(lambda: all(map(has_ended, processes)))


@pytest.fixture
def browser_processes(monkeypatch):
    """Every process that the watchdog saw."""
    seen = set()
    listed = Chromium.processes

    def noting(chromium):
        processes = listed(chromium)
        seen.update(processes)
        return processes

    monkeypatch.setattr(Chromium, "processes", noting)
    return seen


@pytest.mark.parametrize(
    ("page", "limit", "reason"),
    [
        ("endless_loop", ("HANG_CPU_S", 2), "hung"),
        pytest.param("endless_loop_on_key", ("HANG_CPU_S", 4), "hung", marks=pytest.mark.thorough),
        ("memory_hog", ("MEMORY_MB", 700), "memory"),
    ],
)
def test_a_page_past_a_limit_fails_and_its_browser_is_ended(
    page, limit, reason, site, play, browser_processes, monkeypatch
):
    CASES[page].write(site)
    monkeypatch.setattr(watchdog, *limit)
    if reason == "memory":
        # As if every stage ended before its first check.
        monkeypatch.setattr(watchdog, "CHECK_EVERY_S", 500)
    score = play()
    failures = [check.evidence for check in score.criteria.values() if check.outcome == "fail"]
    assert len(failures) == 1
    assert reason in failures[0]
    assert score.works is False
    assert browser_processes
    assert have_ended(browser_processes)


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("dialog_storm", "endless run of dialogs"),
        ("redirect", "tried to leave for https://games.invalid"),
        ("needs_cdn", "cdn.invalid, and games are played offline"),
        ("download", "No key or button"),
        pytest.param("reload_loop", "", marks=pytest.mark.thorough),
    ],
)
def test_a_page_that_is_no_game_gets_a_verdict_that_says_why(page, reason, site, play, tmp_path):
    CASES[page].write(site)
    score = play()
    assert any(reason in check.evidence for check in score.criteria.values() if check.outcome == "fail")
    assert score.score <= 1 / 26
    assert not list(tmp_path.rglob("high-scores*"))


def test_a_page_cannot_reach_another_server_of_this_machine(site, play):
    with socket.create_server(("127.0.0.1", 0)) as neighbour:
        address = f"127.0.0.1:{neighbour.getsockname()[1]}"
        (site / "index.html").write_text(
            f"""<h1>Tetris</h1><img src="http://{address}/image"><iframe src="http://{address}/frame"></iframe>
            <script>
              fetch('http://{address}/fetch').catch(() => {{}});
              navigator.sendBeacon('http://{address}/beacon');
              new WebSocket('ws://{address}/socket');
            </script>"""
        )
        refused = play().details["refused_requests"]
        neighbour.setblocking(False)
        with pytest.raises(BlockingIOError):
            neighbour.accept()
    assert {f"http://{address}/{path}" for path in ("image", "frame", "fetch", "beacon")} <= set(refused)


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/", 200),
        ("GET", "/index.html?level=2", 200),
        ("GET", "/../outside.txt", 404),
        ("GET", "/%2e%2e/outside.txt", 404),
        ("GET", "/link.txt", 404),
        ("GET", "/.agentlab/../server.py", 404),
        ("GET", "/%00", 404),
        ("POST", "/index.html", 403),
    ],
)
def test_only_the_folder_is_served(method, path, status, site):
    (site / "index.html").write_text("a game")
    (site.parent / "outside.txt").write_text("not the game's")
    (site / "link.txt").symlink_to(site.parent / "outside.txt")
    with serving(site) as server, closing(http.client.HTTPConnection("127.0.0.1", server.server_port)) as connection:
        connection.request(method, ORIGIN + path)
        response = connection.getresponse()
        assert (response.status, response.read()) == (status, b"a game" if status == 200 else b"")


def test_no_browser_outlives_a_scorer_that_is_killed():
    program = """
        import sys
        from agentlab_pipeline.scoring.checkers.gameplay.browsers import browser_pool

        async def hold():
            async with browser_pool().borrow():
                print("ready", flush=True)
                sys.stdin.read()

        browser_pool().run(hold())
    """
    command = [sys.executable, "-c", textwrap.dedent(program)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]
    ) as scorer:
        assert scorer.stdout.readline() == b"ready\n"
        children = psutil.Process(scorer.pid).children(recursive=True)
        scorer.kill()
    assert len(children) > 2
    assert have_ended(children)
