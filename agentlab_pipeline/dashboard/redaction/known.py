"""The secrets whose values this machine knows, whatever they look like."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from agentlab_pipeline.agents.providers.keys import header_variables, key_variable
from agentlab_pipeline.core.blobs import File, get_tree
from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.credentials import is_credential, is_literal, may_be_credential, passwords_in_addresses
from agentlab_pipeline.core.environment import find_setting
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.core.secret_files import secrets_in_file
from agentlab_pipeline.environments.leaks.folder import Folder
from agentlab_pipeline.environments.visible import secret_files_in
from agentlab_pipeline.store.blobs import FolderBlobs
from agentlab_pipeline.tasks.given_files import is_secret
from agentlab_pipeline.tasks.material import read_starter
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.tasks.trees import read_file

# A task may have moved, and a blob may be lost, since its trials ran.
_GONE = (AgentLabError, OSError, ValueError, LookupError)


def known_secrets(cells: Iterable[Cell], blobs: FolderBlobs) -> set[str]:
    cells = list(cells)
    found = set(_of_the_operator())
    for variable in {name for cell in cells for name in (key_variable(cell.model), *header_variables(cell.model))}:
        # The key itself may have been typed in place of its variable's name.
        if variable and is_literal(key := find_setting(variable) or ("" if variable.isidentifier() else variable)):
            found.add(key)
    for cell in cells:
        found.update(passwords_in_addresses(cell.model.base_url or ""))
        for server in cell.brief.mcp_servers.values():
            found.update(value for name, value in server.env.items() if may_be_credential(name, value))
    # What the agents got: the files of `include_secrets`, and any in cells from before files were withheld.
    for tree in {cell.brief.files for cell in cells}:
        with suppress(*_GONE):
            found.update(_in_files(get_tree(blobs, tree)))
    for source in {cell.task_source for cell in cells}:
        with suppress(*_GONE):
            found.update(_in_files(read_starter(load_task(source)).withheld))
        with suppress(*_GONE):
            if root := load_task(source).environment_folder:
                folder = Folder(root)
                found.update(_in_files({path: File(folder.read(path)) for path in secret_files_in(folder)}))
    return found


def _of_the_operator() -> Iterator[str]:
    for name, value in os.environ.items():
        if is_credential(name, value.strip()) and not (value.startswith("/") and os.path.exists(value)):  # noqa: PTH110
            yield value.strip()
        yield from passwords_in_addresses(value)
    with suppress(MistakeError):
        yield from secrets_in_file(read_file(Path(".env")).content)


def _in_files(files: Mapping[str, File]) -> Iterator[str]:
    for path, file in files.items():
        if is_secret(path, file):
            yield from secrets_in_file(file.content)
