"""A change's own words: its commit messages, and what it adds to the changelog and to public documentation."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from agentlab_pipeline.mining.history import Change
from agentlab_pipeline.mining.prompt.source import Edit
from agentlab_pipeline.tasks.fix import Fix

_MERGE = re.compile(r"Merge (?:pull request|branch|remote-tracking|commit|[0-9a-f]{7})|Merged in \S+ \(pull")
_CHANGELOG = re.compile(
    r"(?i)(?:.*/)?(?:(?:change(?:s|log)|history|news|release[-_]?notes)(?:\.(?:md|rst|txt))?"
    r"|(?:\.changeset|changelog(?:\.d)?|changes|newsfragments|news)/[^/]+)"
)
_MANUAL = re.compile(r"(?i)(?:readme|docs?/.*)\.(?:md|rst)")
# More is a release's notes or a new page, and not about this change alone.
_MOST_ADDED_LINES = 40
_HEADING = re.compile(
    r"(?im)^(?:#+ .*|\.\. .*|unreleased\W*|released .*|(?:version )?\W*v?\d+\.\d\S*(?: \W*(?:unreleased|[\d-]+)\W*)?"
    r"|\W.*\W: (?:patch|minor|major))$"
)
_TRAILER = re.compile(r"(?im)^[ \t]*(?:[\w-]+-(?:by|id|on|to)|cc|refs?|see also|pr-url):.*$|^\(cherry picked .*$")
_LINK = r"(?:https?://|www\.)[^\s<>)]*[^\s<>).,]"
_REFERENCE = (
    r"(?:(?<![\w&])(?:[\w.-]+(?:/[\w.-]+)?)?#\d+\b|\b(?:GH|gh)-\d+|\{(?:issue|pr|ghsa|commit)\}`[^`]*`|:(?:issue|pr|ghsa|commit):`[^`]*`"
    rf"|<?{_LINK}>?|\b(?=\w*\d)(?=\w*[a-f])[0-9a-f]{{7,40}}\b)"
)
_POINTS_AT = (
    r"(?i:(?:and )?(?:this )?(?:\w+ly |also )?(?:fix(?:e[sd]|ing)?|clos(?:e[sd]?|ing)|resolve[sd]?|address(?:es)?"
    r"|refs?|see(?: also)?|related(?: to)?|follows?[- ]up (?:to|of|on)"
    r"|(?:as )?(?:discussed |reported |mentioned |described |introduced )?(?:in|by|from|since|for))\b:?\s+)?"
    r"(?i:(?:issues?|prs?|pull requests?|commit|discussion)\s+)?"
)
_POINTER = rf"(?<!\w){_POINTS_AT}{_REFERENCE}(?:(?:[, ]|and )*{_REFERENCE})*"
# These can go and leave a whole sentence.
_ASIDE = re.compile(
    rf"(?m)[ \t]*[(\[]{_POINTER}[)\]]|[,;]?[ \t]*{_POINTER}(?=[.!;]?[ \t]*$|\. )|^[ \t]*{_POINTER} *[:,-] *"
)
# An address in quotes or in code is an example of input, unless it leads to a change or an issue.
_EXAMPLE = re.compile(r"(?s)(```.*?```|(?<![}:`])``?[^`\n]*://[^`\n]*``?|\"[^\"\s]*://[^\"\s]*\"|'[^'\s]*://[^'\s]*')")
_FORGE_LINK = r"https?://[^\s`'\"]*/(?:pulls?|issues|commits?|merge_requests|compare|blob)/[^\s`'\"]*"
# A pull request's template has a section for how it is done, and quotes its own advice.
_ABOUT_THE_CHANGE = re.compile(
    r"(?ims)^(?:[#*_ ]*(?:summary of (?:the )?changes|(?:proposed |the )?(?:changes(?: made)?|solution|fix)"
    r"|implementation|approach|how\b[^\n]{0,40}|test(?:s|ing| plan)?|checklist)"
    r"[*_:? ]*$.*?(?=^(?:#+ |\*\*)|\Z)|> [^\n]*)"
)
# About the work, and not about the software.
_HOUSEKEEPING = re.compile(
    r"(?i)\W*(?:(?:chore|style|ci|docs?|tests?|build|refactor|wip|fixup|squash)(?:\(.*\))?[:!]|merge |revert "
    r"|(?:\w+:? ){0,4}(?:ci|lint\w*|typos?|change ?log|changes\.\w+|readme|review\w*|feedback"
    r"|gofmt|mypy|pyright|pre-commit|tests?|testing|test ?cases?|coverage|comments?|docs?|documentation"
    r"|docstrings?|formatting|suggestions?|nits?|clean ?up|automated|typing|type hints?|rebase\w*)\b"
    r"|(?:update|fix|wip|refactor|simplify|format|style)\W*(?:\S+\.\w+)?$)"
)
_CONVENTIONAL = re.compile(r"(?i)(fix|feat|perf|refactor|chore|bug(?:fix)?|feature)(?:\(([^)]*)\))?!?: *(.*)")
_ROLE = re.compile(r"(?::[a-z:]+:|\{[a-z:]+\})`[~!.]*([^`<]*?)(?: *<[^`]*>)?`")


# A title of this kind hides whatever change in behaviour the tests see.
_NO_CHANGE_IN_BEHAVIOUR = re.compile(
    r"(?i)(?:chore|style|ci|docs?|tests?|build|refactor|perf)(?:\(.*\))?:"
    r"|(?:\S+: )?(?:back-?port|cherry-pick"
    r"|(?:add|fix|update|improve|remove|move)\w* (?:\w+ )?(?:tests?|typos?|docs?)\b)"
    r"|.*\b(?:lint(?:s|er|ers|ing)? (?:issue|error|warning|fix)|fix\w* lint|flac?k(?:y|iness)|refactor|clean ?up"
    r"|perf(?:ormance)?\b|optimi[sz]|allocations|simplif|(?:dead|unused|more) code)"
)


class Words(NamedTuple):
    """Paragraphs, by where they come from."""

    title: list[str]
    changelog: list[str]
    body: list[str]
    manual: list[str]


def title_of(change: Change) -> str:
    return _own_message(change).partition("\n")[0].strip()


def words_of(change: Change, fix: Fix) -> Words:
    title, _, body = _own_message(change).partition("\n")
    edits = [Edit(fix, path) for path in fix.reference.written]
    changelog = [entry for edit in edits if _CHANGELOG.fullmatch(edit.path) for entry in _changelog_entries(edit)]
    manuals = (edit for edit in edits if _MANUAL.fullmatch(edit.path) and not _CHANGELOG.fullmatch(edit.path))
    if _NO_CHANGE_IN_BEHAVIOUR.match(title):
        return Words([], changelog, [], [])
    messages = [body, *(commit.message for commit in change.merged if not _HOUSEKEEPING.match(commit.message))]
    return Words(
        list(_as_sentence(cleaned(title))),
        changelog,
        [paragraph for message in messages for paragraph in _body_paragraphs(message)],
        [paragraph for edit in manuals for paragraph in _new_paragraphs(edit)],
    )


def _body_paragraphs(message: str) -> Iterator[str]:
    message = _ABOUT_THE_CHANGE.sub("", message)
    # A squashed pull request lists its commits.
    for paragraph in split_paragraphs(re.sub(r"(?m)^\* (?=\w+(?:\(.*\))?!?: )", "\n", cleaned(message))):
        if not _HOUSEKEEPING.match(paragraph) and len(paragraph.split()) > 2:
            yield from [paragraph] if "\n" in paragraph else _as_sentence(paragraph)


def cleaned(text: str) -> str:
    """Without links, references to issues and commits, people's addresses, and Sphinx's markup."""
    text = re.sub(r"(?s)<!--.*?-->", "", _TRAILER.sub("", text))
    text = re.sub(r"(?m)^\s*(?:[-*] \[[ xX]\] .*|[-=~^_*]{3,}|\[[^\]]*\]: \S+)$", "", text)
    text = re.sub(r"!?\[([^\]]*)\]\((?:[^()\s]*)\)", r"\1", text)
    pieces = _EXAMPLE.split(re.sub(rf"[`'\"]*{_FORGE_LINK}[`'\"]*", "#0", text))
    text = "".join(piece if number % 2 else _without_references(piece) for number, piece in enumerate(pieces))
    text = re.sub(r"(?i)(?<![\w,] )\b(?:thanks|for more info\w*)\b[^.!]{0,120}(?:[.!]|$)", "", text)
    text = _ROLE.sub(r"`\1`", re.sub(r"(?<!`)``(?!`)", "`", text))
    text = re.sub(r"(?i)\(?\b(?:thanks(?: to)?,?|by) +(?:@[\w-]+[, ]*)+[!.)]*|<?[\w.+-]+@[\w-]+\.[\w.]+>", "", text)
    return re.sub(r"(?m)(?<=[.!?])[ \t]*[.,]+$|^[ \t]*[.,]+$|[ \t]*\(\W*\)(?<!\w\(\))(?=\.?$)|[ \t]+$", "", text).strip(
        "\n"
    )


def _without_references(text: str) -> str:
    text = _ASIDE.sub("", _ASIDE.sub("", text))
    text = re.sub(rf"[ \t]*\([^()\n]{{0,20}}{_REFERENCE}[^()\n]{{0,20}}\)", "", text)
    return re.sub(rf"(?i:(?:issue|pr|commit) )?{_REFERENCE}", "another change", text)


def split_paragraphs(text: str) -> Iterator[str]:
    """Prose and list items come on one line each. Code keeps its lines, in a fence."""
    for odd, piece in enumerate(re.split(r"(?s)(```.*?```)", text)):
        if odd % 2:
            yield textwrap.dedent(piece)
            continue
        for block in filter(str.strip, re.split(r"\n\s*\n", piece)):
            lines = block.strip("\n").splitlines()
            if all(re.match(r"(?: {4}|\t)(?![-*] )|\s*(?:\$|>>>) ", line) for line in lines) or block.startswith("$ "):
                yield f"```\n{textwrap.dedent(block).strip()}\n```"
            elif re.search(r"(?m)^(?:diff --git|@@ -\d)", block) is None:
                items = re.split(r"(?m)^\s*(?:[-*+]|\d+\.)\s+", block)
                yield from (" ".join(item.split()) for item in items if re.search(r"\w", item))


def _own_message(change: Change) -> str:
    """Without the line that git or the forge wrote for a merge."""
    message = change.commit.message
    if _MERGE.match(message):
        message = message.partition("\n")[2].strip() or (change.merged[0].message if change.merged else "")
    return re.sub(r"^(?:Merged PR \d+:|Pull request #\d+:|WIP:|\[WIP\]) *", "", message)


def _as_sentence(line: str) -> Iterator[str]:
    if found := _CONVENTIONAL.fullmatch(line):
        kind, scope, line = found.groups()
        is_bare = (
            kind.lower() == "feat" and not re.match(r"(?i)(?:add|allow|support|\w+ing)\b", line) and line[:1] == "`"
        )
        line = f"{'add ' * is_bare}{line}"
        if scope and scope not in line:
            line = f"In `{scope}`: {line}"
    if line := line.strip():
        first = line[0].upper() if re.match(r"[a-z]+(?: |$)", line) else line[0]
        yield first + line[1:] + "." * bool(re.search(r"[\w`)'\"]$", line))


def _new_paragraphs(edit: Edit) -> Iterator[str]:
    """A diff by lines may begin in the middle of a block of code."""
    if len(edit.added_lines) <= _MOST_ADDED_LINES:
        old, new = (
            list(split_paragraphs(_HEADING.sub("", one.decode(errors="replace")))) for one in (edit.before, edit.after)
        )
        yield from (cleaned(paragraph) for paragraph in new if paragraph not in old and " " in paragraph)


def _changelog_entries(edit: Edit) -> Iterator[str]:
    numbers, lines = edit.added_lines, edit.after.decode(errors="replace").split("\n")
    if len(numbers) <= _MOST_ADDED_LINES:
        text = "".join(("\n" if n - 1 in numbers else "\n\n") + lines[n].strip() for n in numbers)
        text = _HEADING.sub("", text)
        yield from (paragraph for paragraph in split_paragraphs(cleaned(text)) if len(paragraph.split()) > 2)
