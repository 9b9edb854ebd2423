"""The test command: the project's own runner, flags and build, with a JUnit reporter and nothing else."""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from agentlab_pipeline.environments.recipes.node.packages import DEPENDENCIES, Packages
from agentlab_pipeline.environments.recipes.node.scripts import Step, plain, program_of, steps_of, words_of
from agentlab_pipeline.environments.recipes.recipe import (
    ENVIRONMENT,
    InstallError,
    Project,
    Runner,
    as_argument,
    by_default,
)

JEST_REPORTER = f"{ENVIRONMENT}/reporters/node_modules/jest-junit"
_TO_JUNIT = f'| node {ENVIRONMENT}/setup/tap-to-junit.cjs "$JUNIT_XML"'
_MOCHA_CONFIG = f"{ENVIRONMENT}/setup/mocharc.cjs"


class Kind(NamedTuple):
    """How a runner's command line reads. Each pattern is of whole options."""

    takes_a_value: str
    # Coverage, watching, stopping early, writing snapshots, and reporters.
    unwanted: str
    ending: str
    # Before the project's own words.
    variables: str = ""


_JEST = Kind(
    r"-[ctw]|--(config|env|rootDir|maxWorkers|test[A-Z]\w+|selectProjects|projects|reporters|outputFile|coverage[A-Z]\w+"
    r"|collectCoverageFrom|setupFiles\w*|preset|roots|workerIdleMemoryLimit|transform\w*)",
    r"-[buo]|--(no-)?(coverage.*|collect-?[cC]overage.*|watch.*|bail|update-?[sS]napshot|reporters|json|outputFile|ci"
    r"|onlyChanged|testResultsProcessor|notify|colors?)",
    f'--reporters=default --reporters={JEST_REPORTER} --ci ${{1:+--runTestsByPath}} "$@"',
    'JEST_JUNIT_OUTPUT_FILE="$JUNIT_XML" JEST_JUNIT_CLASSNAME={filepath}',
)
_MOCHA = Kind(
    r"-[rRutsgfOnj]|--(require|reporter(-options?)?|ui|timeouts?|slow|[fg]+rep|config|opts|file|extensions?|ignore|exclude"
    r"|compilers|globals?|retries|spec|(experimental-)?loader|import|node-option|jobs|package|watch-\w+|project)",
    r"-[bwROcpj]|--(bail|watch.*|reporter.*|growl|colors?|exit|parallel|jobs|inspect.*)",
    '--reporter xunit --reporter-option output="$JUNIT_XML" --exit "$@"',
)
_NODE = Kind(
    r"-[rC]|--(require|import|(experimental-)?loader|conditions|env-file|test-(reporter.*|concurrency|timeout|\w+-pattern"
    r"|coverage-.*))",
    r"--(experimental-test-coverage|test-coverage-.*|watch|test-reporter.*|test-update-snapshots)",
    '--test-reporter=junit --test-reporter-destination="$JUNIT_XML" "$@"',
)
_VITEST = Kind(
    r"-[crt]|--(config|root|dir|project|environment|pool|mode|reporter|outputFile.*|bail|retry|exclude|\w+Timeout|m\w+Workers"
    r"|testNamePattern|coverage\.(provider|reporter|include|exclude))",
    r"-[uw]|--(no-)?(coverage.*|watch|update|bail|reporter|outputFile.*|ui|open|run|changed|typecheck.*)",
    '--reporter=default --reporter=junit --outputFile="$JUNIT_XML" "$@"',
)
KINDS = {
    "vitest": _VITEST,
    "jest": _JEST,
    "mocha": _MOCHA,
    "ts-mocha": _MOCHA._replace(
        unwanted=_MOCHA.unwanted.replace("cpj", "cj"), takes_a_value=f"-p|{_MOCHA.takes_a_value}"
    ),
    "node": _NODE,
    "tsx": _NODE,
    "ava": Kind(
        r"-[mcT]|--(match|concurrency|timeout|config)",
        r"-[uwtv]|--(fail-fast|watch|update-snapshots|tap|verbose)",
        f'--tap "$@" {_TO_JUNIT}',
    ),
    "tape": Kind(r"-[ri]|--(require|ignore)", r"(?!)", f'"$@" {_TO_JUNIT} --by-comment'),
    **dict.fromkeys(("react-scripts", "tsdx", "dts", "craco"), _JEST),
}
_BUILDERS = {"tsc", "babel", "rollup", "tsup", "tsdown", "unbuild", "esbuild", "webpack", "swc", "microbundle", "tshy"}
_BUILD_SCRIPT = re.compile(r"(^|:)(build|compile|generate|bundle)($|:)")
_LINT = re.compile(r"lint|prettier|format|--noEmit|--watch|docs?\b|automd|size")
_SCRIPT = r"\.[cm]?[jt]sx?$"
_NAMED_AS_A_TEST = re.compile(rf"(^|[/._-])(test|spec)(-d|s)?{_SCRIPT}|(^|/)test[-_][^/]*{_SCRIPT}")
_AMONG_TESTS = re.compile(rf"(^|/)(tests?|specs?|__tests__)/.*{_SCRIPT}")
_SUPPORT = re.compile(
    r"(^|/)_*(fixtures?|support|helpers?|mocks?|snapshots|common|setup)_*[/.]|\.d\.ts$|(^|/)_[^_/][^/]*$"
)


