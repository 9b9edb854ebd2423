"""Searches an image for a task's answer: its source, what was built from it, and then the text of the fix."""

from collections.abc import Callable, Iterator

from agentlab_pipeline.environments.leaks.folder import Folder
from agentlab_pipeline.environments.leaks.image.builds import builds_in
from agentlab_pipeline.environments.leaks.image.contents import Contents, contents_of
from agentlab_pipeline.environments.leaks.image.sources import Sources
from agentlab_pipeline.environments.leaks.leak import Leak
from agentlab_pipeline.environments.leaks.search import TOOL_CACHE, Search, outermost
from agentlab_pipeline.images.image import Image

# How many words on each side of an edit go into the question to the index.
_AROUND = 30


def leaks_in_image(image: Image, search: Search, is_shown: Callable[[str], bool]) -> list[Leak]:
    contents = contents_of(image)
    sources = Sources(contents, search.answer, is_shown)
    leaks = [leak for leak in outermost(sources.find()) if not is_shown(leak.path)]
    left = contents.folder.without([leak.path for leak in leaks])
    others = search.thoroughly(left, set(_worth_reading(contents, left, search)))
    # A folder at the top is no Python package, whatever its name. An editable install leads to the workspace.
    leaks += [one for one in others if ("/" in one.path or one.stand_in != "python") and "__editable__" not in one.path]
    leaks += builds_in(contents, left, search.answer, [mirror.there for mirror in sources.checkouts])
    return outermost(leak for leak in leaks if not is_shown(leak.path))


def _worth_reading(contents: Contents, left: Folder, search: Search) -> Iterator[str]:
    for change in search.traces.changes:
        near = (change.words[max(0, edit.start - _AROUND) : edit.end + _AROUND] for edit in change.edits)
        yield from contents.likely_to_hold(b" ".join(map(b"".join, near)))
    kinds = {package.release.ecosystem for package in search.project.packages}
    for package in search.project.packages:
        # An archive is known by the manifest in it.
        archives = contents.likely_to_hold(package.release.name.encode())
        yield from (path for path in archives if path.endswith((".whl", "gz", ".zip")) or "/_cacache/" in path)
    for path in left.files if kinds else ():
        if TOOL_CACHE.search(path) or ("go" in kinds and "." not in path.rpartition("/")[2]):
            yield from [path] * (path not in contents.of_the_system)
