"""Takes the scripts of a package.json apart into simple commands. Words keep their quotes."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

_WORD = re.compile(
    r"""&&|\|\||[;|&()]|\d?>>?&?\s*[^\s;|&]+|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\$\([^)]*\)|[^\s;|&()>"'])+"""
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*", re.DOTALL)
_MANAGERS = ("npm", "pnpm", "yarn", "bun", "nr")
_RUN_SEVERAL = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
_DEEPEST = 6
_MOST_STEPS = 200


class Step(NamedTuple):
    # Such as `TZ=UTC`.
    variables: list[str]
    words: list[str]
    # The scripts that led to it, outermost first.
    scripts: tuple[str, ...]


def plain(word: str) -> str:
    return re.sub(r"""["']""", "", word)


def program_of(word: str) -> str:
    return re.sub(r"\.[cm]?js$", "", posixpath.basename(plain(word)))


def words_of(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if not re.match(r"\d?>", word)]


def steps_of(scripts: Mapping[str, str], name: str) -> list[Step]:
    """With its `pre` script, and with each script that it runs in that one's place."""
    return [step for _, step in zip(range(_MOST_STEPS), _script(scripts, name, Step([], [], ())), strict=False)]


def _script(scripts: Mapping[str, str], name: str, call: Step) -> Iterator[Step]:
    if name in call.scripts or len(call.scripts) > _DEEPEST:
        return
    for one, further in ((f"pre{name}", []), (name, call.words)):
        commands: list[list[str]] = [[]]
        for word in words_of(str(scripts.get(one, ""))):
            commands += [[]] if word in ("&&", "||", ";", "|", "&", "(", ")") else []
            commands[-1] += [] if word in ("&&", "||", ";", "|", "&", "(", ")") else [word]
        commands[-1] += further
        for words in filter(None, commands):
            yield from _command(scripts, Step(list(call.variables), words, (*call.scripts, name)))


def _command(scripts: Mapping[str, str], step: Step) -> Iterator[Step]:
    variables, words = step.variables, list(step.words)
    while words and (_ASSIGNMENT.fullmatch(words[0]) or program_of(words[0]) in ("cross-env", "env", "npx")):
        variables += [word] if _ASSIGNMENT.fullmatch(word := words.pop(0)) else []
    if not words:
        return
    for at, word in enumerate(words):
        if program_of(word) in _RUN_SEVERAL:
            for name in _named_scripts(scripts, words[at + 1 :]):
                yield from _script(scripts, name, Step(variables, [], step.scripts))
            return
        # A tool such as nyc may come before it.
        if word in _MANAGERS or words[at : at + 2] == ["node", "--run"]:
            rest = [one for one in words[at + 1 :] if one not in ("run", "run-script", "--run", "-s", "--silent", "--")]
            if rest and plain(rest[0]) in scripts:
                yield from _script(scripts, plain(rest[0]), Step(variables, rest[1:], step.scripts))
                return
            if at == 0:
                words = rest[1:] if rest[:1] == ["exec"] else rest
                break
    if words:
        yield Step(variables, words, step.scripts)


def _named_scripts(scripts: Mapping[str, str], words: Sequence[str]) -> list[str]:
    patterns = [re.sub(r"^(p?npm|yarn)(:| run | )", "", plain(word)) for word in words]
    return [name for pattern in patterns for name in fnmatch.filter(scripts, pattern)]
