"""Finds secrets by their looks. Nothing is sent anywhere: no finding is validated."""

import re
from collections.abc import Iterator
from functools import cache

from kingfisher_sdk import Rules, Scanner

from agentlab_pipeline.core.credentials import is_credential, is_literal, passwords_in_addresses, settings_in
from agentlab_pipeline.toolchain.cache import cache_folder

# Kingfisher reports one half of a pair only with the other, which an agent need not have printed.
_SECRET_HALF = re.compile(r"secret|password")
_TELLING_NAME = re.compile(r"secret|token|passw|passphrase|credential|(?:api|access|private|master|signing).?key")
_HEADER = re.compile(r"(?:Bearer|Basic) +([\w.~+/-]{16,}=*)")
_EXPORTED = re.compile(r"[A-Z][A-Z0-9_]*")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_CODE = re.compile(r"[\s()\[\]{}`]|^[A-Za-z_$][\w$]{0,24}(\.[A-Za-z_$][\w$]{0,24})+$")
_LONGEST_NAME, _LONGEST_VALUE = 100, 2000


@cache
def _scanner() -> Scanner:
    return Scanner(Rules(cache_dir=cache_folder() / "secret-rules"))


def secrets_in_text(text: str) -> set[str]:
    findings = _scanner().scan(text.encode(errors="replace").replace(b"\0", b""))
    found = {finding.secret for finding in findings if finding.visible or _SECRET_HALF.search(finding.rule_id)}
    found.update(passwords_in_addresses(text), filter(looks_random, _HEADER.findall(text)), _assigned(text))
    return set(filter(is_literal, found)) | {finding.secret for finding in findings if finding.confidence == "high"}


def looks_random(text: str) -> bool:
    """Unlike words, and names in code."""
    changes = len(_CHANGE_OF_KIND.findall(text))
    return changes >= max(3, len(text) // (8 if re.search(r"\d", text) else 4))


def _assigned(text: str) -> Iterator[str]:
    """Keys of no known make, which only their name gives away."""
    for word in _TELLING_NAME.finditer(text.encode("ascii", errors="replace").decode().lower()):
        start = max(0, word.start() - _LONGEST_NAME)
        start = max(start, text.rfind("\n", start, word.start()) + 1)
        line = text[start : word.end() + _LONGEST_VALUE].partition("\n")[0]
        for name, value in settings_in(line):
            if _TELLING_NAME.search(name.lower()) and is_credential(name, value) and not _CODE.search(value):
                # As `env` prints it.
                exported = _EXPORTED.fullmatch(name) and f"{name}={value}" in line and not value.isdigit()
                if exported or looks_random(value):
                    yield value
