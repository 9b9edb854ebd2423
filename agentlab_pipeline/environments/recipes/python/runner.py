"""The pytest command, which runs unittest's tests too."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from agentlab_pipeline.environments.recipes.python.manifests import Manifests
from agentlab_pipeline.environments.recipes.python.tox import tox_lines
from agentlab_pipeline.environments.recipes.recipe import Project, Runner, as_argument, by_default

# Coverage, linters, stopping early, writing snapshots, other reports, and more processes.
_UNWANTED = re.compile(
    r"-[xfn]|-n\w+|--(no-)?cov.*|--(flake8|flakes|mypy.*|black|pylint.*|ruff.*|isort|pep8|pycodestyle|pydocstyle)"
    r"|--(exitfirst|maxfail|looponfail|pdb|sw|stepwise|lf|last-failed|ff|failed-first|junit-?xml|numprocesses|dist)"
    r"|--(snapshot-update|force-regen|inline-snapshot|randomly.*|force-sugar|basetemp)"
)
_TAKES_A_VALUE = re.compile(
    r"-[nmkpWcor]|--(cov|cov-(report|config|fail-under|context)|maxfail|junit-?xml|numprocesses|dist|basetemp|ds|tb"
    r"|ignore|ignore-glob|deselect|import-mode|durations|timeout|rootdir|randomly-seed|doctest-glob|color)"
)
# Of tox's options, those that change which tests run or how.
_FROM_TOX = re.compile(r"-[mkpc]|--(doctest.*|ds|ignore.*|deselect|import-mode|asyncio-mode)")
_UNITTEST_FILES = "test*.py *_test.py *_tests.py"


def python_runner(project: Project, minor: int) -> Runner:
    manifests = Manifests(project, project.folder)
    config = _config(manifests)
    patterns = _words(config.get("python_files", "")) or ["test_*.py", "*_test.py"]
    options = ["--continue-on-collection-errors"]
    names = [posixpath.basename(path) for path in project.inside(project.files) if "test" in path]
    if "python_files" not in config and not any(fnmatch.filter(names, pattern) for pattern in patterns):
        patterns = _UNITTEST_FILES.split()
        options += ["-o", f"python_files={_UNITTEST_FILES}"]
    added = _options(_words(config.get("addopts", "")))
    kept = [option for option in added if not _UNWANTED.fullmatch(_name(option)) and option[0].startswith("-")]
    paths = [option[0] for option in added if not option[0].startswith("-") and _exists(project, option[0])]
    if kept != added:
        options += ["-o", f"addopts={shlex.join(word for option in kept for word in option)}"]
    for option in _tox_options(manifests, minor):
        if _FROM_TOX.fullmatch(_name(option)) and not any("{" in word for word in option):
            options += option
        elif _exists(project, option[0]) and "testpaths" not in config:
            paths.append(option[0])
    variables = [
        f"{found[1]}={shlex.quote(found[2])} "
        for line in tox_lines(manifests, "set_env", minor)
        if (found := re.fullmatch(r"(DJANGO_SETTINGS_MODULE)\s*=\s*([\w.]+)", line))
    ]
    command = f'{"".join(variables)}python -m pytest {shlex.join(options)} --junitxml="$JUNIT_XML" "$@"'

    def arguments(test_files: Collection[str]) -> list[str]:
        present = project.inside([path for path in test_files if path in project.files and path.endswith(".py")])
        return [as_argument(path) for path in present if any(_matches(path, pattern) for pattern in patterns)]

    default = by_default([shlex.quote(as_argument(path)) for path in dict.fromkeys(paths)])
    return Runner(project.in_its_folder(*default, command), arguments)


def _config(manifests: Manifests) -> dict[str, Any]:
    in_pyproject = manifests.tool("pytest")
    return (
        manifests.toml("pytest.toml").get("pytest")
        or manifests.ini("pytest.ini", "pytest")
        or in_pyproject.get("ini_options", in_pyproject)
        or manifests.ini("tox.ini", "pytest")
        or manifests.ini("setup.cfg", "tool:pytest")
    )


def _tox_options(manifests: Manifests, minor: int) -> list[list[str]]:
    for line in tox_lines(manifests, "commands", minor):
        words = _words(re.sub(r"\{posargs:?([^{}]*)\}", r"\1", line))
        for at, word in enumerate(words):
            if word in ("pytest", "py.test"):
                return _options(words[at + 1 :])
    return []


def _words(value: str | Sequence[str]) -> list[str]:
    if not isinstance(value, str):
        return list(value)
    with suppress(ValueError):
        return shlex.split(value, comments=True)
    return []


def _options(words: Sequence[str]) -> list[list[str]]:
    """Each with its value. A word that follows an option that we do not know may be its value, and stays with it."""
    options: list[list[str]] = []
    for word in words:
        last = options[-1] if options else []
        waits = len(last) == 1 and last[0].startswith("-") and "=" not in last[0]
        if waits and not word.startswith("-") and (_TAKES_A_VALUE.fullmatch(last[0]) or _may_take_one(last[0])):
            last.append(word)
        elif re.fullmatch(r"-[vqslx]{2,}", word) and "x" in word:
            options += [[f"-{letter}"] for letter in word[1:]]
        else:
            options.append([word])
    return options


def _may_take_one(option: str) -> bool:
    known = _UNWANTED.fullmatch(option) or re.fullmatch(r"--(doctest-modules|strict.*|verbose|pyargs)", option)
    return option.startswith("--") and not known


def _name(option: Sequence[str]) -> str:
    return option[0].partition("=")[0]


def _exists(project: Project, path: str) -> bool:
    place = posixpath.normpath(project.path(path))
    return place in project.files or any(one.startswith(f"{place}/") for one in project.files)


def _matches(path: str, pattern: str) -> bool:
    return (
        fnmatch.fnmatch(f"/{path}", f"*/{pattern}")
        if "/" in pattern
        else fnmatch.fnmatch(posixpath.basename(path), pattern)
    )
