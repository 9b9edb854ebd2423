"""Python environments, built by the real uv from a registry on the loopback."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentlab_pipeline.environments.recipes.python import interpreter, recipe
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.workspace.covers.mounts import covers_of
from agentlab_pipeline.workspace.install.build import InstallError, ensure_environment
from agentlab_pipeline.workspace.task_sandbox import run_setup, task_sandbox
from tests.support.projects import commit, write_all
from tests.support.registry import arguments, installed_tools, report_of, said, tree, workspace_with

PYTEST = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")


def project(dependencies='"dep"', version="1.0", more=""):
    manifest = f'[project]\nname = "ours"\nversion = "{version}"\ndependencies = [{dependencies}]\n{more}'
    return {"pyproject.toml": manifest, "src/ours/__init__.py": "", "tests/test_it.py": ""}


def installed(environment):
    return set((environment.folder / "installed.txt").read_text().split()) - {"pytest==8.0"}


@pytest.fixture
def releases(registry):
    """With a pytest that only has the name, and no build backend."""
    registry.wheel("pytest", "8.0")
    registry.wheel("dep", "1.0", "2024-01-10")
    registry.wheel("dep", "2.0", "2024-07-10")
    return registry


def test_the_date_decides_and_equal_resolutions_share_one_environment(releases, build):
    with ThreadPoolExecutor() as threads:
        first, *others = threads.map(lambda _: build(project()), range(3))
    assert installed(first) == {"dep==1.0"} and others == [first, first]
    releases.requests.clear()
    assert build(project(version="1.1")) == first and not releases.requests
    assert build(project(), on="2024-07-09") == first
    assert installed(build(project(), on="2024-07-11")) == {"dep==2.0"}
    assert build(project(), store="another").folder.name == first.folder.name
    assert next(first.folder.glob("lib/*/site-packages/__pycache__/dep.*.pyc"))
    shutil.rmtree(first.folder)
    assert build(project()).folder.is_dir()


def test_a_lock_file_wins_over_the_date_and_the_user_over_both(releases, build):
    lock = '[[package]]\nname = "dep"\nversion = "2.0"\nsource = { registry = "https://elsewhere.invalid" }\n'
    files = project() | {"uv.lock": lock}
    assert installed(build(files)) == {"dep==2.0"}
    assert installed(build(files, packages=["dep<2"])) == {"dep==1.0"}


def test_a_mirror_without_upload_times_gives_the_newest_and_a_warning(registry, build, caplog):
    for name, version in (("pytest", "8.0"), ("dep", "1.0"), ("dep", "2.0")):
        registry.wheel(name, version, date=None)
    assert installed(build(project())) == {"dep==2.0"}
    assert "no releases dated before 2024-06-01" in caplog.text


def test_a_failure_has_a_short_reason_and_is_not_repeated(releases, build, tmp_path):
    for day in ("2024-06-01", "2024-06-02"):
        releases.requests.clear()
        with pytest.raises(InstallError) as failure:
            build(project('"missing"'), on=day)
        assert (
            failure.value.reason
            == "The Python packages cannot be resolved: missing was not found in the package registry."
        )
    assert not releases.requests and "No solution" in failure.value.output
    assert {path.name for path in (tmp_path / "store").iterdir()} == {".index", ".gitignore"}


@pytest.mark.thorough
def test_releases_too_old_for_this_python_give_way_to_the_next(registry, build):
    registry.wheel("pytest", "5.0")
    for version in ("6.2.5", "7.4.4", "8.4.2"):
        registry.wheel("pytest", version, "2021-08-30")
    registry.sdist("dep", "1.0", "def build_wheel(*_, **__):\n    raise SystemExit('It does not compile.')\n")
    registry.wheel("dep", "1.1", "2022-01-01")
    registry.wheel("dep", "1.2", "2023-01-01")
    files = {"requirements.txt": "dep==1.0\npytest==5.0\n", "test_it.py": ""}
    found = installed(build(files, on="2020-01-01"))
    assert "dep==1.1" in found and "pytest==5.0" not in found and len(found) == 2


def test_without_its_backend_a_project_still_imports_and_has_its_metadata(releases, build):
    files = project(more='[project.scripts]\nours = "ours:main"\n') | {"src/ours/__init__.py": "def main(): print(7)"}
    with workspace_with(build(files).folder, tree(files)) as sandbox:
        assert (
            said(sandbox, "cd /tmp; ours; python -c 'import importlib.metadata as m; print(m.version(\"ours\"))'")
            == "7\n1.0"
        )


SETUP_PY = """
from pathlib import Path
from setuptools import setup

