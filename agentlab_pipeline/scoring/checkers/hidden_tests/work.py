"""A result, as changes to the task's starter."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from agentlab_pipeline.core.blobs import File, changed_from
from agentlab_pipeline.tasks.ignored import ignored_among
from agentlab_pipeline.tasks.patch import Patch
from agentlab_pipeline.tasks.trees import links_as_files
from agentlab_pipeline.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class Work:
    patch: Patch = field(default_factory=Patch)
    # New files that git ignores.
    ignored: Collection[str] = ()
    # Files that came with the brief, such as provided tests, and are unchanged.
    given: Collection[str] = ()
    # By path: why the snapshot lacks it.
    left_out: Mapping[str, str] = field(default_factory=dict)


def work_of(
    result: Mapping[str, File], taken: Snapshot, starter: Mapping[str, File], start: Mapping[str, File] | None = None
) -> Work:
    """`start` has the files that the agent began with, which need not be the whole starter."""
    files, began = {**result, **links_as_files(taken.links)}, starter if start is None else start
    written = dict(sorted(changed_from(starter, files).items(), key=lambda item: item[0]))
    never_given = {path for path in starter.keys() - began.keys() if not starter[path].link}
    gone = set(taken.deleted) | {path for path in never_given if not taken.leaves_out(path)}
    new = [path for path, file in written.items() if path not in starter and not file.link]
    return Work(
        Patch(written, sorted(path for path in gone if path in starter and path not in files)),
        ignored=ignored_among(new, result),
        given={path for path, file in written.items() if file == began.get(path)},
        left_out=taken.left_out,
    )
