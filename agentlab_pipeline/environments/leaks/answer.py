"""What must stay unseen: the reference's changes to the starter, and the hidden tests."""

from dataclasses import dataclass
from pathlib import Path

from agentlab_pipeline.core.blobs import File, bytes_in, canonical_json, digest_of
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.core.recent import Recent
from agentlab_pipeline.tasks.material import read_starter
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.tasks.trees import read_optional_folder, tree_digest

# With the size of the starter, which is the key.
_digests = Recent[tuple[str, int]](lambda known: known[1])


@dataclass(frozen=True)
class Answer:
    starter: dict[str, File]
    # The reference's files that are new, or differ from the starter's.
    changed: dict[str, File]
    hidden: dict[str, File]

    def before(self, path: str) -> bytes:
        return self.starter[path].content if path in self.starter else b""

    def digest(self) -> str:
        starter = _digests.get(self.starter, lambda: (tree_digest(self.starter), bytes_in(self.starter)))[0]
        return digest_of(canonical_json([starter, tree_digest(self.changed), tree_digest(self.hidden)]))


def read_answer(task: Task) -> Answer:
    try:
        starter = read_starter(task).files
        return Answer(starter, _differing(task.reference, starter), _differing(task.hidden, starter))
    except MistakeError as mistake:
        raise BadInputError(str(mistake)) from None


def _differing(folder: Path, starter: dict[str, File]) -> dict[str, File]:
    files = read_optional_folder(folder, links=True)
    return {path: file for path, file in files.items() if path not in starter or starter[path].content != file.content}
