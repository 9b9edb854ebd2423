"""What tox would install and run for the tests, in tox.ini, tox.toml or pyproject.toml."""

import re
import shlex
from typing import Any

from agentlab_pipeline.environments.recipes.python.manifests import Manifests

_CONDITION = re.compile(r"([\w!,{}. -]+):\s+(.*)")
_ALTERNATIVES = re.compile(r"([^,{}]*)\{([^{}]*)\}([^,{}]*)")
_REFERENCE = re.compile(r"\{\[([^\]]+)\](\w+)\}")


def tox_lines(manifests: Manifests, key: str, minor: int) -> list[str]:
    """The lines of a key of the base environment that hold for Python 3.`minor`."""
    base: dict[str, Any] = (manifests.toml("tox.toml") or manifests.tool("tox")).get("env_run_base", {})
    if key in base:
        values = base[key].items() if isinstance(base[key], dict) else base[key]
        return [_as_line(value) for value in values if not isinstance(value, dict)]
    section = manifests.ini("tox.ini", "testenv")
    text = section.get(key) or section.get(key.replace("_", ""), "")
    text = _REFERENCE.sub(lambda found: manifests.ini("tox.ini", found[1]).get(found[2], ""), text)
    lines = []
    for line in re.sub(r"\\\n", " ", text).splitlines():
        line = re.sub(r"\{(toxinidir|tox_root)\}", ".", re.sub(r"(^|\s)#.*", "", line)).strip()
        if found := _CONDITION.fullmatch(line):
            line = found[2] if _holds(found[1], minor) else ""
        lines += [line] if line else []
    return lines


def _as_line(value: Any) -> str:
    if isinstance(value, tuple):
        return f"{value[0]}={value[1]}" if isinstance(value[1], str) else ""
    return value if isinstance(value, str) else shlex.join(word for word in value if isinstance(word, str))


def _holds(condition: str, minor: int) -> bool:
    ours = {"py", "py3", f"py3{minor}", f"3.{minor}", "test", "tests"}
    condition = _ALTERNATIVES.sub(
        lambda found: ",".join(found[1] + one.strip() + found[3] for one in found[2].split(",")), condition
    )
    return any(
        all((factor.lstrip("!") in ours) != factor.startswith("!") for factor in one.strip().split("-"))
        for one in condition.split(",")
    )