def node_runner(packages: Packages) -> Runner:
    """In a workspace with no runner of its own, the root's runs the tests."""
    for folder in dict.fromkeys((packages.own, ".")):
        if found := _find(packages, folder):
            return _runner(packages, folder, *found)
    script = packages.project.settings.script or "test"
    raise InstallError(f"The `{script}` script runs none of Vitest, Jest, Mocha, node --test, AVA and tape.")


def _find(packages: Packages, folder: str) -> tuple[list[Step], Step] | None:
    """The steps before the runner's, and that one from the runner's name on."""
    manifest, chosen = packages.manifests[folder], packages.project.settings.script
    scripts = manifest.get("scripts") or {}
    others = sorted((name for name in scripts if re.match(r"tests?:|unit", name)), key=lambda name: "unit" not in name)
    for name in [chosen] if chosen else ["test", *others]:
        steps = steps_of(scripts, name)
        for at, step in enumerate(steps):
            if found := _from_the_runner_on(step):
                return steps[:at], found
    listed = {name for kind in DEPENDENCIES for name in manifest.get(kind) or {}}
    runner = next((name for name in ("vitest", "jest", "mocha", "ava") if name in listed), None)
    return ([], Step([], [runner], ())) if runner and not chosen else None


def _from_the_runner_on(step: Step) -> Step | None:
    in_packages = (re.search(r"node_modules/(vitest|jest|mocha)/.*(bin|cli)", word) for word in step.words)
    programs = [
        found[1] if found else program_of(word).removeprefix("_")
        for word, found in zip(step.words, in_packages, strict=True)
    ]
    if programs[0] in ("echo", "rm", "rimraf", "eslint", "tsc", "cd", "mkdir") or "--typecheck.only" in step.words:
        return None
    for at, program in enumerate(programs):
        is_node = program in ("node", "tsx")
        if program not in KINDS or (is_node and "--test" not in step.words[at:]):
            continue
        if KINDS[program] is _JEST and program != "jest" and step.words[at + 1 : at + 2] != ["test"]:
            continue
        variables = step.variables + [word for word in step.words[:at] if re.match(r"[A-Z_]+=", word)]
        if "node" in programs[:at] and (options := step.words[programs.index("node") + 1 : at]):
            # Not every option of Node's is allowed in NODE_OPTIONS.
            return Step(variables, [" ".join(["node", *options, step.words[at]]), *step.words[at + 1 :]], (program,))
        return Step(variables, [program, *step.words[at + 1 :]], (program,))
    return None


def _runner(packages: Packages, folder: str, before: Sequence[Step], step: Step) -> Runner:
    place = packages.path(folder)
    project = Project(packages.project.files, "" if place == "." else place, packages.project.settings)
    name = step.scripts[0] if step.scripts else step.words[0]
    kind, program, words = KINDS[name], step.words[:1], [word for word in step.words[1:] if word != "--"]
    if name == "vitest":
        program, words = [*program, "run"], words[1:] if words[:1] in (["run"], ["watch"], ["dev"]) else words
    elif kind is _JEST and name != "jest":
        program, words = [*program, "test"], words[1:]
    elif "mocha" in name and "--opts" not in words and (old := project.text(project.path("test/mocha.opts"))):
        program, words = (
            [*program, "--opts", "/dev/null"],
            [*map(_quoted, words_of(re.sub(r"(?m)^#.*", "", old))), *words],
        )
    options, paths = _split(kind, words)
    further, options = _against_the_config(project, name, options)
    variables = filter(None, [*step.variables, kind.variables, *further])
    builds = _builds(project, packages.manifests[folder], before)
    lines = ['export PATH="$PWD/node_modules/.bin:$PATH"'] if folder != "." else []
    lines += [" ".join([*one.variables, *one.words]) for one in builds]
    lines += ["set -o pipefail"] if _TO_JUNIT in kind.ending else []
    # Jest's are patterns, where those that we give are paths.
    ending = kind.ending.replace("${1:+--runTestsByPath} ", "") if paths else kind.ending
    lines += [*by_default(paths), " ".join([*variables, *program, *options, ending])]
    tops = {re.sub(r"^\./", "", plain(path)).split("/")[0] for path in paths if "/" in path.removeprefix("./")}
    present = {path.split("/")[0] for path in project.inside(project.files)}
    tests_are_built = bool(builds) and any("*" not in top and top not in present for top in tops)

    def arguments(files: Collection[str]) -> list[str]:
        found = [] if tests_are_built else _test_files(project, files)
        return [
            path for path in found if not paths or kind in (_JEST, _VITEST) or any(_names(one, path) for one in paths)
        ]

    return Runner(project.in_its_folder(*lines), arguments)


