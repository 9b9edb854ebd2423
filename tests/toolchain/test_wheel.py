"""The wheel, installed in a new environment that borrows this one's dependencies and cannot see the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.command import agentlab_json

CHECKOUT = Path(__file__).parents[2]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
GRID = "name: small\ntask: tetris\nrepeats: 1\naxes:\n  model: [synthetic-large]\n"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The new environment's `bin` folder."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    install = ("pip", "install", "--no-deps", "--offline", "--no-cache", "--python", folder / "bin/python")
    run(sys.executable, "-m", "uv", *install, wheel)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


def needed_by(requirements, seen):
    for requirement in requirements:
        for extra in ("", *requirement.extras):
            if (key := (canonicalize_name(requirement.name), extra)) not in seen:
                seen.add(key)
                its_own = map(Requirement, requires(requirement.name) or ())
                needed_by([each for each in its_own if not each.marker or each.marker.evaluate({"extra": extra})], seen)
    return {name for name, _ in seen}


def test_the_wheel_holds_the_package_its_data_and_the_licence(wheel):
    places = {"agentlab_pipeline": "agentlab_pipeline"}
    places |= PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert {"grid_definitions", "task_fixtures", "dagster.yaml", "workspace.yaml"} <= set(places)
    expected = {
        str(place / path.relative_to(CHECKOUT / source))
        for source, place in places.items()
        for path in (CHECKOUT / source, *(CHECKOUT / source).rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


def test_the_source_imports_nothing_that_only_developers_have():
    declared = PROJECT["project"]["dependencies"] + PROJECT["project"]["optional-dependencies"]["team"]
    needed, owners = needed_by(map(Requirement, declared), set()), packages_distributions()
    modules = grimp.build_graph("agentlab_pipeline", include_external_packages=True, cache_dir=None).modules
    imported = {name for name in modules if not name.startswith("agentlab_pipeline")} - sys.stdlib_module_names
    # It is imported only from Python 3.14 on, whose standard library has it.
    imported -= {"compression"}
    assert "dagster" in imported
    assert [name for name in imported if needed.isdisjoint(map(canonicalize_name, owners.get(name, ())))] == []


def test_it_runs_a_trial_outside_the_checkout(installed):
    program = installed / "agentlab"
    found_at = run(installed / "python", "-c", "from agentlab_pipeline.core.shipped import SHIPPED; print(SHIPPED)")
    assert Path(found_at.strip()).is_relative_to(installed.parent)
    assert run(program, "--version") == f"agentlab {PROJECT['project']['version']}\n"
    typing = {"_AGENTLAB_COMPLETE": "complete_bash", "COMP_WORDS": "agentlab doc", "COMP_CWORD": "1"}
    assert run(program, env=os.environ | typing) == "doctor\n"

    Path("small.yaml").write_text(GRID)
    run(program, "run", "small.yaml")
    [trial] = json.loads(run(program, "sql", "select * from trials", "--json"))
    [cell] = agentlab_json("plan", "small.yaml")["cells"]
    assert (trial["cell_id"], trial["status"]) == (cell["id"], "scored") and trial["sonar"] > 0
