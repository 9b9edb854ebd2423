"""The packages that a project's tests import, which its lists of requirements for tests often leave out."""

import re
import sys

from packaging.utils import canonicalize_name

from agentlab_pipeline.environments.recipes.recipe import Project

# Projects often name these only in their CI's settings. No other import is taken for a package's name, which anyone
# could have registered.
WELL_KNOWN = ("mock", "six", "hypothesis", "freezegun", "parameterized", "pytz", "typing-extensions", "setuptools")
WELL_KNOWN_PLUGINS = {
    "pytest-mock": re.compile(rb"def test\w*\([^)]*\bmocker\b"),
    "pytest-asyncio": re.compile(rb"pytest\.mark\.asyncio"),
}
_PACKAGE_OF = {
    "yaml": "pyyaml",
    "pil": "pillow",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "bs4": "beautifulsoup4",
    "attr": "attrs",
    "sklearn": "scikit-learn",
    "jwt": "pyjwt",
    "pkg-resources": "setuptools",
}
# Gigabytes, for what is mostly an optional part's tests.
_TOO_LARGE = {"torch", "tensorflow", "jax", "pyspark", "transformers", "ray"}
_TEST = re.compile(r"(^|/)((tests?|testing)/.*|test[^/]*|[^/]*_test|conftest)\.py$")
# One that is indented has a way to do without.
_IMPORT = re.compile(rb"^(?:from|import) ([A-Za-z]\w*)", re.MULTILINE)


def imported_by_tests(project: Project) -> set[str]:
    paths = [path for path in project.inside(project.files) if path.endswith(".py")]
    own = {part.removesuffix(".py") for path in paths for part in path.split("/")}
    tests = [project.files[project.path(path)].content for path in filter(_TEST.search, paths)]
    modules = {name.decode() for content in tests for name in _IMPORT.findall(content)} - own - sys.stdlib_module_names
    names = {_PACKAGE_OF.get(name, name) for name in map(canonicalize_name, modules)} - _TOO_LARGE
    return names | {name for name, sign in WELL_KNOWN_PLUGINS.items() if any(map(sign.search, tests))}
