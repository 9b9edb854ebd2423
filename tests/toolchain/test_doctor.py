import json
import os
import shutil
from pathlib import Path

from tests.support.command import agentlab, agentlab_json


def checks(**options):
    return {check["name"]: check for check in agentlab_json("doctor", **options)["checks"]}


def test_it_says_which_keys_are_set_and_never_their_values():
    Path(".env").write_text("ZAI_API_KEY=secret-two\nSONAR_TOKEN=secret-three\n")
    environment = {"ANTHROPIC_API_KEY": "secret-one"}
    found = checks(env=environment)
    assert found["ANTHROPIC_API_KEY"]["detail"] == "set in the environment"
    assert found["ZAI_API_KEY"]["detail"] == "set in .env"
    assert [found[name]["status"] for name in ("OPENROUTER_API_KEY", "sonar", "sandbox")] == ["note", "note", "ok"]
    assert found["go projects"]["status"] == "ok" and found["python projects"]["status"] != "fault"
    assert [found[f"image {part}"]["status"] for part in ("tools", "sandbox", "store")] == ["ok"] * 3
    done = agentlab("doctor", env=environment)
    assert "can run trials" in done.stdout and "secret" not in done.stdout + done.stderr + json.dumps(found)


def test_it_lists_every_fault_with_its_remedy_and_installs_nothing(tmp_path):
    (tmp_path / "file").touch()
    environment = {
        "PATH": str(tmp_path),
        "AGENTLAB_CHROMIUM": "absent",
        "AGENTLAB_HOME": str(tmp_path / "file/home"),
        "AGENTLAB_CACHE": str(tmp_path / "cache"),
        "ZAI_API_KEY": "secret\nkey",
    }
    found = checks(env=environment, expect=1)
    remedies = {
        "git": "apt-get install git",
        "bubblewrap": "apt-get install bubblewrap",
        "sandbox": "apt-get install bubblewrap",
        "node tools": "apt-get install npm",
        "chromium": "Correct or unset",
        "home": "Set AGENTLAB_HOME",
        "ZAI_API_KEY": "Copy the key again",
    }
    assert {name for name, check in found.items() if check["status"] == "fault"} == set(remedies)
    assert all(remedy in found[name]["detail"] for name, remedy in remedies.items())
    assert found["image tools"]["detail"].endswith("apt-get install skopeo patchelf")
    assert "secret" not in json.dumps(found) and not (tmp_path / "cache").exists()


def test_it_says_how_to_enable_a_sandbox_that_the_system_forbids(tmp_path):
    (tmp_path / "bwrap").write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && exec {shutil.which("bwrap")} --version\n'
        "echo 'bwrap: No permissions to create new namespace' >&2\nexit 1\n"
    )
    (tmp_path / "bwrap").chmod(0o755)
    found = checks(env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "AGENTLAB_CACHE": str(tmp_path / "new")}, expect=1)
    assert found["bubblewrap"]["status"] == "ok" and "sudo sysctl" in found["sandbox"]["detail"]
    assert found["node tools"]["status"] == "note" and "agentlab setup" in found["node tools"]["detail"]
