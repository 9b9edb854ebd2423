"""A checkout tells what changed as a full reading would, and a reused one is as a new one."""

import mmap
import os
import random
import shutil
import tempfile
from pathlib import Path

import pytest

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.workspace import reuse
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.reuse import checked_out, discard_all, owned_by
from agentlab_pipeline.workspace.snapshot import capture

FOLDERS = ["", "a/", "a/b/", "a/b/c/", "a.b/", "d/", "d/venv/", "é f/"]
FILES = {f"{folder}{name}": File(f"{folder}{name}\n".encode(), name == "y") for folder in FOLDERS for name in "xy"}


@pytest.fixture(autouse=True)
def every_checkout_is_kept(monkeypatch):
    monkeypatch.setattr(reuse, "FEWEST_FILES", 1)
    yield
    discard_all()


def state_of(folder):
    """All that a program would go by, but for the times of folders."""
    found = {}
    for path in (folder, *folder.rglob("*")):
        status = path.lstat()
        details = (path.read_bytes(), status.st_nlink) if path.is_file() and not path.is_symlink() else ()
        found[str(path.relative_to(folder))] = (status.st_mode, status.st_uid, *details)
    return found


def meddle(folder, chance):
    entries = sorted(path for path in folder.rglob("*") if not path.is_symlink())
    files, folders = [one for one in entries if one.is_file()], [folder, *(one for one in entries if one.is_dir())]
    if len(files) < 2:
        return
    file, other = chance.sample(files, 2)
    place, new = chance.choice(folders), chance.choice(folders) / f"new{chance.random()}"
    status = file.stat()
    match chance.randrange(11):
        case 0:
            file.write_bytes(file.read_bytes().swapcase())
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        case 1:
            file.unlink()
        case 2:
            file.rename(other)
        case 3:
            file.chmod(status.st_mode ^ 0o100)
        case 4:
            new.hardlink_to(file)
        case 5:
            file.unlink()
            file.symlink_to(other)
        case 6:
            (new / "__pycache__").mkdir(parents=True)
            (new / "z").write_text("z")
        case 7 if place != folder:
            shutil.rmtree(place)
            place.write_text("a folder once")
        case 8 if place != folder:
            place.rename(moved := folder / f"moved{chance.random()}")
            place.symlink_to(moved)
        case 9:
            place.chmod(0o700)
        case 10:
            os.utime(file, (0, 0))


@pytest.mark.parametrize("seed", range(4))
def test_it_captures_what_a_full_reading_does_and_is_then_reused_as_new(seed, tmp_path):
    chance = random.Random(seed)
    for round_ in range(12):
        files = {path: file for path, file in FILES.items() if chance.random() < 0.95}
        files[chance.choice(sorted(FILES))] = File(b"%d" % round_)
        (fresh := tmp_path / str(round_)).mkdir()
        with checked_out(files) as checkout:
            assert state_of(checkout.folder) == state_of(Checkout(files, fresh).folder)
            assert {(checkout.folder / path).stat().st_mtime for path in files} == {checkout.modified_s}
            assert checkout.untouched().files == set(files)
            began = files
            for _ in range(2):
                for _ in range(chance.randrange(3)):
                    meddle(checkout.folder, chance)
                found = checkout.capture(began)
                assert found == capture(checkout.folder, began)
                began = found.files


def test_only_its_owner_gets_a_checkout_again():
    def has_its_file(owner, earlier):
        with owned_by(owner), checked_out(FILES) as checkout:
            return os.path.samestat((checkout.folder / "a/b/x").stat(), os.fstat(earlier.fileno()))

    with owned_by("one trial"), checked_out(FILES) as first:
        held = (first.folder / "a/b/x").open()
    with held:
        assert [has_its_file(owner, held) for owner in ("another", None, "one trial")] == [False, False, True]
    discard_all()
    assert not first.folder.exists()


@pytest.mark.parametrize("parent", [None, "/dev/shm"])
def test_a_write_through_a_memory_map_is_noticed(parent):
    with tempfile.TemporaryDirectory(dir=parent) as name:
        (folder := Path(name, "private/files")).mkdir(parents=True)
        checkout = Checkout(FILES, folder)
        with (folder / "a/x").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped[:1] = mapped[:1].upper()
        assert checkout.capture(FILES).files == FILES | {"a/x": File(b"A/x\n")}


def test_locked_folders_and_a_planted_repository_do_not_reach_the_next_use(tmp_path):
    with checked_out(FILES) as first:
        (first.folder / ".git").symlink_to(tmp_path)
        (first.folder / "a/b/x").unlink()
        for name, mode in (("a/b", 0o500), ("d", 0), ("a.b/x", 0), (".", 0o500)):
            (first.folder / name).chmod(mode)
        assert first.capture(FILES) == capture(first.folder, FILES)
    (fresh := tmp_path / "fresh").mkdir()
    with checked_out(FILES) as second:
        assert state_of(second.folder) == state_of(Checkout(FILES, fresh).folder)
    assert not first.folder.exists()
