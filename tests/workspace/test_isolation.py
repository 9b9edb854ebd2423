"""What an agent's shell can and cannot see. Each target is a file or a listener that the test itself made."""

import os
import socket
import sys
import uuid
from pathlib import Path

import pytest

from agentlab_pipeline.core.shipped import TASK_FIXTURES
from agentlab_pipeline.toolchain import programs
from agentlab_pipeline.toolchain.cache import cache_folder
from agentlab_pipeline.workspace.sandbox import Mount
from agentlab_pipeline.workspace.sandbox.bubblewrap import arguments
from agentlab_pipeline.workspace.sandbox.bubblewrap.root import is_real_root
from tests.support.processes import eventually, unique_sleep

SECRET = f"secret-{uuid.uuid4().hex}"
ALSO_IN_AN_IMAGE = True
# In Perl, which even the smallest Debian has.
LISTEN = "perl -MIO::Socket -e '$kept = IO::Socket::INET->new(LocalAddr => q(127.0.0.1:8123), Listen => 99); sleep 300'"


def connect(address):
    if isinstance(address, tuple):
        return ["perl", "-MIO::Socket", "-e", 'IO::Socket::INET->new(shift) or die "$!"', "{}:{}".format(*address)]
    script = 'IO::Socket::UNIX->new(shift =~ s/^@/\\0/r) or die "$!"'
    return ["perl", "-MIO::Socket", "-e", script, os.fsdecode(address).replace("\0", "@")]


