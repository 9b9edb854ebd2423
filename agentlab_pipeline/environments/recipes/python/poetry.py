"""Poetry's way of writing requirements, in the standard's."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet


def specifier(constraint: str) -> str:
    """Of several alternatives, the range that spans them."""
    alternatives = [_range(one) for one in re.split(r"\|\|?", constraint)]
    if len(alternatives) == 1:
        return ",".join(alternatives[0])
    lowest = [re.sub(r"^==(.*?)(\.\*)?$", r">=\1", one) for one in alternatives[0] if one.startswith((">", "=="))]
    return ",".join([*lowest, *(one for one in alternatives[-1] if one.startswith("<"))])


def _range(constraint: str) -> list[str]:
    parts = []
    for operator, version in re.findall(r"(\^|~=?|[<>!=]=?|)\s*v?(\d[\w.*+!-]*)", constraint):
        numbers = [int(number) for number in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
        if operator in ("^", "~"):
            first = next((at for at, number in enumerate(numbers) if number), len(numbers) - 1)
            at = first if operator == "^" else min(1, len(numbers) - 1)
            parts += [f">={version.removesuffix('.*')}", f"<{'.'.join(map(str, [*numbers[:at], numbers[at] + 1]))}"]
        elif operator in ("", "=", "==", "!="):
            parts.append(f"{'!=' if operator == '!=' else '=='}{version}")
        else:
            parts.append(operator + version.removesuffix(".*"))
    return parts


def requirements(table: Mapping[str, Any], python: str, *, optional: bool = False) -> Iterator[str]:
    """As lines of a requirements file. Those for another Python than that release are left out."""
    for name, given in table.items():
        for one in given if isinstance(given, list) else [given]:
            details = {"version": one} if isinstance(one, str) else one
            if name == "python" or (details.get("optional") and not optional):
                continue
            if not allows(details.get("python", "*"), python):
                continue
            extras = f"[{','.join(details['extras'])}]" if details.get("extras") else ""
            marker = f" ; {details['markers']}" if details.get("markers") else ""
            if "path" in details:
                yield f"./{details['path']}{extras}"
            elif address := details.get("git") or details.get("url"):
                yield f"{name}{extras} @ {address}{marker}"
            else:
                yield f"{name}{extras}{specifier(details.get('version', '*'))}{marker}"


def allows(constraint: str, release: str) -> bool:
    try:
        return any(release in SpecifierSet(specifier(one)) for one in re.split(r"\|\|?", constraint))
    except InvalidSpecifier:
        return True