Path("lib/ours/_version.py").write_text("VERSION = '3.1'")
setup(
    name="ours", version="3.1", package_dir={"": "lib"}, packages=["ours"], tests_require=["helper"],
    install_requires=Path("needs.txt").read_text().split(),
    entry_points={"console_scripts": ["ours=ours:main"], "pytest11": ["ours=ours.plugin"]},
)
"""
TESTS = """
import importlib.metadata, subprocess, sysconfig
import helper, ours

def test_everything(from_the_plugin):
    assert importlib.metadata.version("ours") == ours.VERSION == "3.1"
    assert ours.__file__ == "/workspace/lib/ours/__init__.py" and helper.ours is ours
    assert subprocess.getoutput(sysconfig.get_path("scripts") + "/ours") == "the secret of the fix"
"""


def test_a_task_gets_a_working_project_that_is_not_in_its_environment(registry, tmp_path):
    registry.real_wheels(*PYTEST)
    registry.real_wheels("setuptools", folder=installed_tools())
    registry.wheel("wheel", "1.0", files={"not_needed.py": ""})
    registry.wheel("helper", "1.0", requires=["ours"], files={"helper.py": "import ours\n"})
    registry.wheel("ours", "9.0")
    registry.wheel("dep", "1.0")
    registry.wheel("dep", "2.0", "2998-01-01")
    module = "from ours._version import VERSION\n\ndef main():\n    print('{}')\n"
    plugin = "import pytest\n\n@pytest.fixture\ndef from_the_plugin():\n    pass\n"
    starter = {
        "setup.py": SETUP_PY,
        "needs.txt": "dep",
        "lib/ours/__init__.py": module.format("wrong"),
        "lib/ours/plugin.py": plugin,
    }
    starter |= {
        "pytest.ini": "[pytest]\naddopts = -x --cov ours --cov-fail-under=100\n",
        "tests/test_a.py": "def test_a(): assert 0",
    }
    commit(tmp_path / "suite/repo", starter)
    head = subprocess.check_output(["git", "-C", tmp_path / "suite/repo", "rev-parse", "HEAD"], text=True).strip()
    fix = {"lib/ours/__init__.py": module.format("the secret of the fix")}
    settings = f"name: one\nprompt: Mend it.\ninstall: auto\nstarter: {{git: ../repo, commit: '{head}'}}\n"
    write_all(tmp_path / "suite/one", {"task.yaml": settings, "hidden/tests/test_b.py": TESTS})
    write_all(tmp_path / "suite/one/reference", fix)
    environment = ensure_environment(load_task(str(tmp_path / "suite/one")))
    assert "dep==1.0" in installed(environment) and not list(environment.folder.rglob("ours*"))
    assert subprocess.run(["grep", "-rqE", "secret of the fix|test_everything", environment.folder]).returncode == 1

    (tmp_path / "suite").rename(tmp_path / "moved")
    task, workspace = load_task(str(tmp_path / "moved/one")), tmp_path / "workspace"
    assert task.checks.command == environment.command and covers_of(task).covers == []
    write_all(workspace, starter)
    run_setup(task, task.setup, workspace)
    write_all(workspace, fix | {"tests/test_b.py": TESTS})
    assert not list(workspace.rglob("*.egg-info"))
    with task_sandbox(task, workspace, env={"JUNIT_XML": "/tmp/report.xml"}) as sandbox:
        status, report = report_of(sandbox, task.checks.command)
        assert (status, report.count("<testcase"), report.count("<failure")) == (1, 2, 1), report
        status, report = report_of(
            sandbox, task.checks.command, arguments(starter | {"tests/test_b.py": TESTS}, "tests/test_b.py", "setup.py")
        )
        assert (status, report.count("<testcase")) == (0, 1)


@pytest.mark.thorough
def test_a_python_that_the_sandbox_cannot_see_is_copied(releases, build, monkeypatch):
    ours = interpreter.Interpreter(Path(sys.base_prefix).resolve(), tuple(sys.version_info[:3]))
    if ours.is_visible:
        pytest.skip("The tests run on the system's Python.")
    monkeypatch.setattr(recipe, "find_interpreter", lambda *_: ours)
    with workspace_with(build(project()).folder, tree(project())) as sandbox:
        printed = said(sandbox, "python -c 'import dep, ours, ssl, sys; print(sys.prefix, sys.version.split()[0])'")
    assert printed == f"/workspace/.venv {ours.release}"
