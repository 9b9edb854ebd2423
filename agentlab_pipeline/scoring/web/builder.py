"""Builds and type-checks a project in the sandbox."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agentlab_pipeline.core.blobs import File, changed_from
from agentlab_pipeline.core.score import Check, Outcome
from agentlab_pipeline.scoring.criteria import failed, passed, skipped
from agentlab_pipeline.scoring.web.install import INSTALL, Substitution, substitute
from agentlab_pipeline.scoring.web.project import Project
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.toolchain.node_tools import node_tools
from agentlab_pipeline.workspace.reuse import checked_out
from agentlab_pipeline.workspace.sandbox import CommandResult, Mount, Sandbox
from agentlab_pipeline.workspace.snapshot import kept_if_new
from agentlab_pipeline.workspace.task_sandbox import task_provisions

STEP_TIMEOUT_S = 300
EVIDENCE_CHARACTERS = 1500
# For a project that brings no compiler or bundler of its own.
OUR_TOOLS = Path(__file__).parent / "build_tools"
OUR_TOOLS_INSIDE = "/opt/build-tools"
TSC_DEFAULTS = ("--target", "es2022", "--module", "es2022", "--moduleResolution", "bundler", "--jsx", "react-jsx")
TEST_FILE = re.compile(r"(^|/)(tests?|__tests__)/|\.(test|spec)\.")


@dataclass(frozen=True)
class Build:
    succeeds: Check
    compiles: Check
    # What the build added or changed, by path from the submission's top folder.
    written: dict[str, File]
    # What ran to make the page.
    note: str
    # Set when the build failed and the offline cache may be why.
    unjudged: str | None


def build_project(task: Task, files: Mapping[str, File], project: Project) -> Build:
    with checked_out(kept_if_new(files)) as work:
        tools = Mount(node_tools(OUR_TOOLS), OUR_TOOLS_INSIDE)
        with Sandbox(work.folder, mounts=[tools], provisions=task_provisions(task)._replace(npm=True)) as sandbox:
            steps = _Steps(sandbox, project, files)
            steps.install()
            succeeds, note = steps.build()
            compiles = steps.type_check()
        changed = changed_from(files, work.capture(work.files).files)
    written = {path: file for path, file in changed.items() if path not in files or files[path].content != file.content}
    return Build(succeeds, compiles, written, note + steps.caveat, steps.unjudged)


class _Steps:
    def __init__(self, sandbox: Sandbox, project: Project, files: Mapping[str, File]) -> None:
        self.sandbox, self.project, self.files = sandbox, project, files
        self.substitution = Substitution()
        self.unjudged: str | None = None

    @property
    def caveat(self) -> str:
        return f" ({'; '.join(self.substitution.changes[:20])})" if self.substitution.changes else ""

    def install(self) -> None:
        if not self.project.manifest.packages or self.run(INSTALL).ok:
            return
        self.substitution = substitute(self.project.manifest)
        original = self.files[str(self.project.folder / "package.json")].content
        self.run(["tee", "package.json"], stdin=self.substitution.manifest_from(original))
        if not self.run([*INSTALL, "--no-package-lock", "--legacy-peer-deps"]).ok:
            self.substitution = Substitution(
                changes=["its packages could not be installed offline"], absent=list(self.project.manifest.packages)
            )
        self.run(["tee", "package.json"], stdin=original)

    def build(self) -> tuple[Check, str]:
        verdict = skipped("There is no build script.")
        if self.project.has_build_script:
            verdict = self.judge_build("npm run build", self.run(["npm", "run", "build"]))
            if verdict.outcome == Outcome.PASS:
                return verdict, "built by npm run build"
        before = "npm run build failed, so " if self.project.has_build_script else ""
        if "vite" in self.project.bundlers:
            # Vite's dev server runs a game that has type errors, so the bot gets to play it too.
            bundled = self.judge_build("vite build", self.run([self.tool("vite"), "build"]))
            note = "built by vite build" if bundled.outcome == Outcome.PASS else "not built: vite build failed"
            return (verdict if self.project.has_build_script else bundled), before + note
        if self.project.typescript and not self.project.bundlers:
            self.run([self.tool("tsc"), *self.what_to_compile()])
            return verdict, before + "compiled by tsc"
        return verdict, before + "not built"

    def type_check(self) -> Check:
        if not self.project.typescript:
            return skipped("There is no TypeScript.")
        return self.judge("tsc --noEmit", self.run([self.tool("tsc"), *self.what_to_compile(), "--noEmit"]))

    def what_to_compile(self) -> list[str]:
        configuration = self.files.get(str(self.project.folder / "tsconfig.json"))
        if configuration is None:
            sources = [f"./{path}" for path in self.project.typescript if not TEST_FILE.search(path)]
            return [*TSC_DEFAULTS, "--skipLibCheck", *(sources or [f"./{self.project.typescript[0]}"])]
        # Vite's templates list no file of their own, so without --build nothing would be checked.
        return ["--build", "--force"] if b'"references"' in configuration.content else ["--project", "."]

    def tool(self, name: str) -> str:
        own = f"node_modules/.bin/{name}"
        return own if self.run(["test", "-x", own]).ok else f"{OUR_TOOLS_INSIDE}/{own}"

    def run(self, argv: Sequence[str], stdin: bytes = b"") -> CommandResult:
        command = ["env", f"--chdir=./{self.project.folder}", *argv]
        return self.sandbox.run(command, timeout_s=STEP_TIMEOUT_S, stretches=True, stdin=stdin, merge_stderr=True)

    def judge_build(self, what: str, result: CommandResult) -> Check:
        verdict = self.judge(what, result)
        self.unjudged = verdict.evidence if verdict.outcome == Outcome.SKIPPED else None
        return verdict

    def judge(self, what: str, result: CommandResult) -> Check:
        if result.ok:
            return passed(f"{what} succeeded{self.caveat}.")
        how = f"took over {STEP_TIMEOUT_S} s" if result.timed_out else f"exited with {result.exit_code}"
        printed = result.output.strip()[:EVIDENCE_CHARACTERS]
        if self.substitution.may_explain(result):
            return skipped(f"{what} cannot be judged offline{self.caveat}: {printed}")
        return failed(f"{what} {how}{self.caveat}: {printed}")
