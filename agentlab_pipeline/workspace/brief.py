"""What axis values add to a task, and the starting files that result."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.cell import McpServer
from agentlab_pipeline.core.form import MistakeError, quoted
from agentlab_pipeline.core.paths import all_folders, folders_of
from agentlab_pipeline.workspace.guidance import SKILL_FILE, SKILLS_FOLDERS

TOOLS = ("bash", "read", "write", "edit", "glob", "grep", "lint", "browser", "subagent")
T = TypeVar("T")
CONTEXT_FILE = "AGENTS.md"
# An agent that loads another file in place of the context file, and can import from it with `@`.
_OWN_CONTEXT_FILES = {"claude-code": "CLAUDE.md"}
# The agents of release 0.1, and the folders whose skills they were shown then.
_SKILLS_SHOWN_BEFORE = {"builtin": (), "claude-code": (".claude/skills",)}
_MOST_LINKS_FOLLOWED = 40


@dataclass(frozen=True)
class Addition:
    """What one value of an axis changes for the agent."""

    # By language.
    prompt: dict[str, str] = field(default_factory=dict)
    # These replace the starter's files of the same path.
    files: dict[str, File] = field(default_factory=dict)
    # Files and folders of the starter.
    remove: tuple[str, ...] = ()
    mcp_servers: dict[str, McpServer] = field(default_factory=dict)
    tools: tuple[str, ...] = ()
    # The secret files that were left out of its folders.
    withheld: tuple[str, ...] = ()


def tools_of(additions: Sequence[Addition]) -> tuple[str, ...]:
    offered = {"bash"}.union(*[addition.tools for addition in additions])
    return tuple(tool for tool in TOOLS if tool in offered)


def servers_of(additions: Sequence[Addition]) -> dict[str, McpServer]:
    return _combine([addition.mcp_servers for addition in additions], "MCP server")


def kept_by(additions: Sequence[Addition], by_path: Mapping[str, T]) -> dict[str, T]:
    removed = tuple(f"{path}/" for addition in additions for path in addition.remove)
    return {path: one for path, one in by_path.items() if not f"{path}/".startswith(removed)}


def starting_files(
    starter: Mapping[str, File], additions: Sequence[Addition], context: str | None, agent: str
) -> dict[str, File]:
    added = _combine([addition.files for addition in additions], "file")
    files = kept_by(additions, starter) | added
    if context:
        _append(files, CONTEXT_FILE, context)
    if (context or CONTEXT_FILE in added) and agent in _OWN_CONTEXT_FILES:
        _append(files, _OWN_CONTEXT_FILES[agent], f"@{CONTEXT_FILE}")
    _check_folders(files)
    return files


def is_shown_more_skills(agent: str, paths: Collection[str], links: Mapping[str, str]) -> bool:
    """Than in release 0.1. The results that it had with these files then are not those of this cell."""
    if agent not in _SKILLS_SHOWN_BEFORE:
        return False
    return bool(_skill_names(SKILLS_FOLDERS, paths, links) - _skill_names(_SKILLS_SHOWN_BEFORE[agent], paths, links))


def _skill_names(folders: Sequence[str], paths: Collection[str], links: Mapping[str, str]) -> set[str]:
    names = set()
    for folder in folders:
        inside = f"{_followed(folder, links)}/"
        found = {path.removeprefix(inside).partition("/")[0] for path in (*paths, *links) if path.startswith(inside)}
        names |= {name for name in found if _followed(f"{inside}{name}/{SKILL_FILE}", links) in paths}
    return names


def _followed(path: str, links: Mapping[str, str]) -> str:
    for _ in range(_MOST_LINKS_FOLLOWED):
        link = next((part for part in (*sorted(folders_of(path)), path) if part in links), None)
        if link is None:
            break
        path = posixpath.normpath(posixpath.join(posixpath.dirname(link), links[link]) + path.removeprefix(link))
    return path


def _combine(parts: Sequence[Mapping[str, T]], what: str) -> dict[str, T]:
    """The order of a grid's axes must not matter, so none may overwrite another."""
    combined: dict[str, T] = {}
    for part in parts:
        for name, value in part.items():
            if combined.setdefault(name, value) != value:
                raise MistakeError(f"two axes give the {what} {quoted(name)} in one cell; exclude that combination")
    return combined


def _append(files: dict[str, File], path: str, text: str) -> None:
    before = files[path].content.rstrip() + b"\n\n" if path in files else b""
    files[path] = File(before + text.encode() + b"\n")


def _check_folders(files: Mapping[str, File]) -> None:
    if both := all_folders(files).intersection(files):
        raise MistakeError(f"{quoted(min(both))} would be both a file and a folder in the workspace")
