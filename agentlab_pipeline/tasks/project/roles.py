"""Tells a project's tests, and its runner's settings, from its product.

A test-like name only makes a file a candidate. What the product imports or the reference changes is product.
"""

import posixpath
import re
from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from agentlab_pipeline.core.blobs import File, once_per_file
from agentlab_pipeline.core.paths import all_folders, folders_of
from agentlab_pipeline.tasks.project.declarations import declared_in
from agentlab_pipeline.tasks.project.imports import Imports, reachable
from agentlab_pipeline.tasks.project.syntax import family_of
from agentlab_pipeline.tasks.trees import MAX_FILES

_HERE = Path(__file__).parent
_RUNNER_SETTINGS, _BUILD_SETTINGS = (
    GitIgnoreSpec.from_lines((_HERE / f"{kind}_settings.txt").read_text().splitlines()) for kind in ("runner", "build")
)
_CODE = re.compile(
    r".*\.(?:py|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kt|scala|groovy|php|cs|fs|c|cc|cpp|cxx|h|hh|hpp|swift|exs?|erl|sh"
    r"|bats|lua|p[lm]|xs|dart|zig|hs|ml|clj|jl|R|nim|cr)|(?:.*/)?x?t/.*\.t"
)
# What runners look for unless they are told otherwise.
_TEST_NAME = re.compile(r"(?:tests?(?:[-_].*)?|.*[-_.](?:test|spec|test-d)|.*[a-z](?:Tests?|Spec))\.\w+")
_TEST_FOLDERS = {"test", "tests", "__tests__", "spec", "specs", "testing", "e2e"}
# Those of Perl, Swift, PHP and .NET.
_OTHER_TEST_FOLDER = re.compile(r"x?t|(?:[\w.]+\.)?Tests?")
# How a file in a test folder declares tests, in the languages that are not parsed.
_DECLARES_TESTS = re.compile(
    rb"#\[(?:\w+::)?test\]|@[Tt]est\b|\[(?:Fact|Theory|Test\w*)\]|TestCase\b|\bTEST\w*\(|\bdef test_|\buse Test2?::"
    rb"|^\s*(?:RSpec\.)?describe\b|\bmain *\(",
    re.MULTILINE,
)
# Only tests have these.
_TEST_DATA = re.compile(r"(?:.*/)?(?:(?:__mocks__|__snapshots__|__fixtures__|testdata)/.*|.*\.snap|.*\.snapshot)")
# The product may have these too.
_DATA_FOLDER = re.compile(r"(?:.*/)?(fixtures?|test[-_]data|test[-_]fixtures|snapshots|golden)/.*")
_HELPER = re.compile(r"test[-_.]?(?:util|help|support|setup)|helper|fixture|assertion", re.IGNORECASE)
_USES_A_TEST_LIBRARY = re.compile(
    rb"""["'](?:(?:node:)?assert(?:/strict)?|node:test|chai|vitest|@jest/globals|testing|tsd)["']|\bexpect\("""
    rb"|^(?:import|from) (?:pytest|unittest)\b",
    re.MULTILINE,
)
# They are asked of every file of a tree, and again for each task.
_once_per_path = lru_cache(maxsize=2 * MAX_FILES)


@_once_per_path
def is_code(path: str) -> bool:
    return bool(_CODE.fullmatch(path))


