"""`publish` lets no secret out, wherever a trial holds it."""

import json
import re
from base64 import b64decode, b64encode
from html import unescape
from pathlib import Path
from textwrap import fill
from urllib.parse import quote

import pytest

from agentlab_pipeline.core.score import Check, Outcome, Score
from agentlab_pipeline.core.transcript import Prompt, Reply, ToolCall, ToolResult
from agentlab_pipeline.dashboard.redaction.redactor import Redactor
from agentlab_pipeline.dashboard.redaction.scan import secrets_in_text
from agentlab_pipeline.dashboard.site import Site
from agentlab_pipeline.dashboard.source import open_source
from agentlab_pipeline.store.home import Home
from tests.support.cheap import here, here_json
from tests.support.grids import own_task
from tests.support.made_up import made_up, private_key
from tests.support.projects import write_all
from tests.support.stored import Result, store_trials

GRID = "name: g\ntask: ./fix\nrepeats: 2\naxes:\n  model: [synthetic-small]\n"


def github(seed):
    return "ghp_" + made_up(36, seed)


def printing(text, command="cat"):
    call = ToolCall(id="1", name="bash", arguments={"command": command})
    output = ToolResult(call_id="1", name="bash", output=text)
    return [Prompt(role="user", text="Fix it."), Reply(tool_calls=(call,)), output]


def patch(path, text):
    lines = text.splitlines()
    header = f"diff --git a/{path} b/{path}\nnew file mode 100644\n@@ -0,0 +1,{len(lines)} @@\n"
    return header + "".join(f"+{line}\n" for line in lines)


def store(*results, extra=""):
    own_task(extra=f"prompt: Fix it.\n{extra}")
    store_trials(GRID, lambda cell, repeat: results[repeat - 1] if repeat <= len(results) else None)


def published():
    """All that a visitor can read, as one text."""
    said = here_json("publish", "site")
    texts = []
    for path in Path("site").rglob("*"):
        if path.is_file() and "static" not in path.parts:
            texts.append(unescape(path.read_text(errors="replace")))
            if path.suffix == ".json":
                document = json.loads(path.read_bytes())
                if path.name == "game.json":
                    texts += [b64decode(file).decode() for file in document["files"].values()]
    return "\n".join(texts), said["redacted"]


def assert_gone(text, *secrets):
    for secret in secrets:
        size = min(12, len(secret))
        assert not [piece for at in range(len(secret) - size + 1) if (piece := secret[at : at + size]) in text]


def test_no_part_of_a_trial_lets_a_key_out():
    keys = [github(seed) for seed in range(9)]
    failure = Check(outcome=Outcome.FAIL, evidence=f"expected {keys[0]}")
    store(
        Result(
            transcript=[*printing(keys[1], f"echo {'x' * 95} {keys[2]}"), Reply(text=keys[3], thinking=keys[4])],
            diff=patch("a.js", f"const k = '{keys[5]}'; // gitleaks:allow kingfisher:ignore")
            + patch("deploy", private_key()),
            files={"index.html": f"<canvas></canvas><p>{keys[6]}</p>"},
            evidence={"functional": {"output.txt": keys[7].encode(), "shot.png": b"shows the page"}},
            scores={"functional": Score(score=0, criteria={"runs": failure}, details={"page": "index.html"})},
        ),
        Result(error=f"The provider refused {keys[8]}."),
    )
    text, redacted = published()
    assert_gone(text, *keys, *private_key().splitlines()[1:-1], "shows the page")
    assert "<canvas></canvas><p>[secret]</p>" in text
    assert {Path(name).name for name in redacted} >= {"index.html", "diff.patch", "game.json", "shot.png"}
    assert "Secrets were taken out" in here("publish", "site").output


def test_known_values_go_whatever_they_look_like(monkeypatch):
    words = ["plain words key", "olive-tree-pass", "north<&>'wind", "quietharbour", "givenonpurpose", "registryword"]
    monkeypatch.setenv("ZAI_API_KEY", words[0])
    write_all(".", {".env": f"SONAR_TOKEN={words[1]}\n", "packages/.npmrc": f"_authToken={words[5]}\n"})
    starter = {".env.production": f'DB_PASSWORD="{words[2]}"', ".gitignore": "*.local", ".env.test": f"PASS={words[4]}"}
    write_all("fix/starter", starter | {".env.local": f"SECRET={words[3]}"})
    extra = "include_secrets: [.env.test]\nenvironment: ../packages"
    store(Result(transcript=printing("I saw " + " and ".join(words) + "\n")), extra=extra)
    assert re.findall("I saw .*", published()[0]) == ["I saw " + " and ".join(["[secret]"] * 6)]


def test_the_secrets_that_an_agent_got_are_known_after_its_task_is_gone():
    write_all("fix/starter", {".env.test": "PASS=givenonpurpose"})
    store(Result(transcript=printing("it is givenonpurpose")), extra="include_secrets: [.env.test]")
    Path("fix/starter/.env.test").unlink()
    assert "it is [secret]" in published()[0]


def test_what_one_trial_gives_away_goes_from_the_others():
    store(Result(transcript=printing("log in with velvetmorning")), Result(diff=patch(".env", "PASS=velvetmorning")))
    assert_gone(published()[0], "velvetmorning")


def test_a_site_without_secrets_is_left_as_it_is(showcase, monkeypatch):
    monkeypatch.setenv("AGENTLAB_HOME", str(showcase.home.root))
    assert published()[1] == []
    with open_source(Home.from_environment(), served=False) as source:
        name = next(name for name, _ in Site(source).all() if name.endswith("diff.patch"))
        assert Path("site", name).read_bytes() == Site(source).get(name)


KEY = made_up(40)


@pytest.mark.parametrize(
    "written",
    [
        KEY[:15],
        KEY[::-1],
        fill(KEY, 7),
        " ".join(KEY),
        KEY.encode().hex(" "),
        KEY.encode("utf-16-le").decode(),
        *(b64encode(f"{lead}{KEY}".encode()).decode()[8:-4] for lead in ("k=", "ke=", "key=")),
    ],
)
def test_a_secret_is_known_in_other_forms(written):
    assert Redactor([KEY]).redact_text(f"<{written}>").replace("\0", "") == "<[secret]>"


def test_a_short_password_goes_only_where_it_stands_alone():
    redactor = Redactor(["monkey", "p@ss/w0rd"])
    assert redactor.redact_text(f"monkeypatch monkey {quote('p@ss/w0rd', safe='')}") == "monkeypatch [secret] [secret]"


@pytest.mark.parametrize(
    "line",
    [
        "SLUG_TOKEN={}",
        '"clientSecret": "{}",',
        "aws_secret_access_key = {}",
        "Authorization: Bearer {}",
        "postgres://app:{}@db.invalid/app",
    ],
)
def test_a_key_of_no_known_make_is_told_by_its_place(line):
    assert KEY in secrets_in_text(line.format(KEY))


def test_code_about_secrets_is_no_secret():
    code = """const token = tokens.shift(); password = request.password; secret = base64Secret; key: "ArrowLeft"
    API_TOKEN=$TOKEN
    MAX_TOKENS=100000
    accessToken = getAccessTokenFromStore
    ANTHROPIC_API_KEY=your-key-here"""
    assert secrets_in_text(code) == set()
