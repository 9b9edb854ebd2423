"""A task's tests as they are written, and which of them a reported case comes from."""

import glob
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cached_property

from pathspec import GitIgnoreSpec

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.scoring.checkers.hidden_tests.examples import Examples
from agentlab_pipeline.scoring.checkers.hidden_tests.printed import RUST_UNIT_TESTS
from agentlab_pipeline.scoring.checkers.hidden_tests.report import Case
from agentlab_pipeline.tasks.checks import Checks
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.patch import Patch, has_reference, hidden_patch, reference_patch
from agentlab_pipeline.tasks.project.declarations import Declaration, declared_in
from agentlab_pipeline.tasks.project.roles import Roles
from agentlab_pipeline.tasks.project.syntax import family_of
from agentlab_pipeline.tasks.task import TASK_FILE, Task
from agentlab_pipeline.tasks.trees import links_as_files
from agentlab_pipeline.workspace.sandbox import WORKSPACE, Provisions
from agentlab_pipeline.workspace.task_sandbox import task_provisions

# A function's name, and the parameters that pytest, JUnit and unittest put after it.
_PARAMETRISED = re.compile(r"(\w+)(?:(?:\(.*\))?\[.*\]| [(\[].*[)\]])")
_GO_SUBTEST = re.compile(r"((?:Test|Fuzz)\w*)/.*")
_RUST_TESTS = re.compile(rb"#\[(?:cfg\(test\)|(?:\w+::)?test)\].*", re.DOTALL)


def checks_of(task: Task) -> Checks:
    if task.checks is None:
        raise BadInputError(
            f"{task.folder / TASK_FILE}: `checks` is missing. It names the command that runs the tests."
        )
    return task.checks


def without_parameters(case: Case) -> str:
    """The name of the test that this is a case of, where the title shows it."""
    found = _PARAMETRISED.fullmatch(case.title) or _GO_SUBTEST.fullmatch(case.title)
    return case.name.removesuffix(case.title) + found[1] if found else case.name


class Suite:
    def __init__(self, task: Task, collected: Collection[str] = ()) -> None:
        self.task, self.checks, self.collected = task, checks_of(task), collected
        material, self.hidden = load_material(task), hidden_patch(task)
        self.starter, self.links = material.starter | links_as_files(material.links), material.links
        self.reference = reference_patch(task) if has_reference(task) else Patch()
        self.solved = self.hidden.over(self.reference.over(self.starter))
        needed = [path for path, file in self.reference.written.items() if file != self.starter.get(path)]
        self.needed = {*needed, *self.reference.deleted}
        self.roles = Roles(self.starter | self.solved, collected, self.needed)
        self._editable = GitIgnoreSpec.from_lines(self.checks.editable or ["*"])

    def is_editable(self, path: str) -> bool:
        return path in self.checks.editable or self._editable.match_file(path)

    @cached_property
    def provisions(self) -> Provisions:
        """For its sandboxes. The search for copies of the answer is made once for all its runs."""
        return task_provisions(self.task)

    @cached_property
    def test_code(self) -> dict[str, File]:
        """The tests and their helpers, in the languages that can be read. No result changes these."""
        if self.checks.black_box:
            return dict(self.hidden.written)
        return {
            path: file
            for path, file in self.hidden.over(self.starter).items()
            if path in self.hidden.written or (self.roles.is_test_code(path) and path not in self.checks.editable)
            if family_of(path) and not file.link
        }

    @cached_property
    def index(self) -> "Index":
        return Index(self.test_code)

    @cached_property
    def examples(self) -> Examples:
        """The doctests that lie outside the task's own tests."""
        files = {} if self.checks.black_box else self.solved
        own = self.hidden.written.keys() | self.test_code.keys()
        return Examples({path: file for path, file in files.items() if path not in own})

    def ignored(self, names: Mapping[str, Case]) -> set[str]:
        """A Go test fails with any of its subtests, so it is ignored with them."""
        patterns = [_pattern(pattern.split("*")) for pattern in self.checks.ignore]
        found = {
            name
            for name, case in names.items()
            for one in (name, case.name)
            if any(fnmatchcase(one, p) for p in patterns)
        }
        for name in [name for name in found if _GO_SUBTEST.fullmatch(names[name].title)]:
            found |= {name[:at] for at, letter in enumerate(name) if letter == "/" and name[:at] in names}
        return found | {name for name, case in names.items() if self._is_beside_the_fix(case)}

    def _is_beside_the_fix(self, case: Case) -> bool:
        """Rust's unit tests lie in the files that they test, so a result has its own in place of the reference's."""
        module, _, function = case.title.rpartition("::")
        is_unit_test = bool(module) or case.classname.startswith(RUST_UNIT_TESTS)
        return is_unit_test and function in self._inline_tests and not case.classname.startswith("tests/")

    @cached_property
    def _inline_tests(self) -> set[str]:
        """All the words in the test modules of the fix's files, since a macro may declare a test."""
        files = (tree.get(path) for path in self.needed if path.endswith(".rs") for tree in (self.starter, self.solved))
        modules = (_RUST_TESTS.search(file.content) for file in files if file)
        return {word for found in modules if found for word in re.findall(r"\w+", found[0].decode(errors="replace"))}


