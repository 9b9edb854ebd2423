"""What is read from a Python project's files, with nothing installed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from agentlab_pipeline.environments.recipes.python.interpreter import Interpreter, find_interpreter
from agentlab_pipeline.environments.recipes.python.locks import locked_versions
from agentlab_pipeline.environments.recipes.python.poetry import specifier
from agentlab_pipeline.environments.recipes.python.requirements import Requirements
from agentlab_pipeline.environments.recipes.python.runner import python_runner
from agentlab_pipeline.environments.recipes.recipe import InstallError, Project
from agentlab_pipeline.environments.recipes.registry import choose_recipe
from agentlab_pipeline.tasks.install import Install
from tests.support.registry import tree

PYTHON = Interpreter(None, (3, 11, 2))
HEAD = '[project]\nname = "ours"\ndependencies = ["Base_One>=1", "old; python_version < \'3.9\'"]\n'
EXTRAS = '[project.optional-dependencies]\ntests = ["a", "ours[more]"]\nmore = ["b"]\ndocs = ["c"]\n'
POETRY = """
[tool.poetry]
name = "ours"
[tool.poetry.dependencies]
python = "^3.7"
a = "^1.2"
b = {version = "~0.3", extras = ["x"]}
c = {version = "*", optional = true}
d = [{version = "1", python = "<3.8"}, {version = "2.*", python = ">=3.8"}]
[tool.poetry.dev-dependencies]
black = "*"
e = "*"
"""
TOX = """
[testenv]
extras = more
deps =
    -r{toxinidir}/ci/pins.txt
    py27: only-old
    py{27,311}: braces
    py311,py312: a
    !py27: b>1  # why
    {[base]deps}
