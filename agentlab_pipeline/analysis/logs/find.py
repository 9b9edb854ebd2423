"""Reads the trials of every job and log under some paths."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentlab_pipeline.analysis.logs.harbor import RESULT_FILE, harbor_trial, is_trial
from agentlab_pipeline.analysis.logs.inspect_ai import UNREADABLE, caveats_of, inspect_trials, is_log, read_eval
from agentlab_pipeline.analysis.logs.logged import Logged, read_json
from agentlab_pipeline.analysis.table_file.sheet import MAX_ROWS
from agentlab_pipeline.analysis.wording import listed
from agentlab_pipeline.core.errors import BadInputError

# Deep enough for a folder of folders of jobs.
_DEEPEST = 5
_MOST_ENTRIES = 2_000_000
_SUFFIXES = (".eval", ".json")
_DAMAGED = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError, *UNREADABLE)


@dataclass
class Logs:
    trials: dict[str, Logged] = field(default_factory=dict)
    tools: set[str] = field(default_factory=set)
    # By what is amiss, the files.
    caveats: dict[str, list[str]] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        return [f"{listed(names)}: {what}." for what, names in self.caveats.items()]


def are_logs(paths: Sequence[Path]) -> bool:
    return any(path.is_dir() or path.suffix.lower() in _SUFFIXES for path in paths)


def read_logs(paths: Sequence[Path]) -> Logs:
    logs = Logs()
    for path in paths:
        if not path.exists():
            raise BadInputError(f"{path}: no such file")
        # A job's own result.json has no trials.
        is_job = path.name == RESULT_FILE and next(path.parent.glob(f"*/{RESULT_FILE}"), None)
        folder = path.parent if is_job else path
        found = [_add(logs, file, folder) for file in (_files_under(folder) if folder.is_dir() else [path])]
        if not any(found):
            raise BadInputError(" ".join([f"{path} holds no Harbor trial and no Inspect log.", *logs.notes]))
    return logs


def _files_under(root: Path) -> Iterator[Path]:
    entries = 0
    for parent, folders, names in os.walk(root):
        if (entries := entries + len(folders) + len(names)) > _MOST_ENTRIES:
            raise BadInputError(f"{root} has over {_MOST_ENTRIES:,} entries. Name the jobs or logs in it.")
        here = Path(parent)
        # What lies in a trial's folder may be an agent's own writing.
        is_a_trial = "trial.log" in names or not {"agent", "verifier"}.isdisjoint(folders)
        if is_a_trial and not {RESULT_FILE, "config.json", "trial.log"}.isdisjoint(names):
            folders[:], names = [], [name for name in names if name == RESULT_FILE]
        deeper = len(here.relative_to(root).parts) < _DEEPEST
        folders[:] = sorted(name for name in folders if deeper and not name.startswith("."))
        yield from (here / name for name in sorted(names) if name.lower().endswith(_SUFFIXES) and name[0] != ".")


def _add(logs: Logs, file: Path, root: Path) -> bool:
    name = str(file.relative_to(root.parent))
    try:
        document = read_eval(file) if file.suffix.lower() == ".eval" else read_json(file)
        if is_trial(document):
            tool, trials, caveats = "Harbor", [harbor_trial(document)], []
        elif is_log(document):
            tool, trials, caveats = "Inspect", list(inspect_trials(document)), list(caveats_of(document))
        else:
            return False
    except _DAMAGED as error:
        if file == root:
            raise BadInputError(f"{file} is not a Harbor trial or an Inspect log that can be read: {error}") from None
        logs.caveats.setdefault("cannot be read", []).append(name)
        return False
    logs.tools.add(tool)
    for caveat in caveats:
        logs.caveats.setdefault(caveat, []).append(name)
    for trial in trials:
        if trial.key not in logs.trials or trial.written >= logs.trials[trial.key].written:
            logs.trials[trial.key] = trial
    if len(logs.trials) > MAX_ROWS:
        raise BadInputError(f"Too many trials: the limit is {MAX_ROWS:,}.")
    return True