class Roles:
    """`collected` are the files that the runner was seen to take, and `needed` those that the reference changes."""

    def __init__(
        self, files: Mapping[str, File], collected: Collection[str] = (), needed: Collection[str] = ()
    ) -> None:
        self._files, self._collected, self._needed = files, set(collected), set(needed)

    def is_test_code(self, path: str) -> bool:
        """A test, or a helper or data of the tests'. The file need not exist yet."""
        if not (path in self._collected or could_be_test_code(path)):
            return False
        if path in self._needed:
            return path in self.tests and _declares_tests(path, self._files[path])
        if path in self._product:
            return self._is_helper(path) and self._in_test_folder(path)
        return path in self.tests or self._supports_tests(path)

    def is_setting(self, path: str) -> bool:
        if path.endswith(".pyc"):
            return True
        if _RUNNER_SETTINGS.match_file(path):
            return self._can_reach_tests(path)
        is_vendored = path.startswith("vendor/") and "vendor/modules.txt" in self._files
        return path not in self._needed and (
            is_vendored or (_BUILD_SETTINGS.match_file(path) and self._can_reach_tests(path))
        )

    def for_the_tests(self, paths: Collection[str]) -> set[str]:
        """Those of a commit's files that are tests or runner settings. A build's settings may be part of its fix."""
        settings = {path for path in paths if _RUNNER_SETTINGS.match_file(path) and self._can_reach_tests(path)}
        return settings | {path for path in paths if self.is_test_code(path)}

    def is_imported_by_product(self, path: str) -> bool:
        return path in self._product

    @cached_property
    def tests(self) -> set[str]:
        """The files that a runner takes for tests."""
        return {path for path, file in self._files.items() if path in self._collected or _is_test(path, file)}

    def _supports_tests(self, path: str) -> bool:
        if _TEST_DATA.fullmatch(path) or self._is_helper(path) or self._in_test_folder(path):
            return True
        data = _DATA_FOLDER.fullmatch(path)
        return bool(data and not is_code(path) and self._only_tests_mention(data[1]))

    def _is_helper(self, path: str) -> bool:
        file = self._files.get(path)
        return bool(file and is_code(path) and _HELPER.search(path) and _USES_A_TEST_LIBRARY.search(file.content))

    def _in_test_folder(self, path: str) -> bool:
        return not self._test_folders.isdisjoint(folders_of(path))

    @cached_property
    def _test_folders(self) -> set[str]:
        """At the top, a name settles it. Further down, the folder must hold tests and nothing of the product's."""
        with_tests = all_folders(self.tests - self._product)
        with_product = all_folders(self._product | self._needed | self._subjects)
        named = {folder for folder in with_tests if posixpath.basename(folder) in _TEST_FOLDERS}
        unparsed = all_folders(path for path in self.tests - self._product if family_of(path) is None)
        named |= {folder for folder in unparsed if _OTHER_TEST_FOLDER.fullmatch(posixpath.basename(folder))}
        packages = {posixpath.dirname(path) for path in self.tests if path.endswith(".go")}
        return {"test", "tests"} | (named & {"spec", "__tests__"}) | (named - with_product - packages)

    @cached_property
    def _subjects(self) -> set[str]:
        """The files that lie beside a test of their own name, as `a.js` does beside `a.test.js`."""
        paired = {re.sub(r"\.(test|spec)(?=\.\w+$)", "", path) for path in self.tests}
        return (paired & self._files.keys()) - self.tests

    @cached_property
    def _product(self) -> set[str]:
        """The candidates that the product imports, itself or through others."""
        candidates = {path for path in self._files if path in self._collected or could_be_test_code(path)}
        imports = Imports(candidates)
        starts = [path for path in self._files if path in self._needed or path not in candidates]
        starts = [path for path in starts if is_code(path) and not is_any_setting(path)]
        starts = [path for path in starts if not (path in candidates and path in self.tests)]
        return reachable(starts, lambda path: imports.of_file(path, self._files[path]))

    def _only_tests_mention(self, word: str) -> bool:
        mention = re.compile(rb"""["'`/]%b["'`/]""" % re.escape(word).encode())
        users = {path for path, file in self._files.items() if is_code(path) and mention.search(file.content)}
        return bool(users) and all(could_be_test_code(path) or is_any_setting(path) for path in users)

    def _can_reach_tests(self, path: str) -> bool:
        folder = re.sub(r"(?:^|/)(?:\.cargo|\.mvn|gradle|[^/]*-info)(?:/.*)?$", "", posixpath.dirname(path))
        is_loaded_anyway = posixpath.basename(path).startswith(("sitecustomize", "usercustomize")) or "-info/" in path
        return is_loaded_anyway or folder in self._above_tests or self._in_test_folder(path)

    @cached_property
    def _above_tests(self) -> set[str]:
        return {"", *all_folders(self.tests)}


@once_per_file
def _is_test(path: str, file: File) -> bool:
    if not is_code(path) or _TEST_DATA.fullmatch(path):
        return False
    is_named = bool(_TEST_NAME.fullmatch(posixpath.basename(path)))
    if family_of(path) == "go":
        return path.endswith("_test.go")
    if family_of(path) is None:
        folders = path.split("/")[:-1]
        # The product lies there, whatever its name: `lib/Test/More.pm`, `src/main/java/RequestSpec.java`.
        if "/src/main/" in f"/{path}" or (path.startswith("lib/") and _TEST_FOLDERS.isdisjoint(folders)):
            return False
        declares = any(map(_is_named_for_tests, folders)) and bool(_DECLARES_TESTS.search(file.content))
        return is_named or declares or path.endswith((".t", ".bats"))
    if is_named and _USES_A_TEST_LIBRARY.search(file.content):
        return True
    return (is_named or not _TEST_FOLDERS.isdisjoint(path.split("/"))) and _declares_tests(path, file)


def _is_named_for_tests(folder: str) -> bool:
    return folder in _TEST_FOLDERS or bool(_OTHER_TEST_FOLDER.fullmatch(folder))


def _declares_tests(path: str, file: File) -> bool:
    return family_of(path) is None or bool(declared_in(path, file))


def is_build_setting(path: str) -> bool:
    return _BUILD_SETTINGS.match_file(path)


@_once_per_path
def is_any_setting(path: str) -> bool:
    return bool(_RUNNER_SETTINGS.match_file(path) or _BUILD_SETTINGS.match_file(path))


@_once_per_path
def could_be_test_code(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(
        any(map(_is_named_for_tests, folders))
        or (is_code(path) and (name.endswith(".bats") or _TEST_NAME.fullmatch(name) or _HELPER.search(path)))
        or _TEST_DATA.fullmatch(path)
        or _DATA_FOLDER.fullmatch(path)
    )
