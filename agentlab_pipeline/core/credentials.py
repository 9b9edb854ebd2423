"""Tells the credentials among a file's or an environment's settings."""

import re
from collections.abc import Iterator

_SECRET_NAME = re.compile(
    r"secret|token(?!s|iz)|passw|passphrase|credential|(api|access|private|master|client|license|signing).?key"
    r"|(^|[\W_])(key|keys|pass|pwd|auth|pat|salt)(ident)?($|[\W_])",
    re.IGNORECASE,
)
# These say something about a credential, or about no credential at all.
_PLAIN_NAME = re.compile(
    r"(model|name|host|region|dir|path|file|env|url|uri|sock|type|method|helper|version|^pwd)$", re.IGNORECASE
)
_PLACEHOLDER = re.compile(
    r"\$[{(]|^\$[A-Z_]+$|\{\{|<[\w .-]+>|^%\w+%$|^(.)\1*$|x{5}|your[-_ ]|change[-_]?me|^(true|false|null|none)$"
    r"|^(password|postgres|secret|example|test|testing|development|production|localhost|required|undefined)$",
    re.IGNORECASE,
)
# NAME=value, name: value, "name": "value", <name>value and .netrc's `password value`.
_SETTING = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]{1,100}+)(?:["']?[ \t]*(?:=>|=|:(?!//|_))|>|(?<=password)[ \t]|(?<=Token")[ \t])[ \t]*
        (?:"(?P<double>(?:[^"\\]|\\.)*+)"|'(?P<single>[^']*+)'|(?P<bare>[^\s"'<{\[][^\s<]*+))""",
    re.VERBOSE,
)
_PASSWORD_IN_ADDRESS = re.compile(r"://(?:[^\s/:@]*+:([^\s/@]++)|([^\s/:@]{20,}+))@")
_MIXED = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{8,}")
SHORTEST = 6


def settings_in(text: str) -> Iterator[tuple[str, str]]:
    """Names and values, in any of the usual formats of settings."""
    for match in _SETTING.finditer(text):
        yield match["name"], match["double"] or match["single"] or (match["bare"] or "").rstrip(",;")


def is_literal(value: str) -> bool:
    """Not empty, not a variable and not a stock placeholder."""
    return len(value) >= SHORTEST and not _PLACEHOLDER.search(value)


def is_credential(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _PLAIN_NAME.search(name) and is_literal(value)


def may_be_credential(name: str, value: str) -> bool:
    """For a setting from a place where secrets are kept, whose name may tell nothing."""
    if is_credential(name, value):
        return True
    if not is_literal(value) or " " in value or value.startswith(("/", "./", "~")):
        return False
    if "://" in value:
        # A web hook's address is its own credential.
        return any(len(part) >= 16 for part in _MIXED.findall(value.partition("://")[2].partition("/")[2]))
    return not _PLAIN_NAME.search(name) and (len(value) >= 16 or bool(_MIXED.search(value)))


def passwords_in_addresses(text: str) -> list[str]:
    found = (password or token for password, token in _PASSWORD_IN_ADDRESS.findall(text))
    return [password for password in found if is_literal(password)]
