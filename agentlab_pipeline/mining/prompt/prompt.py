"""Puts a prompt together from a description and the tests' demands."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from agentlab_pipeline.core.form import quoted
from agentlab_pipeline.mining.prompt.definition import Definition
from agentlab_pipeline.mining.prompt.demands import LONGEST_TEXT, Demands, Interface
from agentlab_pipeline.mining.prompt.leaks import Leaks
from agentlab_pipeline.mining.prompt.messages import Words, cleaned, split_paragraphs
from agentlab_pipeline.mining.reasons import Reason, RejectedError
from agentlab_pipeline.scoring.criteria import first_few

MOST_DEMANDS = 20
# With fewer words than this a prompt is thin, and with fewer than that it says nothing.
THIN_WORDS = 15
FEWEST_WORDS = 3
_MOST_CHARACTERS = 4000
_MOST_DOC_CHARACTERS = 900
_MOST_OTHER_DOCS = 3
_NOTE = re.compile(r"(?m)^\.\. (?:version\w+|deprecated|note|warning)::.*\n((?:(?:[ \t]+.*)?\n?)*)")
_OPENING = "Make this change to the project in the working folder."
_NAMES = "It will be tested through these names, so keep to them:"
_TEXTS = "Tests may look for these exact texts, where braces and % fields stand for values:"


@dataclass(frozen=True)
class Prompt:
    text: str
    is_thin: bool
    # The model that wrote it.
    writer: str | None = None


def fair_demands(interface: Interface, words: Words, failures: str = "") -> Demands:
    """Raises where a prompt that met them would be the fix's design."""
    demands, said = interface.demands(failures), " ".join([*words.title, *words.changelog])
    if private := [one.name for one in demands.definitions if not one.is_public and not _mentions(said, one.name)]:
        raise RejectedError(Reason.PRIVATE_NAMES, f"The tests use {first_few([quoted(name) for name in private])}.")
    if len(demands) > MOST_DEMANDS:
        raise RejectedError(Reason.TOO_MANY_DEMANDS, f"The tests demand {len(demands)} new names and messages.")
    if any(len(text) > LONGEST_TEXT for text in demands.texts):
        raise RejectedError(Reason.TOO_MANY_DEMANDS, "The tests demand a long text, word for word.")
    return demands


def write_prompt(words: Words, interface: Interface, demands: Demands) -> Prompt:
    """A changelog is written for users, and a commit's body for those who read its diff, so the first is preferred."""
    leaks = Leaks(interface, demands)
    title, changelog, body, manual = ([*filter(None, map(leaks.without_leaks, part))] for part in words)
    docs = {one: doc for one in _documented(interface, demands) if (doc := _new_doc(one, interface, leaks))}
    documented = _words(paragraph for doc in docs.values() for paragraph in doc)
    description = _distinct([*title, *changelog], _MOST_CHARACTERS)
    if not changelog or _words(description) + documented < THIN_WORDS:
        description = _distinct([*description, *body], _MOST_CHARACTERS)
    if description and not (changelog or documented):
        description = _distinct([*description, *manual], _MOST_CHARACTERS)
    description = [
        one
        for one, after in pairwise([*description, ""])
        if not one.endswith(":") or after.startswith("```") or one in changelog
    ]
    # With no title, a few words from the body may be about something else.
    if not description or _words(description) < (
        THIN_WORDS if not (title or changelog) else 0 if demands else FEWEST_WORDS
    ):
        raise RejectedError(Reason.NO_DESCRIPTION, "Its words are too few, or tell only how it is done.")
    blocks = [_OPENING, *description]
    for one in [one for one in docs if one not in demands.definitions][:_MOST_OTHER_DOCS]:
        blocks += [f"The documentation of {_code(_full_name(one))} will say:", _quote(docs[one])]
    if entries := list(_entries(demands, docs)):
        blocks += [_NAMES, "\n".join(entries)]
    if demands.texts:
        blocks += [_TEXTS, "\n".join(f"- {_code(text)}" for text in demands.texts)]
    return Prompt("\n\n".join(blocks), _words(description) + documented < THIN_WORDS)


def _entries(demands: Demands, docs: dict[Definition, list[str]]) -> Iterator[str]:
    yield from (f"- the new module {_code(path)}" for path in demands.modules)
    for one in demands.definitions:
        owner = f", in {_code(one.owner)}" if one.owner and one.owner not in one.signature else ""
        yield f"- {_code(one.signature)}{owner}{_module_of(one)}"
        if docs.get(one):
            yield _quote(docs[one], "  ")
    yield from (f"- {_code(name)}" for name in demands.names)


def _module_of(one: Definition) -> str:
    return f", from {_code(one.imported_from)}" if one.imported_from else ""


def _documented(interface: Interface, demands: Demands) -> list[Definition]:
    demanded = {(one.owner, one.name) for one in demands.definitions}
    others = (one for one in interface.after.values() if (one.owner, one.name) not in demanded)
    return [*demands.definitions, *(one for one in others if one.is_public and one.called_as in interface.tested_words)]


def _new_doc(one: Definition, interface: Interface, leaks: Leaks) -> list[str]:
    """The paragraphs that the change adds to its documentation."""
    old = [_paragraphs(other.doc) for other in interface.before.values() if other.name == one.name]
    added = (paragraph for paragraph in _paragraphs(one.doc) if not any(paragraph in known for known in old))
    return _distinct(map(leaks.without_leaks, added), _MOST_DOC_CHARACTERS)


def _paragraphs(doc: str) -> list[str]:
    """Sphinx indents its notes, which would pass for code."""
    doc = _NOTE.sub(lambda found: f"\n{textwrap.dedent(found[1])}\n", doc)
    doc = re.sub(r"(?m)^\s*(?:@(?:example|group|since|see|public)\b.*|\.\. [\w-]+::.*)$", "", doc)
    return list(split_paragraphs(cleaned(re.sub(r"(?m)^(?=:(?:param|returns?|raises?)\b|@\w)", "\n", doc))))


def _distinct(paragraphs: Iterable[str], most_characters: int) -> list[str]:
    """A title is often repeated, by its commit and by the changelog."""
    kept: list[str] = []
    for paragraph in paragraphs:
        words = set(re.findall(r"\w+", paragraph.lower()))
        is_new = words and not any(words <= set(re.findall(r"\w+", other.lower())) for other in kept)
        if is_new and sum(map(len, kept)) + len(paragraph) <= most_characters:
            kept.append(paragraph)
    return kept


def _words(paragraphs: Iterable[str]) -> int:
    return sum(len(paragraph.split()) for paragraph in paragraphs)


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _full_name(one: Definition) -> str:
    return f"{one.owner}.{one.name}" if one.owner and one.called_as == one.name else one.called_as


def _quote(paragraphs: list[str], indent: str = "") -> str:
    return "\n".join(f"{indent}> {line}".rstrip() for line in "\n\n".join(paragraphs).splitlines())


def _code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"