def test_no_key_is_in_any_environment_or_file(open_sandbox, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", SECRET)
    Path(".env").write_text(f"ZAI_API_KEY={SECRET}\n")
    sandbox = open_sandbox(env={"GIVEN": "on purpose"})
    seen = sandbox.run(f"env; cat /proc/*/environ /proc/*/cmdline {Path('.env').absolute()} ../.env ~/.env").output
    assert "GIVEN=on purpose" in seen and SECRET not in seen


def test_no_descriptor_of_the_harness_is_inherited(open_sandbox, tmp_path):
    with (tmp_path / "open").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        # The fourth is the listing's own.
        assert open_sandbox().run(["ls", "/proc/self/fd"]).stdout.split() == [b"0", b"1", b"2", b"3"]


@pytest.mark.parametrize("kind", ["tcp", "abstract", "file"])
def test_a_listener_on_the_host_cannot_be_reached(sandbox, tmp_path, kind):
    family = "AF_INET" if kind == "tcp" else "AF_UNIX"
    with socket.socket(getattr(socket, family)) as listener:
        listener.bind({"tcp": ("127.0.0.1", 0), "abstract": f"\0{SECRET}", "file": str(tmp_path / "s")}[kind])
        listener.listen()
        address = listener.getsockname()
        result = sandbox.run(connect(address))
        assert "Connection refused" in result.output or "No such file" in result.output
        with socket.socket(listener.family) as from_the_host:
            from_the_host.connect(address)


def test_the_network_is_its_own_and_has_no_route(sandbox):
    assert sandbox.run("readlink /proc/self/ns/net").output.strip() != str(Path("/proc/self/ns/net").readlink())
    assert sandbox.run("tail -n +2 /proc/net/route").output == ""


def test_hidden_checks_stored_trials_and_the_checkout_are_not_there(sandbox, private_home, tmp_path):
    (private_home / "trials").mkdir(parents=True)
    # An image has a /root of its own.
    for path in (private_home / "trials", tmp_path, TASK_FIXTURES / "tetris/reference", __file__, cache_folder()):
        assert Path(path).exists() and not sandbox.run(["test", "-e", str(path)]).ok
    assert sandbox.run("test -e /usr/bin/env").ok
    assert sandbox.root or not sandbox.run(["test", "-e", str(Path.home())]).ok


@pytest.mark.host_only
def test_private_folders_stay_hidden_where_they_lie_among_the_systems(open_sandbox, tmp_path, monkeypatch):
    system = tmp_path / "share"
    for name in ("public", "task", "state"):
        (system / name).mkdir(parents=True)
        (system / name / "file").write_text(f"{name}\n")
    for module in (programs, arguments):
        monkeypatch.setattr(module, "SYSTEM_FOLDERS", [*module.SYSTEM_FOLDERS, system])
    # The sandbox's own /tmp would cover them all.
    monkeypatch.setattr(arguments, "TEMPORARY_FOLDERS", {})
    monkeypatch.setenv("AGENTLAB_HOME", str(system / "state"))
    assert open_sandbox(hide=[system / "task"]).run(f"cat {system}/*/file").output == "public\n"


def test_another_trial_shows_no_file_process_or_port(open_sandbox):
    other, ours, sleep = open_sandbox({"answer": SECRET}), open_sandbox(), unique_sleep()
    other.run(f"cp answer /tmp; cp answer ~; cp answer /dev/shm; {sleep} & {LISTEN} &")
    visit = connect(("127.0.0.1", 8123))
    assert eventually(lambda: other.run(visit).ok)
    look = f"cat {{.,/tmp,~,/dev/shm,{other.workspace}}}/answer; cat /proc/*/cmdline | tr '\\0' ' '"
    assert other.run(look).output.count(SECRET) == 4 and sleep in other.run(look).output
    assert SECRET not in ours.run(look).output and sleep not in ours.run(look).output
    assert not ours.run(visit).ok


def test_only_the_workspace_and_private_folders_are_writable(sandbox):
    mounts = [line.split() for line in sandbox.run("cat /proc/self/mountinfo").output.splitlines()]
    writable = {mount[4] for mount in mounts if "rw" in mount[5].split(",") and not mount[4].startswith("/dev/")}
    expected = {"/workspace", *(["/"] if sandbox.root else ["/tmp", "/home/agent"])}
    expected |= set() if is_real_root() else {"/proc"}
    assert {path for path in writable if not path.startswith("/home/agent/.npm/")} == expected


@pytest.mark.parametrize("overlays", [True, False], ids=["as this machine can", "without overlays"])
def test_each_kind_of_mount(open_sandbox, tmp_path, monkeypatch, overlays):
    if not overlays:
        monkeypatch.setattr(arguments, "supports_overlays", lambda: False)
    modes = ("read_only", "overlay", "writable")
    for mode in modes:
        (tmp_path / mode).mkdir()
        (tmp_path / mode / "file").write_text("old\n")
    sandbox = open_sandbox(mounts=[Mount(tmp_path / mode, f"/opt/{mode}", mode) for mode in modes])
    inside = [sandbox.run(f"echo new > /opt/{mode}/file; cat /opt/{mode}/file").stdout for mode in modes]
    assert inside == [b"old\n", b"new\n", b"new\n"]
    assert [(tmp_path / mode / "file").read_text() for mode in modes] == ["old\n", "old\n", "new\n"]


def test_the_agent_owns_its_starter_files(open_sandbox):
    sandbox = open_sandbox({"bin/run.sh": "echo ran"})
    result = sandbox.run("chmod +x bin/run.sh && touch -d 2001-01-01 . bin && bin/run.sh")
    assert result.output == "ran\n" and sandbox.run("id -un").output == ("root\n" if sandbox.root else "agent\n")
    assert sandbox.root or sandbox.run("git init -q && git add .").ok


@pytest.mark.skipif(not is_real_root(), reason="about root's files")
def test_under_root_the_agent_cannot_change_the_mode_of_roots_files(open_sandbox, tmp_path):
    (tmp_path / "file").touch(mode=0o644)
    sandbox = open_sandbox(mounts=[Mount(tmp_path / "file", "/opt/file", "writable")])
    assert not sandbox.run("chmod 600 /opt/file").ok and (tmp_path / "file").stat().st_mode & 0o777 == 0o644


def test_the_harnesss_own_python_packages_are_not_offered(sandbox):
    assert sys.prefix == sys.base_prefix or not sandbox.run(["test", "-e", f"{sys.prefix}/pyvenv.cfg"]).ok
