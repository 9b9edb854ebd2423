"""The files that `agentlab init` writes: a grid, and a task that is an example or is made from a commit."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from jinja2 import StrictUndefined, Template

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import MistakeError, quoted
from agentlab_pipeline.tasks.fix import hash_of, read_fix
from agentlab_pipeline.tasks.project.syntax import family_of
from agentlab_pipeline.tasks.task import NAME_PATTERN
from agentlab_pipeline.tasks.trees import git, read_file, read_folder, write_tree

GRID_FILE = "grid.yaml"
_TEMPLATE = Path(__file__).parent / "template"
_COMMANDS: dict[str | None, str] = {
    "python": 'python3 -m pytest --continue-on-collection-errors --junitxml="$JUNIT_XML"',
    "go": 'go test -json -vet=off ./... > "$JUNIT_XML"',
}
# By a word in package.json.
_NODE_RUNNERS = {
    b"vitest": 'npx vitest run --reporter=junit --outputFile="$JUNIT_XML"',
    b"mocha": 'npx mocha --reporter xunit --reporter-option output="$JUNIT_XML"',
    b"node --test": 'node --test --test-reporter=junit --test-reporter-destination="$JUNIT_XML"',
    b"jest": 'JEST_JUNIT_OUTPUT_FILE="$JUNIT_XML" JEST_JUNIT_CLASSNAME={filepath} npx jest --reporters=jest-junit',
}


def example_task(name: str) -> dict[str, File]:
    return _filled(read_folder(_TEMPLATE / "example"), name=name)


def task_from_fix(name: str, folder: Path, repository: Path, revision: str) -> dict[str, File]:
    """The commit's tests and runner settings become the hidden ones, and its other changes the reference."""
    commit = hash_of(repository, revision)
    parent = _parent_of(repository, commit)
    fix = read_fix(repository, parent, commit)
    if not fix.reference:
        raise BadInputError(f"The commit {commit[:12]} changes nothing but tests and their settings, so it has no fix.")
    changed = [path for patch in (fix.hidden, fix.reference) for path in (*patch.written, *patch.deleted)]
    settings = _filled(
        read_folder(_TEMPLATE / "from_fix"),
        name=name,
        fix=commit,
        parent=parent,
        repository=os.path.relpath(repository.resolve(), (folder / name).resolve()),
        command=_likely_command(changed, fix.after),
        deletes=fix.deletes,
    )
    return settings | fix.files


def write_start(folder: Path, name: str, task: dict[str, File]) -> bool:
    """Overwrites nothing. Returns whether it wrote a grid, which a folder with one already does not get."""
    if not re.fullmatch(NAME_PATTERN, name) or len(name) > 100:
        raise BadInputError(f"{quoted(name)} cannot name a task. Use up to 100 letters, digits and hyphens.")
    if os.path.lexists(folder / name):
        raise BadInputError(f"{folder / name} exists already. Choose another name with --name.")
    files = {f"{name}/{path}": file for path, file in task.items()}
    if needs_grid := not os.path.lexists(folder / GRID_FILE):
        files |= _filled({f"{GRID_FILE}.jinja": read_file(_TEMPLATE / f"{GRID_FILE}.jinja")}, name=name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_tree(files, folder)
    except OSError as error:
        raise BadInputError(f"Cannot write {error.filename}: {error.strerror}.") from None
    return needs_grid


def _parent_of(repository: Path, commit: str) -> str:
    parents = git(repository, "rev-parse", f"{commit}^@").decode().split()
    if not parents:
        raise MistakeError(f"{commit[:12]} is the first commit of {repository}. If the clone is shallow, deepen it.")
    return parents[0]


def _likely_command(changed: list[str], files: Mapping[str, File]) -> str:
    """By the language of the first changed file that has one, and then by package.json."""
    family = next(filter(None, map(family_of, changed)), None)
    if family in _COMMANDS:
        return _COMMANDS[family]
    manifest = files.get("package.json", File(b"")).content
    script = re.search(rb'"test"\s*:\s*".*"', manifest)
    places = (script[0] if script else b"", manifest)
    return next((command for text in places for word, command in _NODE_RUNNERS.items() if word in text), "")


def _filled(files: dict[str, File], **values: object) -> dict[str, File]:
    def fill(file: File) -> File:
        template = Template(file.content.decode(), undefined=StrictUndefined, keep_trailing_newline=True)
        return File(template.render(values).encode())

    return {
        path.removesuffix(".jinja"): fill(file) if path.endswith(".jinja") else file for path, file in files.items()
    }
