"""The words that give a project's guidance to an agent that would not find it by itself."""

from collections.abc import Mapping, Sequence

from agentlab_pipeline.workspace.guidance import SKILL_FILE, Skill

_SKILLS = f"The project has these skills. Where one fits the task, read its {SKILL_FILE} and follow it."


def quote_instructions(instructions: Mapping[str, str]) -> list[str]:
    return [f"The project's {name} says:\n\n{text}" for name, text in instructions.items()]


def index_skills(skills: Sequence[Skill], folder: str) -> list[str]:
    """One paragraph, or none. A skill's body stays out of the history until the agent reads it."""
    top = folder.rstrip("/")
    lines = [f"- {s.name} ({top}/{s.folder}/{SKILL_FILE}): {s.description}".removesuffix(": ") for s in skills]
    return ["\n".join([_SKILLS, *lines])] if skills else []
