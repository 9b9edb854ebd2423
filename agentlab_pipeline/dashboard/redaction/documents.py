"""Each kind of file in a site: the texts that it holds, and the same file without its secrets."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from html import unescape
from io import BytesIO
from pathlib import PurePosixPath

from PIL import Image, ImageDraw

from agentlab_pipeline.core.archives import is_archive, unpacked
from agentlab_pipeline.core.secret_files import is_secret_file, secrets_in_file
from agentlab_pipeline.dashboard.redaction.redactor import Redactor
from agentlab_pipeline.dashboard.redaction.scan import secrets_in_text
from agentlab_pipeline.dashboard.site import encode
from agentlab_pipeline.dashboard.trial.diff import read_patch

PICTURES = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
GAME, PATCH = "game.json", "diff.patch"
# Stored text is escaped, so each `<` starts a tag of ours.
_TAG = re.compile(r"(<[^<>]*>)")
# Those that the page needs to work hold nothing of an agent's.
_ATTRIBUTE = re.compile(r'(\s(?!(?:class|id|for|href|src|rel|type|role|name|content|http-equiv)=)[\w-]+=")([^"]*)')


def secrets_in(name: str, content: bytes) -> set[str]:
    path = PurePosixPath(name)
    if path.suffix in PICTURES:
        return set()
    if path.name == GAME:
        files = (member for inner, file in _game_files(content).items() for member in unpacked(inner, file))
        return {secret for inner, file in files for secret in _in_file(inner, file)}
    text = content.decode(errors="replace")
    if path.name == PATCH:
        return secrets_in_text(text) | {secret for file in _patched(text) for secret in _in_file(*file)}
    if path.suffix == ".html":
        text = unescape("\n".join([_TAG.sub("\n", text), *(value for _, value in _ATTRIBUTE.findall(text))]))
    elif path.suffix == ".json":
        text = "\n".join(_strings(json.loads(content)))
    return secrets_in_text(text)


def redacted(name: str, content: bytes, redactor: Redactor) -> bytes:
    path = PurePosixPath(name)
    if path.name == GAME:
        return _redacted_game(content, redactor)
    if path.suffix == ".json":
        document = json.loads(content)
        clean = _redacted_json(document, redactor)
        return content if clean == document else encode(clean)
    if path.suffix == ".html" and redactor.may_hold_any(content):
        parts = _TAG.split(content.decode())
        parts[::2] = map(redactor.redact_text, parts[::2])
        parts[1::2] = (_ATTRIBUTE.sub(lambda one: one[1] + redactor.redact_text(one[2]), tag) for tag in parts[1::2])
        return "".join(parts).encode()
    return redactor.redact(content)


def blank_picture(name: str) -> bytes:
    picture, file = Image.new("RGB", (480, 60), "white"), BytesIO()
    ImageDraw.Draw(picture).text((20, 24), "This picture is left out, since it may show a secret.", fill="black")
    picture.save(file, PICTURES[PurePosixPath(name).suffix])
    return file.getvalue()


def _in_file(path: str, content: bytes) -> set[str]:
    found = secrets_in_text(content.decode(errors="replace"))
    return found | secrets_in_file(content) if is_secret_file(path, content) else found


def _patched(patch: str) -> Iterator[tuple[str, bytes]]:
    """What it shows of each file, before and after."""
    for change in read_patch(patch):
        for side in ("removed", "added"):
            lines = (line.text[1:] for line in change.lines if line.kind in (side, "same"))
            yield change.path, "\n".join(lines).encode()


def _game_files(content: bytes) -> dict[str, bytes]:
    return {name: b64decode(file) for name, file in (json.loads(content) or {"files": {}})["files"].items()}


def _redacted_game(content: bytes, redactor: Redactor) -> bytes:
    files = _game_files(content)
    clean = {redactor.redact_text(name): _redacted_file(name, file, redactor) for name, file in files.items()}
    if clean == files:
        return content
    entry = redactor.redact_text(json.loads(content)["entry"])
    return encode({"entry": entry, "files": {name: b64encode(file).decode() for name, file in clean.items()}})


def _redacted_file(name: str, content: bytes, redactor: Redactor) -> bytes:
    if is_archive(content) and any(redactor.redact(file) != file for _, file in unpacked(name, content)):
        return b""
    return redactor.redact(content)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(inner)


def _redacted_json(value: object, redactor: Redactor) -> object:
    if isinstance(value, dict):
        return {redactor.redact_text(key): _redacted_json(inner, redactor) for key, inner in value.items()}
    if isinstance(value, list):
        return [_redacted_json(inner, redactor) for inner in value]
    return redactor.redact_text(value) if isinstance(value, str) else value
