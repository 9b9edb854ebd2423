"""Calls a hook of a project's build backend, and prints the answer as JSON. Runs in the sandbox, on Python 3.8 on."""

from __future__ import annotations

import importlib
import json
import os
import re
import site
import sys
import tempfile
from email.parser import Parser
from pathlib import Path
from typing import Any

BACKENDS = "/opt/environment/backends"
# For a project that takes its version from git, whose history the workspace lacks. It passes any "at least".
VERSION = "9999.0.0"
VERSION_VARIABLES = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
    "PBR_VERSION",
)


def load(name: str) -> Any:
    site.addsitedir(BACKENDS)
    # Before the system's packages, which may have a backend of their own.
    sys.path[:] = [BACKENDS, *(path for path in sys.path[1:] if not path.endswith("dist-packages"))]
    manifest = Path("pyproject.toml").read_text("utf-8") if Path("pyproject.toml").is_file() else ""
    for paths in re.findall(r"backend-path\s*=\s*\[([^\]]*)\]", manifest):
        sys.path[:0] = [str(Path(path).resolve()) for path in re.findall(r"""["']([^"']*)["']""", paths)]
    # The backend may itself need the project.
    sys.path += [str(Path.cwd()), str(Path("src").resolve())]
    os.environ.update(dict.fromkeys(VERSION_VARIABLES, VERSION), PATH=f"{BACKENDS}/bin:{os.environ['PATH']}")
    os.environ["PYTHONPATH"] = BACKENDS
    module, _, attribute = name.partition(":")
    backend = importlib.import_module(module)
    return getattr(backend, attribute) if attribute else backend


def metadata(backend: Any) -> dict[str, Any]:
    for_tests: list[str] = []
    if "setuptools" in sys.modules:
        # `tests_require` is in no metadata.
        setuptools: Any = sys.modules["setuptools"]
        setup = setuptools.setup

        def noting_setup(**keys: Any) -> Any:
            listed = keys.pop("tests_require", None) or []
            for_tests.extend(listed.splitlines() if isinstance(listed, str) else listed)
            return setup(**keys)

        setuptools.setup = noting_setup
    folder = tempfile.mkdtemp()
    headers = Parser().parsestr(
        Path(folder, backend.prepare_metadata_for_build_wheel(folder), "METADATA").read_text("utf-8")
    )
    marked = [
        f"{line}; ({marker}) and extra == 'test'" if marker else f"{line}; extra == 'test'"
        for line, _, marker in (one.partition(";") for one in for_tests)
    ]
    return {"name": headers["Name"], "requires": [*headers.get_all("Requires-Dist", []), *marked]}


def main(hook: str, folder: str, name: str, *arguments: str) -> None:
    os.chdir(Path("/workspace", folder))
    backend = load(name)
    answer: object
    if hook == "requires":
        answer = getattr(backend, "get_requires_for_build_wheel", list)()
    else:
        answer = metadata(backend) if hook == "metadata" else backend.build_editable(*arguments)
    print(f"\n{json.dumps(answer)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
