"""The images on this machine, by their content, and which of them each source last gave."""

import os
import re
import stat
import uuid
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.record import Record
from agentlab_pipeline.images.content import image_digest, is_noise, taken_over
from agentlab_pipeline.images.context import context_digest
from agentlab_pipeline.images.dockerfile import read_dockerfile
from agentlab_pipeline.images.folder import alone, store_folder, store_part, work_folder
from agentlab_pipeline.images.image import Image, ImageConfig
from agentlab_pipeline.images.names import full_name
from agentlab_pipeline.images.sharing import drop_unused_files, share_files
from agentlab_pipeline.images.source import ImageSource

DIGEST = re.compile(r"[0-9a-f]{64}")


class Stored(Record):
    digest: str
    config: ImageConfig
    # The name or the Dockerfile that first gave it.
    source: str
    added: datetime
    # Of all its files, though other images may share them.
    size_bytes: int
    # The part of `image_digest`'s `copied` that makes a difference, so that the digest can be checked.
    copied: tuple[str, ...] = ()


def source_key(source: ImageSource) -> str:
    """Of all that a build is given, wherever that lies."""
    if source.dockerfile is None:
        given: object = full_name(source.name or "")
    else:
        given = [read_dockerfile(source.dockerfile).text, context_digest(source), source.args, source.target]
    return digest_of(canonical_json([os.uname().machine, given]))


def find_image(source: ImageSource) -> Image | None:
    """The image that the source last gave. None if it was never pulled or built as it is now."""
    return pinned_image(source_key(source))


def pinned_image(key: str) -> Image | None:
    try:
        return stored_image((store_folder() / "sources" / key).read_text())
    except (OSError, ValueError):
        return None


def stored_image(digest: str) -> Image | None:
    stored = _described(digest)
    return Image(digest=digest, root=_place(digest) / "root", config=stored.config) if stored else None


def stored_images() -> list[Stored]:
    """The newest first."""
    found = filter(None, (_described(place.name) for place in store_folder().glob("unpacked/*")))
    return sorted(found, key=lambda stored: stored.added, reverse=True)


def add_image(
    root: Path,
    config: ImageConfig,
    source: ImageSource | None = None,
    *,
    owner: tuple[int, int] | None = None,
    origin: str = "",
    copied: Collection[str] = (),
) -> Image:
    """Moves the folder in, unless an image with its content is there. It must lie in a `work_folder`.

    `source` gives this image from now on. `origin` is what a listing says that it came from.
    `copied` is as in `image_digest`.
    """
    if root.is_symlink() or not root.is_dir():
        raise SetupError("An image must be a folder.")
    try:
        with work_folder() as staged:
            # A folder that cannot be written cannot be moved.
            root.chmod(0o755)
            root = root.rename(staged / "root")
            with taken_over(root, owner) as entries:
                digest = image_digest(entries, config, copied)
                with alone("images"):
                    if _described(digest) is None:
                        share_files(root, entries, config.workdir)
            size = sum(
                {one.status.st_ino: one.status.st_size for one in entries if stat.S_ISREG(one.status.st_mode)}.values()
            )
            origin = str(source.name or source.dockerfile) if source else origin
            counted = tuple(sorted({one.content for one in entries if one.content in copied and is_noise(one.path)}))
            stored = Stored(
                digest=digest, config=config, source=origin, added=datetime.now(UTC), size_bytes=size, copied=counted
            )
            (staged / "image.json").write_text(stored.model_dump_json())
            with alone("images"):
                if _described(digest) is None:
                    if (place := store_part("unpacked") / digest).exists():
                        place.rename(staged.with_name("damaged"))
                    staged.rename(place)
    except OSError as error:
        raise SetupError(f"Cannot store the image in {store_folder()}: {error.strerror}.") from None
    image = Image(digest=digest, root=_place(digest) / "root", config=config)
    if source:
        pin_image(source_key(source), image)
    return image


def pin_image(key: str, image: Image) -> None:
    """`key` is a `source_key`, or the name of a folder of pulled layers."""
    partial = store_part("sources") / f".{uuid.uuid4().hex}"
    partial.write_text(image.digest)
    partial.replace(partial.with_name(key))


def pins(digests: Collection[str]) -> list[Path]:
    """The files, named by their keys, that pin a source to one of these."""
    return [file for file in sorted(store_folder().glob("sources/[!.]*")) if file.read_text() in digests]


def remove_image(digest: str) -> None:
    with alone("images"):
        with work_folder() as removed:
            for layers in store_part("pulled").iterdir():
                if (image := pinned_image(layers.name)) and image.digest == digest:
                    layers.rename(removed / f"pulled-{layers.name}")
            if _described(digest):
                _place(digest).rename(removed / digest)
        drop_unused_files()


def _place(digest: str) -> Path:
    return store_folder() / "unpacked" / digest


def _described(digest: str) -> Stored | None:
    if not DIGEST.fullmatch(digest):
        return None
    try:
        stored = Stored.model_validate_json((_place(digest) / "image.json").read_bytes())
    except (OSError, ValueError):
        return None
    return stored if (_place(digest) / "root").is_dir() else None
