"""A trial's game travels as data, and becomes a page only inside the player's sandboxed frame."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.table import Row
from agentlab_pipeline.dashboard.rendering import render
from agentlab_pipeline.scoring.web.kept import KEPT_SITE, kept_files, page_files
from agentlab_pipeline.scoring.web.pages import best_page, html_files

_PLAYER_CODE = Path(__file__).parent.with_name("player")


def game_document(files: Mapping[str, File], evidence: Path, entry: str) -> Row:
    site = kept_files(evidence) if (evidence / KEPT_SITE).exists() else _unbuilt(files, entry)
    if entry not in site:
        raise LookupError(entry)
    return {"entry": entry, "files": {name: b64encode(content).decode() for name, content in site.items()}}


def _unbuilt(files: Mapping[str, File], entry: str) -> dict[str, bytes]:
    page = best_page(files, html_files(files))
    return page_files(files, page.root) if page and page.entry == entry else {}


def player_page() -> str:
    """Its code is inline, so that its policy need allow no address at all."""
    code = "\n".join((_PLAYER_CODE / name).read_text() for name in ("furnish.js", "assemble.js", "player.js"))
    return render("player.html", {"code": code})
