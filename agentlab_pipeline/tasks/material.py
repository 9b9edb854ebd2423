"""All that a task can give an agent. Hidden checks and the reference solution are never read here."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from agentlab_pipeline.core.blobs import File, bytes_in
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.core.recent import Recent
from agentlab_pipeline.core.text import decode
from agentlab_pipeline.tasks.expected import EXPECTED_FILE
from agentlab_pipeline.tasks.given_files import Given, given_from_commit, given_from_folder
from agentlab_pipeline.tasks.task import TASK_FILE, Task, read_task_file
from agentlab_pipeline.tasks.trees import read_file
from agentlab_pipeline.tasks.wording import LANGUAGES, MAX_CHARACTERS

STYLES = ("simple", "detailed")
ADDRESS = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")


@dataclass(frozen=True)
class Material:
    task: Task
    # By style and language. A task need not have them all.
    prompts: dict[tuple[str, str], str]
    # By language.
    context: dict[str, str]
    # By the value of `tests_provided`.
    tests: dict[str, dict[str, File]]
    starter: dict[str, File]
    # The starter's, by path.
    links: dict[str, str]


def load_material(task: Task, *, with_starter: bool = True) -> Material:
    if task.harbor:
        given = read_starter(task) if with_starter else Given()
        return Material(task, {("simple", "en"): task.prompt or ""}, {}, {}, given.files, given.links)
    file = read_task_file(task.folder)
    with file.at("starter", "git"):
        starter = read_starter(task) if with_starter else Given()
    with file.at("prompt"):
        prompts = _prompts(task)
    with file.at():
        texts = {language: _text(task.folder / "context" / f"{language}.md") for language in LANGUAGES}
        context = {key: text for key, text in texts.items() if text}
        return Material(task, prompts, context, _tests(task), starter.files, starter.links)


def _text(path: Path) -> str:
    if not path.exists():
        return ""
    # A wrong guess at the encoding would garble the prompt in silence.
    if (decoded := decode(read_file(path).content, "utf-8")) is None:
        raise MistakeError(f"{path} is not UTF-8 text")
    text = decoded.text.replace("\r\n", "\n").strip()
    if len(text) > MAX_CHARACTERS:
        raise MistakeError(f"{path} is longer than {MAX_CHARACTERS:,} characters")
    return text


def _prompts(task: Task) -> dict[tuple[str, str], str]:
    prompts = {
        (style, language): text
        for style in STYLES
        for language in LANGUAGES
        if (text := _text(task.folder / "prompts" / f"{style}.{language}.md"))
    }
    if task.prompt:
        if ("simple", "en") in prompts:
            raise MistakeError("the prompt is given twice: here and in prompts/simple.en.md")
        prompts = {("simple", "en"): task.prompt} | prompts
    if not prompts:
        raise MistakeError("the task has no prompt: give `prompt` here, or write prompts/simple.en.md")
    return prompts


def _tests(task: Task) -> dict[str, dict[str, File]]:
    """`many` holds the tests of `a_few`, and its own as well."""
    tests: dict[str, dict[str, File]] = {}
    for amount in ("a_few", "many"):
        if (folder := task.folder / "provided_tests" / amount).is_dir():
            tests[amount] = tests.get("a_few", {}) | given_from_folder(folder, task.include_secrets).files
    return tests


_from_commits = Recent[Given](lambda given: bytes_in(given.files))


def read_starter(task: Task) -> Given:
    """Callers share the answer, and must not change it."""
    source = starter_source(task)
    if source is None:
        return Given()
    if task.starter and task.starter.commit and source.is_dir():
        key = (source, task.starter.commit, task.include_secrets, task.folder)
        return _from_commits.get(key, lambda: _read_starter(task, source))
    return _read_starter(task, source)


def _read_starter(task: Task, source: Path) -> Given:
    if task.starter and task.starter.commit:
        given = given_from_commit(source, task.starter.commit, task.include_secrets)
    else:
        given = given_from_folder(source, task.include_secrets)
    # Tasks that are kept inside their own repository must not hand over their hidden checks, or one another's.
    folders = {path.removesuffix(TASK_FILE) for path in given.files if path.endswith(f"/{TASK_FILE}")}
    tasks = [folder for folder in folders if folder + EXPECTED_FILE in given.files]
    if task.folder.is_relative_to(source):
        tasks.append(f"{task.folder.relative_to(source).as_posix()}/")
    if not tasks:
        return given
    return replace(
        given,
        files={path: file for path, file in given.files.items() if not path.startswith(tuple(tasks))},
        links={path: target for path, target in given.links.items() if not path.startswith(tuple(tasks))},
    )


def starter_source(task: Task) -> Path | None:
    """The folder or the repository."""
    if task.starter is None and task.harbor:
        return None
    if task.starter is None:
        return task.folder / "starter" if (task.folder / "starter").is_dir() else None
    if task.starter.git and ADDRESS.match(task.starter.git):
        raise MistakeError("`git` is a repository on this machine: clone it, and give the clone's path")
    source = (task.folder / Path(task.starter.git or task.starter.folder or "").expanduser()).resolve()
    if task.folder == source or source.is_relative_to(task.hidden) or source.is_relative_to(task.reference):
        raise MistakeError("the starter cannot be the task's own folder, which holds the answers")
    return source
