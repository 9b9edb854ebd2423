"""Which tasks get npm and its offline cache. The others never install or mount them."""

import re
from collections.abc import Mapping

from agentlab_pipeline.core.blobs import File, once_per_file
from agentlab_pipeline.environments.leaks.answer import Answer
from agentlab_pipeline.tasks.task import Task

_WEB_FILE = re.compile(r"\.([cm]?[jt]sx?|html?|vue|svelte)$", re.IGNORECASE)
_NPM = re.compile(rb"np[mx]\b(?<!\w...)")
# Not looked for in files, where `node` is an everyday name.
_NODE = re.compile(r"\b(np[mx]|node(js)?|javascript|typescript)\b", re.IGNORECASE)


def needs_npm(task: Task, answer: Answer) -> bool:
    """False only where there is a reference, it and the hidden tests are in another language, and nothing names npm."""
    solution = answer.changed | answer.hidden
    any_language = task.from_scratch and task.checks is not None and task.checks.black_box
    if task.kit or any_language or not answer.changed or any(map(_WEB_FILE.search, solution)):
        return True
    return names_npm(answer.starter | solution, task.setup or "", task.checks.command if task.checks else "")


def names_npm(files: Mapping[str, File], *texts: str) -> bool:
    """Whether the prompts or commands in `texts` speak of Node, or a file is a package.json or names npm or npx."""
    return any(map(_NODE.search, texts)) or any(map(_is_about_npm, files, files.values()))


@once_per_file
def _is_about_npm(path: str, file: File) -> bool:
    return f"/{path}".endswith("/package.json") or bool(_NPM.search(file.content))
