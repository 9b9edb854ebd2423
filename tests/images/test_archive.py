import io
import os
import stat
import tarfile
from contextlib import ExitStack

import pytest

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.images.archive import ImageUnpacker, pack_images
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import find_image, stored_image, stored_images
from tests.images.test_store import added

FIRST = ImageSource(name="first:1")


@pytest.fixture
def move(tmp_path, monkeypatch):
    """Gives a function that changes to an empty store."""

    def move(name):
        monkeypatch.setenv("AGENTLAB_IMAGES", str(tmp_path / name))

    move("store")
    return move


def with_oddities(root):
    (root / "usr/bin/out").symlink_to("/etc/passwd")
    (root / "app/twin.csv").hardlink_to(root / "app/data.csv")
    (root / os.fsdecode(b"app/\xff\n")).write_text("an odd name")
    (root / "usr/bin/tool").chmod(0o4755)
    (root / "etc/shadow").chmod(0)
    (root / "etc").chmod(0)


def packed(*images):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        digests = [image.digest for image in images]
        assert pack_images(archive, [*digests, "0" * 64]) == digests
    return content.getvalue()


def unpack(content):
    with tarfile.open(fileobj=io.BytesIO(content), mode="r|") as archive, ExitStack() as cleanup:
        images = ImageUnpacker(cleanup)
        for entry in archive:
            images.unpack(archive, entry)
        images.store(None)


def test_images_come_back_as_they_were_and_shared_files_are_written_once(move):
    large = {"usr/lib/large": "x" * 10**6}
    first = added(large, with_oddities, source=FIRST, copied={digest_of(b"at noon")})
    second = added(large | {"app/data.csv": "3,4"})
    content = packed(first, second)
    assert len(content) < 1.5 * 10**6 and stat.S_IMODE((first.root / "etc").stat().st_mode) == 0
    move("new")
    unpack(content)
    one, other = stored_image(first.digest), stored_image(second.digest)
    assert find_image(FIRST) == one and one.root != first.root
    assert (one.root / "usr/lib/large").samefile(other.root / "usr/lib/large")
    assert (one.root / "app/twin.csv").samefile(one.root / "app/data.csv")
    assert (one.root / "app/data.csv").stat().st_mtime == 1000


def test_a_source_keeps_the_image_that_it_has(move):
    content = packed(added(source=FIRST))
    move("new")
    own = added({"app/data.csv": "3,4"}, source=FIRST)
    unpack(content)
    assert find_image(FIRST) == own and len(stored_images()) == 2


def test_changed_files_are_not_taken_for_the_image(move):
    content = packed(image := added(source=FIRST))
    move("new")
    with pytest.raises(tarfile.TarError):
        unpack(content.replace(b"a program", b"a forgery"))
    assert stored_image(image.digest) is None and find_image(FIRST) is None


@pytest.mark.parametrize(
    "entries",
    [
        [("out", tarfile.SYMTYPE), ("out/file", tarfile.REGTYPE)],
        [("out", tarfile.SYMTYPE), ("out", tarfile.DIRTYPE)],
        [("out", tarfile.SYMTYPE), ("out", tarfile.REGTYPE)],
        [("out", tarfile.LNKTYPE)],
        [("..", tarfile.DIRTYPE)],
        [("../../file", tarfile.REGTYPE)],
        [("pipe", tarfile.FIFOTYPE)],
    ],
)
def test_an_entry_leads_nowhere_outside(move, tmp_path, entries):
    (outside := tmp_path / "outside").mkdir(mode=0o700)
    content, image = io.BytesIO(packed(kept := added())), f"images/{kept.digest}"
    with tarfile.open(fileobj=content, mode="a") as archive:
        for name, kind in entries:
            entry = tarfile.TarInfo(f"{image}/root/{name}")
            entry.type, entry.linkname = kind, str(outside)
            archive.addfile(entry)
    move("new")
    with pytest.raises(tarfile.TarError):
        unpack(content.getvalue())
    assert not list(outside.iterdir()) and stat.S_IMODE(outside.stat().st_mode) == 0o700 and not stored_images()
