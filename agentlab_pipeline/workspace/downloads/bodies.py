"""Downloaded files in the user's cache, by their content. Recordings share them."""

import hashlib
import tempfile
from collections.abc import Iterable
from pathlib import Path

from agentlab_pipeline.toolchain.cache import cache_folder


def body_path(digest: str) -> Path:
    return cache_folder() / "recorded-downloads" / digest


def keep_body(chunks: Iterable[bytes]) -> str:
    """Returns its digest. Nothing is kept if the chunks end in an error."""
    folder, digest = body_path("any").parent, hashlib.sha256()
    folder.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=folder, suffix=".partial")
    partial = Path(name)
    try:
        with open(descriptor, "wb") as file:  # noqa: PTH123
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
        # Some are programs that a sandbox mounts.
        partial.chmod(0o555)
        if not is_kept(digest.hexdigest(), partial.stat().st_size):
            partial.replace(body_path(digest.hexdigest()))
    finally:
        partial.unlink(missing_ok=True)
    return digest.hexdigest()


def is_kept(digest: str, size: int) -> bool:
    try:
        return body_path(digest).stat().st_size == size
    except OSError:
        return False
