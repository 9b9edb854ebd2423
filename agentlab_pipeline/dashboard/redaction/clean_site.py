"""A site's files without their secrets. One that is found anywhere is taken out everywhere."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from agentlab_pipeline.dashboard.paths import trial_in
from agentlab_pipeline.dashboard.redaction.documents import GAME, PATCH, PICTURES, blank_picture, redacted, secrets_in
from agentlab_pipeline.dashboard.redaction.known import known_secrets
from agentlab_pipeline.dashboard.redaction.redactor import Redactor
from agentlab_pipeline.dashboard.site import Site
from agentlab_pipeline.store.blobs import FolderBlobs
from agentlab_pipeline.store.trials import Trials
from agentlab_pipeline.workspace.scratch import scratch_folder

_OUR_OWN = "static/"


class CleanSite:
    def __init__(self, site: Site) -> None:
        self._site = site
        # Once `all` has ended: the files from which something was taken.
        self.redacted: list[str] = []

    def all(self) -> Iterator[tuple[str, bytes]]:
        # The files wait in a private folder, so that no secret ever lies near the published one.
        with scratch_folder() as waiting:
            secrets = self._known()
            files: dict[str, Path] = {}
            for number, (name, content) in enumerate(self._site.all()):
                if name.startswith(_OUR_OWN):
                    yield name, content
                else:
                    secrets |= secrets_in(name, content)
                    files[name] = waiting / str(number)
                    files[name].write_bytes(content)
            yield from self._cleaned(files, Redactor(secrets - {cell_id for cell_id, _, _ in self._site.source.trials}))

    def _cleaned(self, files: dict[str, Path], redactor: Redactor) -> Iterator[tuple[str, bytes]]:
        """A picture cannot be searched. It shows a trial's code at work, so it goes where that code has a secret."""
        tainted = set()
        for name in sorted(files, key=_is_picture):
            content, (trial, inner) = files[name].read_bytes(), trial_in(name) or (None, name)
            if _is_picture(name):
                clean = blank_picture(name) if trial in tainted else content
            else:
                clean = redacted(name, content, redactor)
            if clean != content:
                self.redacted.append(name)
                tainted |= {trial} if inner in (GAME, PATCH) else set()
            yield name, clean

    def _known(self) -> set[str]:
        home = self._site.source.home
        trials = Trials(home, on_change=lambda cell_id: None)
        cells = (trials.find_cell(cell_id) for cell_id in trials.cell_ids())
        return known_secrets(filter(None, cells), FolderBlobs(home.blobs))


def _is_picture(name: str) -> bool:
    return PurePosixPath(name).suffix in PICTURES
