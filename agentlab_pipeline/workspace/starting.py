"""Makes a checkout what work starts from: the task's set-up, the starter's links, and a git repository."""

from collections.abc import Callable, Mapping

from agentlab_pipeline.tasks.ignored import ignored_among
from agentlab_pipeline.tasks.trees import add_links, links_as_files
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.repository.write import GIT, write_repository
from agentlab_pipeline.workspace.snapshot import Capture, Snapshot


def set_up(
    checkout: Checkout, links: Mapping[str, str], run_setup: Callable[[], None] | None, *, git_init: bool
) -> None:
    """The repository comes first, since a set-up may call git."""
    if git_init:
        write_repository(checkout, {**checkout.files, **links_as_files(links)})
    if run_setup:
        run_setup()
    add_links(links, checkout.folder)


def set_up_for_agent(
    checkout: Checkout, links: Mapping[str, str], run_setup: Callable[[], None] | None, *, git_init: bool
) -> Capture:
    """Returns what the folder then holds. That is the repository's commit, whatever the set-up did to either."""
    if not (run_setup or links):
        set_up(checkout, links, None, git_init=git_init)
        return Capture(dict(checkout.files))
    set_up(checkout, links, run_setup, git_init=git_init and run_setup is not None)
    found = checkout.capture(checkout.files, links)
    if git_init:
        files = found.files | links_as_files(found.snapshot.links)
        # The starter's files are committed even where git would ignore them, as they were in its own repository.
        for path in ignored_among(files.keys() - checkout.files.keys() - links.keys(), found.files):
            del files[path]
        write_repository(checkout, files, found.left_out.keys() - {GIT, "."})
    return found


def without_repository(taken: Snapshot) -> Snapshot:
    """The `.git` that came with the workspace is no loss to report."""
    return taken.model_copy(update={"left_out": {path: why for path, why in taken.left_out.items() if path != GIT}})