[base]
deps = shared
"""


def project(files, folder="", **settings):
    return Project(tree(files), folder, Install(**settings))


@pytest.mark.parametrize(
    ("files", "settings", "wanted"),
    [
        ({"pyproject.toml": HEAD + EXTRAS}, {}, "base-one>=1 a b"),
        ({"pyproject.toml": HEAD + EXTRAS}, {"extras": ["docs", "gone"]}, "base-one>=1 c"),
        ({"pyproject.toml": "\ufeff" + (HEAD + EXTRAS).replace("\n", "\r\n")}, {}, "base-one>=1 a b"),
        (
            {
                "pyproject.toml": HEAD
                + '[dependency-groups]\ntest = ["a", {include-group = "x"}]\nx = ["b"]\ndev = ["c"]'
            },
            {},
            "base-one>=1 a b",
        ),
        (
            {"pyproject.toml": HEAD + '[dependency-groups]\ndev = ["a", "ruff", "mypy"]', "t.py": "import mypy.api"},
            {},
            "base-one>=1 a mypy",
        ),
        (
            {
                "pyproject.toml": HEAD + EXTRAS,
                "tests/test_a.py": "import c\nimport mock\nimport unlisted\nif 0:\n import six",
            },
            {},
            "base-one>=1 a b c mock",
        ),
        ({"pyproject.toml": POETRY}, {}, "a<2,>=1.2 b[x]<0.4,>=0.3 d==2.* e"),
        (
            {
                "requirements.txt": "--index-url https://elsewhere.invalid\na==1 \\\n  --hash=sha256:0\n",
                "requirements/test.txt": "-r more.txt\n-e git+https://elsewhere.invalid/x#egg=x\n",
                "requirements/more.txt": "-r test.txt\nb  # why\n",
                "requirements/docs.txt": "c\n",
            },
            {},
            "a==1 b",
        ),
        ({"requirements-dev.txt": "a\nsphinx\n", "other.txt": "b"}, {"requirements": ["other.txt"]}, "b"),
        (
            {
                "pyproject.toml": HEAD + '[project.optional-dependencies]\nmore = ["m"]',
                "tox.ini": TOX,
                "ci/pins.txt": "p",
            },
            {},
            "base-one>=1 m p a braces b>1 shared",
        ),
    ],
)
def test_the_requirements_of_the_tests_are_found(files, settings, wanted):
    assert Requirements(project(files, **settings), PYTHON, None).wanted == set(wanted.split())


def test_a_workspaces_members_come_from_the_tree_and_its_lock_from_above():
    lock = "".join(
        f'[[package]]\nname = "a"\nversion = "{version}"\nsource = {{registry = "x"}}\n'
        f'resolution-markers = ["{marker}"]\n'
        for version, marker in (("1", "python_full_version < '3.12'"), ("2", "python_full_version >= '3.12'"))
    )
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["*"]\n[tool.uv.sources]\ncore = {workspace = true}',
        "uv.lock": lock + '[[package]]\nname = "core"\nversion = "1"\nsource = {editable = "core"}\n',
        "app/pyproject.toml": '[project]\nname = "app"\ndependencies = ["core"]',
        "core/pyproject.toml": '[project]\nname = "core"\ndependencies = ["a"]',
    }
    found = Requirements(project(files, "app"), PYTHON, None)
    assert (found.wanted, list(found.local)) == ({"a"}, ["app", "core"])
    assert locked_versions(project(files, "app"), PYTHON) == {"a": "1"}
    runner = choose_recipe(tree(files | {"app/tests/test_a.py": ""}), ["app/tests/test_a.py"], Install(), "").runner()
    assert runner.command.startswith("cd app ") and runner.arguments(["app/tests/test_a.py"]) == ["tests/test_a.py"]


def test_poetrys_lock_gives_the_versions_for_this_python():
    lock = "".join(
        f'[[package]]\nname = "A_b"\nversion = "{version}"\npython-versions = "{pythons}"\n'
        for version, pythons in (("1", ">=2.7, !=3.0.*"), ("2", "^3.8"), ("3", ">=3.12"))
    )
    assert locked_versions(project({"poetry.lock": lock}), PYTHON) == {"a-b": "2"}


versions = st.tuples(*[st.integers(0, 2)] * 3)


@given(versions, versions)
def test_a_caret_allows_what_keeps_the_first_number_that_is_not_zero(base, other):
    fixed = next((at for at, number in enumerate(base) if number), 2) + 1
    allowed = ".".join(map(str, other)) in SpecifierSet(specifier("^" + ".".join(map(str, base))))
    assert allowed == (other >= base and other[:fixed] == base[:fixed])


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"test_a.py": "", "setup.cfg": "[tool:pytest]\naddopts = -ra --tb short"}, ""),
        (
            {"test_a.py": "", "pytest.ini": "[pytest]\naddopts = -vx -n auto --flake8 -m 'not slow'"},
            "-o 'addopts=-v -m '\"'\"'not slow'\"'\"'' ",
        ),
        (
            {"test_a.py": "", "tox.ini": "[testenv]\ncommands = coverage run -m pytest -x --doctest-modules {posargs}"},
            "--doctest-modules ",
        ),
        ({"tests.py": ""}, "-o 'python_files=test*.py *_test.py *_tests.py' "),
    ],
)
def test_the_command_keeps_the_projects_options_but_for_coverage_lint_and_stopping_early(files, options):
    expected = f'python -m pytest --continue-on-collection-errors {options}--junitxml="$JUNIT_XML" "$@"'
    assert python_runner(project(files), 11).command == expected


@pytest.mark.parametrize(
    ("files", "settings", "reason"),
    [
        ({"pyproject.toml": "[project"}, {}, "pyproject.toml is not valid TOML"),
        ({"pyproject.toml": 'project = "text"'}, {}, "cannot be understood"),
        ({"pyproject.toml": HEAD + EXTRAS}, {"extras": ["tset"]}, "no extra tset. It has: tests, more, docs"),
        ({"pyproject.toml": HEAD}, {"requirements": ["gone.txt"]}, "There is no gone.txt"),
        ({"pyproject.toml": HEAD}, {"project": "gone"}, "There is no folder gone"),
        ({"pyproject.toml": HEAD}, {"language": "go"}, "No go.mod lies above"),
        ({"pyproject.toml": HEAD + 'requires-python = ">=3.99"'}, {}, "needs Python >=3.99"),
    ],
)
def test_what_cannot_be_built_is_refused_with_a_reason(build, registry, files, settings, reason):
    with pytest.raises(InstallError, match=reason):
        build(files | {"test_a.py": ""}, **settings)
    assert not registry.requests


def test_the_systems_python_is_preferred():
    assert find_interpreter(None, SpecifierSet(">=3.8")).is_visible
