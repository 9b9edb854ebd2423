"""Each load here is bounded, so that a broken limit fails its test and spares the machine."""

import pytest

from tests.support.processes import eventually, is_running, unique_sleep

MIB = 2**20
ALSO_IN_AN_IMAGE = True
HOLD = "perl -e '$held = q(x); $held x= {} * 2**20; sleep 300'"


def test_the_largest_process_is_killed_at_the_memory_limit(open_sandbox):
    sandbox, server = open_sandbox(limits={"memory_bytes": 100 * MIB}), unique_sleep()
    sandbox.run(f"{server} &")
    result = sandbox.run(HOLD.format(150), timeout_s=200)
    assert result.exit_code == 137 and not result.timed_out and "memory limit of 100 MiB" in result.output
    assert eventually(lambda: is_running(server)) and sandbox.run("true").ok


def test_the_memory_limit_is_on_all_processes_together(open_sandbox):
    sandbox = open_sandbox(limits={"memory_bytes": 100 * MIB})
    result = sandbox.run(f"for n in 1 2 3; do {HOLD.format(40)} & done; wait -n", timeout_s=200)
    assert result.exit_code == 137 and "memory limit" in result.output


@pytest.mark.host_only
def test_reserved_but_untouched_memory_does_not_count(open_sandbox):
    """Node and Chromium reserve far more than they use."""
    reserve = "import mmap, time; kept = mmap.mmap(-1, 2**29); time.sleep(0.3)"
    assert open_sandbox(limits={"memory_bytes": 100 * MIB}).run(["python3", "-c", reserve]).ok


def test_a_flood_of_processes_is_ended_and_the_next_command_runs(open_sandbox):
    sandbox, server, sleep = open_sandbox(limits={"processes": 30}), unique_sleep(), unique_sleep()
    sandbox.run(f"{server} &")
    result = sandbox.run(f"for n in $(seq 100); do {sleep} & done; wait", timeout_s=200)
    assert not result.timed_out and "limit of 30 processes" in result.output
    assert eventually(lambda: not is_running(sleep)) and is_running(server)
    assert sandbox.run("echo again").stdout == b"again\n"


def test_one_sandboxs_processes_do_not_count_against_another(open_sandbox):
    sandboxes = [open_sandbox(limits={"processes": 30}) for _ in range(3)]
    for sandbox in sandboxes:
        assert sandbox.run("for n in $(seq 20); do sleep 300 & done").output == ""


def test_one_file_cannot_pass_the_disk_limit(open_sandbox):
    sandbox = open_sandbox(limits={"disk_bytes": 8 * MIB})
    assert not sandbox.run("head -c 30M /dev/zero > large").ok
    assert (sandbox.workspace / "large").stat().st_size == 8 * MIB


def test_a_full_disk_fails_writes_until_files_are_deleted(open_sandbox):
    sandbox = open_sandbox(limits={"disk_bytes": 8 * MIB})
    result = sandbox.run("for n in $(seq 400); do head -c 1M /dev/zero > $n || exit 1; sleep 0.1; done", timeout_s=400)
    assert not result.ok and "disk limit of 8 MiB" in result.output
    assert not sandbox.run("echo text > small").ok
    assert sandbox.run("rm -- *").ok
    assert eventually(lambda: sandbox.run("echo text > small").ok)


@pytest.mark.host_only
def test_each_temporary_folder_has_a_size(open_sandbox):
    sandbox = open_sandbox(limits={"temporary_bytes": MIB})
    for folder in ("/tmp", "/dev/shm", "~"):
        assert "No space left" in sandbox.run(f"head -c 2M /dev/zero > {folder}/file").output


@pytest.mark.host_only
def test_output_keeps_its_start_and_its_end(sandbox):
    result = sandbox.run("echo first; head -c 50000000 /dev/zero; echo last", max_output_bytes=1000)
    assert result.ok and result.stdout.startswith(b"first\n") and result.stdout.endswith(b"last\n")
    assert result.omitted_bytes == 50_000_011 - 1000 and len(result.stdout) < 1100


@pytest.mark.host_only
def test_endless_output_ends_at_the_timeout(sandbox):
    result = sandbox.run("yes", timeout_s=0.3, max_output_bytes=1000)
    assert result.timed_out and len(result.stdout) < 1100