def _pattern(parts: Iterable[str]) -> str:
    """For `fnmatchcase`: these parts, with anything between them."""
    return "*".join(map(glob.escape, parts))


class Index:
    def __init__(self, files: Mapping[str, File]) -> None:
        self.declared = {path: declared_in(path, file) for path, file in files.items()}
        self._by_title: defaultdict[str, list[Declaration]] = defaultdict(list)
        self._by_pattern: defaultdict[str, list[Declaration]] = defaultdict(list)
        for declaration in (one for some in self.declared.values() for one in some):
            if len(declaration.title) == 1:
                self._by_title[" ".join(declaration.title[0].split())].append(declaration)
            else:
                self._by_pattern["*" + _pattern(" ".join(part.split()) for part in declaration.title)].append(
                    declaration
                )
        self._by_ending: defaultdict[str, list[str]] = defaultdict(list)
        for path in files:
            parts = path.split("/")
            for start in range(len(parts)):
                self._by_ending["/".join(parts[start:])].append(path)

    def file_named_by(self, case: Case) -> str | None:
        """Node reports a plain script as one case, under its path."""
        return self._path(case.title)

    def file_of(self, case: Case) -> str | None:
        modules = case.classname.split(".")[:20]
        dotted = ["/".join(modules[:count]) + ".py" for count in range(len(modules), 0, -1)]
        return next(filter(None, map(self._path, (case.file, case.classname, case.title, *dotted))), None)

    def candidates(self, case: Case) -> list[Declaration]:
        """All that could have given the case. Jest and Vitest put the names of its groups before its title."""
        words, found = case.title.split(" ")[-200:], _PARAMETRISED.fullmatch(case.title)
        if _GO_SUBTEST.fullmatch(case.title) or self.file_named_by(case):
            return []
        titles = {" ".join(words[start:]) for start in range(len(words))} | {found[1] if found else case.title}
        fitting = [one for title in titles for one in self._by_title.get(title, ())]
        fitting += [
            one for pattern, some in self._by_pattern.items() if fnmatchcase(case.title, pattern) for one in some
        ]
        file = self.file_of(case)
        # A test may be declared in a helper or a base class, and reported under the file that uses it.
        return [one for one in fitting if one.path == file] or fitting

    def likeliest(self, case: Case) -> list[Declaration]:
        """The candidates with the longest fixed text in their title."""
        found = self.candidates(case)
        most = max(map(_fixed_length, found), default=0)
        return [one for one in found if _fixed_length(one) == most]

    def collected(self, cases: Iterable[Case]) -> set[str]:
        found = set()
        for case in cases:
            found |= {one.path for one in self.likeliest(case) if _fixed_length(one) or one.path == self.file_of(case)}
            found |= {path} if (path := self.file_named_by(case)) else set()
        return found

    def _path(self, name: str) -> str | None:
        """A runner may count from a subfolder."""
        name = posixpath.normpath(name.removeprefix(f"{WORKSPACE}/"))
        found = self._by_ending.get(name, [])
        return name if name in found else found[0] if len(found) == 1 else None


def _fixed_length(declaration: Declaration) -> int:
    return sum(map(len, declaration.title))
