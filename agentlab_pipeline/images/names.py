"""Images' names, read as Docker reads them."""

import re

from agentlab_pipeline.core.errors import BadInputError

_HUB = "docker.io"
_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_NAME = re.compile(
    r"(?:(?P<host>localhost|[a-z0-9][a-z0-9-]*(?:(?:\.[a-z0-9-]+)+(?::\d+)?|:\d+))/)?"
    rf"(?P<path>{_PART}(?:/{_PART})*)(?::(?P<tag>\w[\w.-]{{0,127}}))?(?P<digest>@sha256:[0-9a-f]{{64}})?",
    re.ASCII,
)


def full_name(name: str) -> str:
    """With its registry, and either its tag or its digest."""
    if len(name) > 500 or not (found := _NAME.fullmatch(name)):
        raise BadInputError(f"{name[:100]!r} is not an image's name, such as ruby:3.3.")
    host = _HUB if found["host"] in (None, f"index.{_HUB}") else found["host"]
    path = f"library/{found['path']}" if host == _HUB and "/" not in found["path"] else found["path"]
    return f"{host}/{path}{found['digest'] or ':' + (found['tag'] or 'latest')}"
