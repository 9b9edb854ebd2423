"""The packages that a project asks for."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.scoring.source.code import SourceFile, without_installed

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")
_MANIFESTS = ("package.json", "requirements.txt", "pyproject.toml")
_REMOTE = re.compile(r"(https?:)?//")


def declared_dependencies(files: Mapping[str, File]) -> set[str]:
    """From each package.json, requirements.txt and pyproject.toml. A broken one declares nothing."""
    names: set[str] = set()
    for path in [path for path in without_installed(files) if path.endswith(_MANIFESTS)]:
        try:
            names.update(_declared_in(path.rpartition("/")[2], files[path].content))
        except (ValueError, TypeError, AttributeError, RecursionError):
            continue
    return names


def remote_scripts(files: Sequence[SourceFile]) -> set[str]:
    return {address for file in files if file.page for address in file.page.loads if _REMOTE.match(address)}


def _declared_in(name: str, content: bytes) -> Iterator[str]:
    if name == "package.json":
        manifest = json.loads(content)
        for section in ("dependencies", "devDependencies"):
            yield from manifest.get(section, {}).keys()
    elif name == "requirements.txt":
        yield from _names(content.decode("utf-8-sig").splitlines())
    elif name == "pyproject.toml":
        text = re.sub("\r\n?", "\n", content.decode("utf-8-sig"))
        yield from _names(tomllib.loads(text).get("project", {}).get("dependencies", []))


def _names(requirements: list[str]) -> list[str]:
    return [match[1].lower() for line in requirements if (match := _REQUIREMENT.match(line))]
