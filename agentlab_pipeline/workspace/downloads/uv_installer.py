"""Answers for uv's install script, which most of Harbor's tests run. The real one would need further hosts."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from uv import find_uv_bin

from agentlab_pipeline.workspace.downloads.recording import Body

_SCRIPT = Path(__file__).parent / "inside/install-uv.sh"
_VERSION = r"(\d{1,4})\.(\d{1,4})\.[\w.-]+"
_URLS = (
    re.compile(rf"https?://astral\.sh/uv/(?:{_VERSION}/|latest/)?install\.sh"),
    re.compile(rf"https://github\.com/astral-sh/uv/releases/(?:download/{_VERSION}|latest/download)/uv-installer\.sh"),
)


def installer_at(url: str) -> bytes | None:
    found = next(filter(None, (pattern.fullmatch(url) for pattern in _URLS)), None)
    if found is None:
        return None
    is_old = found[1] and (int(found[1]), int(found[2])) < (0, 5)
    return _SCRIPT.read_bytes().replace(b"\nbefore_0_5=\n", b"\nbefore_0_5=1\n" if is_old else b"\nbefore_0_5=\n")


def uv_programs(earlier: Mapping[str, Body]) -> dict[str, Body]:
    """What the script installs: those that a recording began with, or else the ones that Agent Lab depends on."""
    if earlier and all(body.is_kept for body in earlier.values()):
        return dict(earlier)
    return {name: Body.kept(_chunks(Path(find_uv_bin()).with_name(name))) for name in ("uv", "uvx")}


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            yield chunk
