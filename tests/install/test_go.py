"""Go environments, built by the real Go from a module proxy on the loopback."""

import shutil

import pytest

from agentlab_pipeline.environments.recipes.go import recipe, toolchain
from agentlab_pipeline.workspace.install.build import InstallError
from tests.support.projects import write_all
from tests.support.registry import arguments, report_of, said, tree, workspace_with

DEP = {"dep.go": "package dep\n\nconst Answer = 42\n"}
TEST = (
    'package {}\n\nimport (\n\t"testing"\n\n\t"example.test/dep"\n)\n\nfunc TestIt(t *testing.T) {{ _ = dep.Answer }}\n'
)
MODULE = {
    "go.mod": "module example.test/ours\n\ngo 1.16\n\nrequire example.test/dep v1.0.0\n",
    "a_test.go": TEST.format("ours"),
    "sub/b_test.go": TEST.format("sub"),
    "sub/testdata/x/data.txt": "",
}


def passes(environment, files):
    with workspace_with(environment.folder, tree(files)) as sandbox:
        status, report = report_of(sandbox, environment.command, arguments(files, "sub/testdata/x/data.txt"))
    return status == 0 and "ours/sub" in report and '"example.test/ours"' not in report


def test_modules_are_downloaded_and_compiled_once(registry, build):
    files = MODULE | {"go.sum": registry.go("example.test/dep", "v1.0.0", DEP)}
    environment = build(files)
    assert arguments(files, "a_test.go", "sub/b_test.go") == [".", "./sub"]
    assert passes(environment, files)
    with workspace_with(environment.folder, tree(files)) as sandbox:
        assert said(sandbox, "go build -v example.test/dep testing 2>&1") == ""
    assert build(files | {"new.go": "package ours\n"}, on="2025-01-01") == environment
    assert build(files, store="another").folder.name == environment.folder.name


def test_a_module_that_go_sum_does_not_vouch_for_is_refused(registry, build):
    files = MODULE | {"go.sum": registry.go("example.test/dep", "v1.0.0", DEP)}
    registry.go("example.test/dep", "v1.0.0", {"dep.go": "package dep\n"})
    with pytest.raises(InstallError, match="checksum mismatch"):
        build(files)


def test_a_go_that_is_too_old_is_named(build):
    with pytest.raises(InstallError, match=r"go.mod needs Go 1.99.0, and this machine has 1\.\d+"):
        build(MODULE | {"go.mod": "module ours\n\ngo 1.99.0\n"})


@pytest.mark.thorough
def test_a_vendor_folder_needs_no_proxy(registry, build):
    listed = "# example.test/dep v1.0.0\n## explicit\nexample.test/dep\n"
    files = MODULE | {"vendor/modules.txt": listed, "vendor/example.test/dep/dep.go": DEP["dep.go"]}
    assert passes(build(files), files) and not registry.requests


@pytest.mark.thorough
def test_a_go_outside_usr_and_a_proxy_in_a_folder_work(registry, build, tmp_path, monkeypatch):
    files = MODULE | {"go.sum": registry.go("example.test/dep", "v1.0.0", DEP)}
    write_all(tmp_path / "go/example.test/dep/@v", {"v1.0.0.info": '{"Version": "v1.0.0"}'})
    for kind in ("mod", "zip"):
        path = f"go/example.test/dep/@v/v1.0.0.{kind}"
        (tmp_path / path).write_bytes(registry.pages[f"/{path}"])
    system = toolchain.find_go()
    shutil.copytree(system.root, tmp_path / "sdk", ignore=shutil.ignore_patterns("testdata", "test"))
    monkeypatch.setattr(
        recipe, "find_go", lambda _: system._replace(root=tmp_path / "sdk", proxy=f"file://{tmp_path}/go")
    )
    environment = build(files)
    shutil.rmtree(tmp_path / "sdk")
    assert passes(environment, files) and (environment.folder / "go/bin/go").is_file()
