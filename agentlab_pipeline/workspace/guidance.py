"""The instruction files and skills in a folder of starting files."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

import yaml

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.text import decode_leniently
from agentlab_pipeline.tasks.trees import write_tree

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
SKILLS_FOLDERS = (".agents/skills", ".claude/skills")
SKILL_FILE = "SKILL.md"

_LARGEST_BYTES = 5_000_000
_IMPORTS = {f"@{folder}{name}" for name in INSTRUCTION_FILES for folder in ("", "./")}
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)??---[ \t]*(\n|$)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*)$", re.MULTILINE)


class Skill(NamedTuple):
    # Its folder, from the top of the project.
    folder: PurePosixPath
    name: str
    description: str
    body: str
    # Whether it states both its name and its description.
    has_front_matter: bool


def instruction_text(project: Path, name: str) -> str:
    """Without a line that imports the other instruction file."""
    lines = _read(project, name).splitlines()
    return "\n".join(line for line in lines if line.strip() not in _IMPORTS).strip()


def instructions_in(project: Path) -> dict[str, str]:
    """Text by file name. The same text counts once, even where one file imports the other or is a link to it."""
    name_of_text: dict[str, str] = {}
    for name in INSTRUCTION_FILES:
        if text := instruction_text(project, name):
            name_of_text.setdefault(text, name)
    return {name: text for text, name in name_of_text.items()}


def skills_in(project: Path, folders: tuple[str, ...] = SKILLS_FOLDERS) -> list[Skill]:
    """Of skills whose folders have the same name, the first counts."""
    skills: dict[str, Skill] = {}
    for folder in folders:
        for path in sorted((project / folder).glob("*")):
            place = PurePosixPath(folder, path.name)
            if path.name not in skills and (text := _read(project, place / SKILL_FILE)):
                skills[path.name] = _skill(place, "\n".join(text.splitlines()))
    return list(skills.values())


def guidance_among(files: Mapping[str, File]) -> tuple[dict[str, str], list[Skill]]:
    """The instructions and skills of a tree."""
    paths = [path for path in files if path in INSTRUCTION_FILES or path.startswith(SKILLS_FOLDERS)]
    if not paths:
        return {}, []
    with TemporaryDirectory() as name:
        write_tree({path: files[path] for path in paths}, project := Path(name))
        return instructions_in(project), skills_in(project)


def _skill(folder: PurePosixPath, text: str) -> Skill:
    head = _FRONT_MATTER.match(text)
    fields = _fields(head[1] or "") if head else {}
    name, description = (" ".join(fields.get(key, "").split()) for key in ("name", "description"))
    body = text[head.end() if head else 0 :].strip()
    return Skill(folder, name or folder.name, description, body, bool(name and description))


def _fields(front_matter: str) -> dict[str, str]:
    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # An unquoted colon in a description is common, and the programs accept it.
        fields = dict(_FIELD.findall(front_matter))
    return {key: value for key, value in fields.items() if isinstance(value, str)} if isinstance(fields, dict) else {}


def _read(project: Path, path: str | PurePosixPath) -> str:
    """Empty unless it is a regular file in the project. A link may lead anywhere on the host."""
    try:
        file = (project / path).resolve()
        if not (file.is_relative_to(project.resolve()) and file.is_file()):
            return ""
        with file.open("rb") as opened:
            return decode_leniently(opened.read(_LARGEST_BYTES))
    except (OSError, RuntimeError):
        return ""
