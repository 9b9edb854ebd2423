"""Which changes could be tasks, by what can be seen without running anything."""

import re
from collections.abc import Iterable

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.mining.history import Change, History
from agentlab_pipeline.mining.prompt.messages import title_of
from agentlab_pipeline.mining.prompt.source import code_tokens
from agentlab_pipeline.mining.reasons import Reason, RejectedError
from agentlab_pipeline.mining.settings import MineSettings
from agentlab_pipeline.tasks.fix import Fix, listing_new_tests, read_fix
from agentlab_pipeline.tasks.project.roles import could_be_test_code, is_any_setting, is_code

# Of any kind. It only spares reading a tree: documents and data do not make a change sweeping before that.
_MOST_FILES = 200
_VERSION = r"v?\d+\.\d+[\w.+-]*"
_RELEASE = re.compile(
    rf"(?i)\w+\(release\)|(?:\w+(?:\(.*\))?: )?(?:(?:prepare|cut|tag|publish|start) (?:for |the )?)?"
    rf"(?:(?:release|version|bump(?: the)?(?: version)?(?: to)?):? )*"
    rf"(?:{_VERSION}(?: release)?|release)\W*(?:\(#\d+\))?$"
)
_REVERT = re.compile(r"(?i)revert(?:\(.*\))?!?:|revert (?:[\"'#]|commit\b|[0-9a-f]{7,}\b)|.*/revert-\d")
_NOT_PRODUCT = re.compile(
    r"(?:(?:docs?|examples?|benchmarks?|bench(?:es)?|fuzz|playground|scripts|\.\w+)/.*|\.[^/]*|.*\.config\.\w+)"
)


def product_code(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if is_code(path) and not (_NOT_PRODUCT.fullmatch(path) or is_any_setting(path))]


def select(change: Change, history: History, settings: MineSettings) -> Fix:
    """Raises `RejectedError` unless it is worth running the tests."""
    if not change.commit.parents:
        raise RejectedError(Reason.FIRST_COMMIT, "It is the first commit, or the clone is shallow.")
    try:
        if not any(map(could_be_test_code, change.lines)):
            raise RejectedError(Reason.NO_TESTS)
        if not product_code(change.lines):
            raise RejectedError(Reason.NO_CODE)
        if len(change.lines) > _MOST_FILES:
            raise RejectedError(Reason.SWEEPING, f"It changes {len(change.lines):,} files.")
        fix = read_fix(change.repository, change.parent, change.hash)
    except MistakeError as mistake:
        raise RejectedError(Reason.UNREADABLE, str(mistake)) from None
    if all(map(is_any_setting, fix.hidden.written)):
        raise RejectedError(Reason.NO_TESTS)
    if not (code := changed_code(fix)):
        raise RejectedError(Reason.NO_CODE)
    _refuse_by_words(change, history)
    if listings := listing_new_tests(fix.before, fix.after, fix.reference.written, fix.hidden.written):
        raise RejectedError(Reason.LISTS_ITS_TESTS, f"{listings[0]} is part of the fix, and names a new test.")
    meant = [path for path in code if _tokens(path, fix.before.get(path)) != _tokens(path, fix.after.get(path))]
    if not meant:
        raise RejectedError(Reason.FORMATTING)
    lines = sum(change.lines.get(path, 0) for path in meant)
    if len(meant) > settings.max_files or lines > settings.max_lines:
        raise RejectedError(Reason.SWEEPING, f"It changes {lines:,} lines in {len(meant)} source files.")
    return fix


def changed_code(fix: Fix) -> list[str]:
    return product_code([*fix.reference.written, *fix.reference.deleted])


def _refuse_by_words(change: Change, history: History) -> None:
    subjects = (change.commit.subject, title_of(change))
    if any(map(_REVERT.match, subjects)) or "\nThis reverts commit " in change.commit.message:
        raise RejectedError(Reason.REVERT)
    if history.is_reverted(change):
        raise RejectedError(Reason.REVERTED)
    if any(map(_RELEASE.match, subjects)):
        raise RejectedError(Reason.RELEASE)


def _tokens(path: str, file: File | None) -> list[str]:
    return code_tokens(path, file.content) if file else []