def _names(word: str, path: str) -> bool:
    """Whether a word of the script stands for that file. It may err towards yes."""
    pattern = re.sub(r"[?*+@!]?\([^)]*\)|\{[^}]*\}|\*\*/", "*", posixpath.normpath(plain(word).replace("\\", "")))
    return pattern == "." or any(fnmatch.fnmatch(path, pattern + ending) for ending in ("", "/*", ".*"))


def _quoted(word: str) -> str:
    return f"'{word}'" if re.search(r"[*{]", word) and plain(word) == word else word


def _split(kind: Kind, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The options that stay, and the test files."""
    options, paths, rest = list[str](), list[str](), list(words)
    while rest:
        word = rest.pop(0)
        name, equals, value = word.partition("=")
        follows = rest and not equals and not rest[0].startswith("-")
        has_value = follows and (re.fullmatch(kind.takes_a_value, name) or re.fullmatch(r"true|false|\d+", rest[0]))
        if not word.startswith("-"):
            paths.append(word)
        elif name == "--spec":
            paths.append(rest.pop(0) if has_value else value)
        else:
            option = [word, rest.pop(0)] if has_value else [word]
            options += [] if re.fullmatch(kind.unwanted, name) else option
    return options, paths


def _against_the_config(project: Project, name: str, options: list[str]) -> tuple[list[str], list[str]]:
    """Variables and options that turn off what the runner's settings turn on. Older releases would refuse some."""
    stems = {"vitest": "vite", "ts-mocha": "mocha"}.get(name, "jest" if KINDS[name] is _JEST else name)
    named = {posixpath.normpath(plain(word).rpartition("=")[2]) for word in options}
    files = [path for path in project.inside(project.files) if path in named or re.fullmatch(rf"\.?{stems}[^/]*", path)]
    in_manifest = re.search(rf'"{stems}"\s*:\s*\{{.*', project.text(project.path("package.json")), re.DOTALL)
    config = "\n".join([*(project.text(project.path(path)) for path in files), in_manifest[0] if in_manifest else ""])
    against = {
        "jest": {r"collectCoverage\b": "--coverage=false", r"\bbail\b": "--bail=0"},
        "vite": {r"coverage\W+(?s:.*)\benabled\W+(?!false)": "--coverage.enabled=false", r"\bbail\b": "--bail=0"},
        "mocha": {r"\bbail\b": "--no-bail", r"\bparallel\b": "--no-parallel"},
        "ava": {r"failFast": "--no-fail-fast"},
    }
    options = options + [option for sign, option in against.get(stems, {}).items() if re.search(sign, config)]
    if stems == "mocha" and re.search(r"""\b(spec|reporter-?[oO]ptions?)["']?\s*:""", config):
        # Mocha would add the files of its settings to those that it is given.
        at = options.index("--config") if "--config" in options else len(options)
        own = options[at + 1 : at + 2]
        variables = ["FILES_GIVEN=${1:+1}", *(f"OWN_MOCHA_CONFIG={one}" for one in own)]
        return variables, [*options[:at], *options[at + 2 :], "--no-package", "--config", _MOCHA_CONFIG]
    return [], options


def _builds(project: Project, manifest: dict[str, object], before: Sequence[Step]) -> list[Step]:
    def builds(step: Step) -> bool:
        is_build = program_of(step.words[0]) in _BUILDERS or any(map(_BUILD_SCRIPT.search, step.scripts))
        return is_build and not _LINT.search(" ".join([*step.words, *step.scripts]))

    scripts = manifest.get("scripts")
    if (found := list(filter(builds, before))) or not isinstance(scripts, dict):
        return found
    return list(filter(builds, steps_of(scripts, "build"))) if _tests_import_a_build(project, manifest) else []


def _tests_import_a_build(project: Project, manifest: dict[str, object]) -> bool:
    paths = project.inside(project.files)
    missing = {"dist", "lib", "build"} - {path.split("/")[0] for path in paths}
    targets = [rf"(\.\./)+({'|'.join(missing)})(/[^'\"]*)?"] if missing else []
    if re.sub(r"^\./", "", str(manifest.get("main", ""))).split("/")[0] in missing:
        targets.append(r"\.\./?")
    imported = re.compile(rf"""(from|require\()\s*["']({"|".join(targets)})["']""")
    tests = (path for path in paths if re.match(r"(tests?|specs?)/[^/]*$", path))
    return bool(targets) and any(imported.search(project.text(project.path(path))) for path in tests)


def _test_files(project: Project, files: Collection[str]) -> list[str]:
    """A snapshot stands for its test. Where tests have a name of their own, other files beside them are helpers."""
    paths = {re.sub(r"__snapshots__/(.*)\.snap$", r"\1", path) for path in files}
    among = [path for path in project.inside(project.files) if _AMONG_TESTS.search(path) and not _SUPPORT.search(path)]
    by_name = 2 * sum(bool(_NAMED_AS_A_TEST.search(path)) for path in among) > len(among)
    return [
        as_argument(path)
        for path in project.inside(paths & project.files.keys())
        if (_NAMED_AS_A_TEST.search(path) and not re.search(r"fixtures?_*/", path)) or (not by_name and path in among)
    ]
