"""Picks the files that are a submission's own work."""

from dataclasses import dataclass
from functools import cache

from agentlab_pipeline.core.recent import Recent
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.scoring.source import origin
from agentlab_pipeline.scoring.source.code import (
    JAVASCRIPT,
    TYPESCRIPT,
    Code,
    SourceFile,
    sources_in,
    without_installed,
)

# The most code that a scorer reads: some 50,000 lines.
MOST_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Sources:
    # What the agent wrote or changed.
    own: list[SourceFile]
    # What it was given and left as it was.
    provided: list[SourceFile]
    # The earlier text of the files that it changed, moved or deleted.
    replaced: list[SourceFile]
    # Why each other file does not count.
    left_out: dict[str, str]

    @property
    def code(self) -> list[Code]:
        return [code for source in self.own for code in source.code]


_picked = Recent[Sources](lambda found: sum(len(source.text) for source in (*found.own, *found.provided)))


def pick_sources(submission: Submission) -> Sources:
    """The scorers of one submission share the answer."""
    key = (submission.result, submission.start, submission.transcript)
    return _picked.get(key, lambda: _pick_sources(submission))


def _pick_sources(submission: Submission) -> Sources:
    files, before = sources_in(submission.result), sources_in(submission.start or {})
    given = {source.text for source in before.values()}
    changed = [source for source in files.values() if source.text not in given]
    typed = origin.typed_lines(submission.transcript or ())
    built = _built(changed, list(files.values()))
    reasons = {source.path: "built" if source.path in built else _foreign(source, typed) for source in changed}
    kept = {source.text for source in files.values()}
    return Sources(
        own=[source for source in changed if not reasons[source.path]],
        provided=[source for source in files.values() if source.text in given],
        replaced=[source for source in before.values() if source.text not in kept and not origin.is_minified(source)],
        left_out={path: reason for path, reason in reasons.items() if reason},
    )


def changed_anything(submission: Submission) -> bool:
    """Whether any file differs from the baseline, be it code or not."""
    after, before = without_installed(submission.result), without_installed(submission.start or {})
    return after.keys() != before.keys() or any(after[name].content != before[name].content for name in after)


def within_limit(pieces: list[Code]) -> list[Code]:
    """All the pieces, less the largest as far as that is needed to fit `MOST_CHARACTERS`."""
    room = MOST_CHARACTERS
    sizes = [len(piece.text) for piece in pieces]
    fitting = [at for at in sorted(range(len(pieces)), key=sizes.__getitem__) if (room := room - sizes[at]) >= 0]
    return [pieces[at] for at in sorted(fitting)]


def _stem(source: SourceFile) -> str:
    return source.path.rpartition("/")[2].partition(".")[0]


def _built(candidates: list[SourceFile], everything: list[SourceFile]) -> set[str]:
    """Files in output folders whose words nearly all come from the sources."""
    typescript = cache(lambda: {_stem(source) for source in everything if source.suffix in TYPESCRIPT} | {"bundle"})

    def is_output(source: SourceFile) -> bool:
        return origin.in_output_folder(source) or (source.suffix in JAVASCRIPT and _stem(source) in typescript())

    suspects = [source for source in candidates if is_output(source)]
    if not suspects:
        return set()
    originals = [source for source in everything if not is_output(source) and not _foreign(source, set())]
    words = set().union(*map(origin.vocabulary, originals))
    return {source.path for source in suspects if origin.is_derived(source, words)}


def _foreign(source: SourceFile, typed: set[str]) -> str | None:
    if typed and origin.was_typed(source, typed):
        return None
    if origin.is_library(source):
        return "vendored"
    if origin.is_minified(source):
        return "minified"
    if origin.in_output_folder(source) and origin.has_tool_mark(source):
        return "built"
    return None
