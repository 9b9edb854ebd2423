"""Writes stored images into a tar archive, and adds those of an archive to the store."""

import os
import re
import shutil
import stat
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tarfile import TarError, TarFile, TarInfo

from pydantic import ValidationError

from agentlab_pipeline.images.content import readable
from agentlab_pipeline.images.folder import alone, store_folder, work_folder
from agentlab_pipeline.images.store import DIGEST, Stored, add_image, pin_image, pinned_image, pins, stored_image

IMAGES = "images"
_PINS = "pins"
_IMAGE = re.compile(rf"{IMAGES}/{DIGEST.pattern}")


def pack_images(archive: TarFile, digests: list[str]) -> list[str]:
    """Returns those that are on this machine. A file that several of them share is written once."""
    if not digests or not store_folder().is_dir():
        return []
    # So that none is removed meanwhile.
    with alone("images"):
        found = [image for image in map(stored_image, digests) if image]
        for image in found:
            _pack(archive, image.root.parent, f"{IMAGES}/{image.digest}")
        packed = [image.digest for image in found]
        for pin in pins(set(packed)):
            archive.add(pin, f"{IMAGES}/{_PINS}/{pin.name}")
    return packed


def _pack(archive: TarFile, top: Path, name: str) -> None:
    waiting = [top]
    with ExitStack() as folders:
        while waiting:
            path = waiting.pop()
            entry = archive.gettarinfo(path, str(name / path.relative_to(top)))
            if entry.isfile():
                with readable(path, entry.mode), path.open("rb") as content:
                    archive.addfile(entry, content)
            else:
                archive.addfile(entry)
            if entry.isdir():
                folders.enter_context(readable(path, entry.mode))
                waiting += path.iterdir()
            # Otherwise the archive keeps every entry in memory.
            archive.members.clear()  # type: ignore[attr-defined]


class ImageUnpacker:
    """Raises `TarError` for anything that `pack_images` would not write. It follows no link that it has made."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._folders: dict[str, TarInfo] = {}
        self._files: set[str] = set()
        self._pins: dict[str, str] = {}

    @cached_property
    def _top(self) -> Path:
        top = self._cleanup.enter_context(work_folder())
        (top / IMAGES).mkdir()
        return top

    def unpack(self, archive: TarFile, entry: TarInfo) -> None:
        parent, _, name = entry.name.rpartition("/")
        content = archive.extractfile(entry) if entry.isfile() else None
        if content and parent == f"{IMAGES}/{_PINS}" and re.fullmatch(r"\w{1,200}", name):
            self._pins[name] = content.read(100).decode(errors="replace")
            return
        if not (parent in self._folders or _IMAGE.fullmatch(entry.name)) or os.path.lexists(self._top / entry.name):
            raise TarError(entry.name)
        path = self._top / entry.name
        if content:
            with path.open("xb") as target:
                shutil.copyfileobj(content, target)
            _stamp(path, entry)
            self._files.add(entry.name)
        elif entry.isdir():
            path.mkdir(mode=0o700)
            self._folders[entry.name] = entry
        elif entry.issym():
            path.symlink_to(entry.linkname)
        elif entry.islnk() and entry.linkname in self._files:
            path.hardlink_to(self._top / entry.linkname)
        else:
            raise TarError(entry.name)

    def store(self, owner: tuple[int, int] | None) -> None:
        """An image is filed under what it really holds, and a source that gives an image already keeps that one."""
        described = {name: self._description(name) for name in self._folders if _IMAGE.fullmatch(name)}
        for name, entry in reversed(self._folders.items()):
            if name not in described:
                _stamp(self._top / name, entry)
        for name, one in described.items():
            image = add_image(self._top / name / "root", one.config, owner=owner, origin=one.source, copied=one.copied)
            if image.digest != one.digest:
                raise TarError(name)
        for key, digest in self._pins.items():
            if (named := stored_image(digest)) and not pinned_image(key):
                pin_image(key, named)

    def _description(self, name: str) -> Stored:
        if f"{name}/image.json" not in self._files or f"{name}/root" not in self._folders:
            raise TarError(name)
        try:
            return Stored.model_validate_json((self._top / name / "image.json").read_bytes())
        except ValidationError:
            raise TarError(name) from None


def _stamp(path: Path, entry: TarInfo) -> None:
    os.utime(path, (entry.mtime, entry.mtime))
    path.chmod(stat.S_IMODE(entry.mode))
