"""Downloads a module's dependencies, and compiles them and the standard library once."""

import posixpath
import re
import shlex
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

from agentlab_pipeline.core.blobs import File, digest_of
from agentlab_pipeline.environments.recipes.addresses import without_login
from agentlab_pipeline.environments.recipes.go.toolchain import find_go, version_in
from agentlab_pipeline.environments.recipes.recipe import (
    ENVIRONMENT,
    TOOLS,
    WORKSPACE,
    Builder,
    InstallError,
    Project,
    Registries,
    Resolution,
    Runner,
)
from agentlab_pipeline.tasks.install import SETUP
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH, is_shared

_INSIDE = Path(__file__).parent / "inside"
_MANIFEST = re.compile(r"(^|/)(go\.(mod|sum|work|work\.sum)|vendor/modules\.txt)$")
_IMPORTS = re.compile(rb"^import\s*(\([^)]*\)|[^\n]*)", re.MULTILINE)
# What `go test` adds to each package.
_TEST_MAIN = ("os", "reflect", "testing", "testing/internal/testdeps")
_NOT_NEEDED = ("./test", "./api", "./doc", "./misc", "./src/cmd", "testdata", "*_test.go")


class GoRecipe:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._go_mod = project.text(project.path("go.mod"))
        if not self._go_mod:
            raise InstallError(f"There is no {project.path('go.mod')}.")
        needed = re.search(r"^go\s+(\S+)", self._go_mod, re.MULTILINE)
        self._go = find_go(version_in(needed[1]) if needed else ())
        self._manifests = {
            path: file for path, file in project.files.items() if _MANIFEST.search(path) and "testdata/" not in path
        }
        self._vendored = project.path("vendor/modules.txt") in project.files

    def runner(self) -> Runner:
        command = 'go test -json -vet=off "${@:-./...}" > "$JUNIT_XML"'
        return Runner(self._project.in_its_folder(command), self._packages_of)

    def name(self) -> str:
        found = re.search(r'^\s*module[\s(]+"?([^\s"]+)', self._go_mod, re.MULTILINE)
        return found[1] if found else ""

    def registries(self) -> Registries:
        # `direct` would need a way to any host.
        proxies = [without_login(one) for one in re.split("[,|]", self._go.proxy) if "/" in one]
        return Registries(proxies, {"GOPROXY": ",".join(proxies) or "off"})

    def inputs(self) -> object:
        manifests = {path: digest_of(file.content) for path, file in self._manifests.items()}
        return [self._project.folder, manifests, str(self._go.root), self._go.version]

    def resolve(self, builder: Builder, as_of: datetime | None) -> Resolution:
        return Resolution(self.inputs())

    def install(self, builder: Builder, pins: Any) -> None:
        root = str(self._go.root)
        if not is_shared(self._go.root):
            root, left_out = f"{ENVIRONMENT}/go", " ".join(f"--exclude={shlex.quote(one)}" for one in _NOT_NEEDED)
            copy = f"mkdir {root} && tar -chC {TOOLS}/go {left_out} . | tar -xC {root}"
            builder.run("Copying Go", copy, tools={"go": self._go.root})
        vendor = self._project.path("vendor/")
        vendored = {path: file for path, file in self._project.files.items() if path.startswith(vendor)}
        builder.write(self._manifests | vendored | {"imports.txt": File(self._imports())}, WORKSPACE)
        env = {
            "PATH": f"{root}/bin:{SYSTEM_PATH}",
            "GOMODCACHE": f"{ENVIRONMENT}/mod",
            "GOCACHE": f"{ENVIRONMENT}/.go-cache",
            "GOFLAGS": "-modcacherw",
            # go.sum vouches for the modules.
            "GOSUMDB": "off",
            "GOTOOLCHAIN": "local",
        }
        if not self._vendored:
            download = self._project.in_its_folder("go mod download")
            builder.run("Downloading the Go modules", download, env=env, online=True)
        compile_them = self._project.in_its_folder((_INSIDE / "compile.sh").read_text())
        builder.run("Compiling the Go modules", compile_them, env=env | {"GOPROXY": "off"})
        programs = {
            "go": (_INSIDE / "go.sh").read_text().replace("@GOROOT@", shlex.quote(root)),
            "gofmt": f'#!/bin/sh\nexec {shlex.quote(root)}/bin/gofmt "$@"\n',
            SETUP: "#!/bin/sh\n# A Go workspace needs nothing.\n",
        }
        builder.write({f"bin/{name}": File(text.encode(), True) for name, text in programs.items()}, ENVIRONMENT)

    def _imports(self) -> bytes:
        """The packages that the project imports from elsewhere, one a line."""
        project, found = self._project, set(_TEST_MAIN)
        for path in project.inside(project.files):
            if path.endswith(".go") and not re.search(r"(^|/)(vendor|testdata)/", path):
                for block in _IMPORTS.findall(project.files[project.path(path)].content):
                    found.update(name.decode() for name in re.findall(rb'"(\w[\w./~+-]*)"', block))
        return "\n".join(
            sorted(name for name in found - {"C"} if not f"{name}/".startswith(f"{self.name()}/"))
        ).encode()

    def _packages_of(self, test_files: Collection[str]) -> list[str]:
        project = self._project
        tested = {posixpath.dirname(path) for path in project.inside(project.files) if path.endswith("_test.go")}
        folders = {posixpath.dirname(re.split(r"(?<![^/])testdata/", path)[0]) for path in project.inside(test_files)}
        return [f"./{folder}" if folder else "." for folder in sorted(folders & tested)]
