"""Every file of the site, by path. The server looks one up, and publishing writes them all."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial

from agentlab_pipeline.core.table import Row
from agentlab_pipeline.dashboard.navigation import Links, Navigation
from agentlab_pipeline.dashboard.page import Page, Scope, View
from agentlab_pipeline.dashboard.pages.search import SEARCH
from agentlab_pipeline.dashboard.paths import folder_of, page_name, trial_folder, trial_in, trial_name
from agentlab_pipeline.dashboard.rendering import STATIC, render
from agentlab_pipeline.dashboard.source import Source, Study
from agentlab_pipeline.dashboard.trial.game import player_page
from agentlab_pipeline.dashboard.trial.page import TrialPage

Files = dict[str, Callable[[], object]]


def encode(content: object) -> bytes:
    if not isinstance(content, str | bytes):
        content = json.dumps(content, separators=(",", ":"), allow_nan=False, default=str)
    # Agents can write lone surrogates.
    return content if isinstance(content, bytes) else content.encode(errors="replace")


class Site:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._navigation = Navigation(source)
        self._assets = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.is_file()}

    def get(self, path: str) -> bytes | None:
        if found := trial_in(path):
            key, name = found
            files = self._trial_files(self.source.trials[key]) if key in self.source.trials else {}
        elif path.startswith("static/"):
            name, files = path, self._static_files()
        else:
            name = path.rpartition("/")[2]
            place = self._folders.get(path.removesuffix(name))
            files = self._files_of(*place) if place else {}
        return encode(files[name]()) if name in files else None

    def all(self) -> Iterator[tuple[str, bytes]]:
        for path, make in self._static_files().items():
            yield path, encode(make())
        for folder, place in self._folders.items():
            for name, make in self._files_of(*place).items():
                yield folder + name, encode(make())
        for key, row in self.source.trials.items():
            for name, make in self._trial_files(row).items():
                yield trial_folder(*key) + name, encode(make())

    def _static_files(self) -> Files:
        files: Files = {f"static/{name}": path.read_bytes for name, path in self._assets.items()}
        return files | {"static/player.html": player_page}

    @cached_property
    def _folders(self) -> dict[str, tuple[Scope, Study | None]]:
        """The lab's folder and a grid's go with their first study."""
        folders: dict[str, tuple[Scope, Study | None]] = {"": ("lab", next(iter(self.source.studies), None))}
        for study in self.source.studies:
            folders.setdefault(folder_of("grid", study), ("grid", study))
            folders[folder_of("study", study)] = ("study", study)
        return folders

    def _files_of(self, scope: Scope, study: Study | None) -> Files:
        navigation, view, folder = self._navigation, View(self.source, study), folder_of(scope, study)
        files: Files = {}
        if scope == "lab":
            files["index.html"] = partial(self._page, navigation.opening(study), view, "")
        if scope == "grid":
            files["tasks.json"] = lambda: [other.task for other in self.source.studies_of(view.grid)]
        for page in navigation.pages(study):
            if page.scope == scope:
                files |= {name: partial(make, view) for name, make in page.files.items()}
            if scope in (page.scope, navigation.folder_scope(page)):
                for variant in (None, *navigation.variants(page, study)):
                    files[page_name(page, variant)] = partial(
                        self._page, page, View(self.source, study, variant), folder
                    )
        return files

    def _trial_files(self, row: Row) -> Files:
        """A trial that grids share has a page in each, since each has its own names for the settings."""
        trial = TrialPage(self.source, row)
        folder = trial_folder(row["cell_id"], row["epoch"], row["repeat"])

        def page(study: Study | None) -> str:
            labels = self.source.labels[study.grid][row["cell_id"]] if trial.studies and study else {}
            variables = {"trial": trial, "row": row, "labels": labels, "synthetic": row["synthetic"]}
            return self._framed("trial", None, View(self.source, study), folder, variables)

        files: Files = {trial_name(None): partial(page, next(iter([*trial.studies, *self.source.studies[:1]]), None))}
        if len(trial.studies) > 1:
            files |= {trial_name(study.grid): partial(page, study) for study in trial.studies}
        return files | trial.attachments()

    def _page(self, page: Page, view: View, folder: str) -> str:
        if view.focus is None and page.scope != "lab":
            return self._framed("empty", page, view, folder, {"synthetic": False})
        shown = {"lab": [], "study": [view.focus], "grid": view.focus and self.source.studies_of(view.grid)}[page.scope]
        synthetic = [study.synthetic for study in shown or () if study]
        marks = {"synthetic": any(synthetic), "partly": not all(synthetic)}
        marks["surveyed"] = page.scope != "lab" and page is not SEARCH and view.searched
        return self._framed(page.name, page, view, folder, {**marks, **page.context(view)})

    def _framed(self, name: str, page: Page | None, view: View, folder: str, variables: Mapping[str, object]) -> str:
        links = Links(self._navigation, page, view, folder)
        frame = {
            "root": links.root,
            "page": page,
            "pages": self._navigation.pages(view.focus),
            "study": view.focus,
            "served": self.source.served,
            "revision": self.source.revision if self.source.served else None,
            "site_links": links,
            "page_url": links.page,
            "grid_url": links.grid,
            "trial_url": links.trial,
            # The way to the page's own files and variants, which the front page does not lie beside.
            "folder": links.folder(page.scope) if page else "",
            "stylesheet": f"css/{name}.css" if f"css/{name}.css" in self._assets else None,
            "script": f"js/{name}.js" if f"js/{name}.js" in self._assets else None,
            "partly": False,
            "surveyed": False,
        }
        return render(f"{name}.html", {**frame, **variables})
