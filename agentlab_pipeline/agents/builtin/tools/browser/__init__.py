"""The `browser` tool: one Chromium inside the sandbox, started at the first call."""

import json
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from agentlab_pipeline.agents.builtin.tools.browser.chromium import NO_CHROMIUM, chromium_in
from agentlab_pipeline.agents.builtin.tools.context import ToolContext
from agentlab_pipeline.agents.builtin.tools.tool import Tool, ToolOutput, tool
from agentlab_pipeline.core.errors import AttemptError, SetupError
from agentlab_pipeline.core.stopping import in_background
from agentlab_pipeline.workspace.sandbox import Mount, Root, SandboxProcess, browser_mounts, playwright_mount
from agentlab_pipeline.workspace.sandbox.runtime import NODE

TIME_LIMIT_S = 60.0
_LONGEST_ANSWER_BYTES = 2_000_000
_MOUNTED = "/opt/browser"
Action = Literal["open", "press", "click", "type", "read", "evaluate", "screenshot", "wait"]
_NEEDS = {"press": "keys", "type": "text", "evaluate": "script"}


class BrowserArguments(BaseModel):
    action: Action
    url: str = Field(default="index.html", description="open: a file of the project, or a server on localhost.")
    keys: list[str] = Field(default=[], max_length=200, description="press: in order, such as ArrowLeft, Space, a.")
    selector: str = Field(default="", description="click, type, read: a CSS selector, or text=Start.")
    x: float = Field(default=0, allow_inf_nan=False, description="click: with y, a point in place of a selector.")
    y: float = Field(default=0, allow_inf_nan=False)
    text: str = Field(default="", description="type: the text.")
    script: str = Field(default="", description="evaluate: JavaScript to run in the page. Its value is returned.")
    path: str = Field(default="screenshot.png", description="screenshot: where to save it.")
    wait_ms: int = Field(default=100, ge=0, le=30_000, description="How long the page runs on after the action.")

    @field_validator("keys", mode="before")
    @classmethod
    def _one_key(cls, keys: object) -> object:
        return [keys] if isinstance(keys, str) else keys

    @model_validator(mode="after")
    def _has_what_the_action_needs(self) -> Self:
        if (needed := _NEEDS.get(self.action)) and not getattr(self, needed):
            raise ValueError(f"{self.action} needs `{needed}`")
        if self.action == "click" and not (self.selector or {"x", "y"} <= self.model_fields_set):
            raise ValueError("click needs `selector`, or `x` and `y`")
        return self


def mounts(root: Root | None) -> list[Mount]:
    return [*_chromium(root)[1], playwright_mount(), Mount(Path(__file__).parent / "inside", f"{_MOUNTED}/program")]


def _chromium(root: Root | None) -> tuple[str, list[Mount]]:
    if root is None:
        return browser_mounts()
    if not (path := chromium_in(root)):
        raise SetupError(f"The cell cannot run: {NO_CHROMIUM}.")
    return path, []


@dataclass
class _Browser:
    context: ToolContext
    process: SandboxProcess | None = None
    has_started: bool = False

    def close(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            process.close()


def open_browser(context: ToolContext) -> Tool:
    # Nothing has tried an image's before, and the first call comes after the model has been paid.
    if (root := context.sandbox.root) and not (tried := context.run([_chromium(root)[0], "--version"])).ok:
        raise SetupError(f"The image's Chromium does not start: {tried.output.strip()[-500:]}")
    return _use(context.cleanup.enter_context(closing(_Browser(context))))


@tool(
    "browser",
    "Use a page in Chromium, which stays open between calls. Open it first, and again after you change its files. "
    "`read` gives the visible text. Every result also lists new console messages and errors. "
    "A screenshot is saved as a file and is not shown to you.",
    BrowserArguments,
)
def _use(browser: _Browser, arguments: BrowserArguments) -> ToolOutput:
    if browser.process is None or browser.process.poll() is not None:
        browser.close()
        sandbox = browser.context.sandbox
        browser.process = sandbox.spawn([NODE, f"{_MOUNTED}/program/main.mjs", _chromium(sandbox.root)[0]])
    asked = in_background(partial(_exchange, browser.process, arguments.model_dump_json()), "browser")
    try:
        answer = json.loads(browser.context.limiter.wait_for(asked, TIME_LIMIT_S + arguments.wait_ms / 1000))
    except (TimeoutError, ValueError, OSError):
        browser.close()
        return ToolOutput("The browser crashed or stopped answering, and was closed. Open the page again.", True)
    if "cannot_start" in answer and not browser.has_started:
        # A trial with a browser that never works is not the trial that was asked for.
        raise AttemptError(f"Chromium does not start in the sandbox: {answer['text']}")
    browser.has_started = True
    if answer.get("stuck") or "cannot_start" in answer:
        browser.close()
    return ToolOutput(answer["text"], is_error=answer["is_error"])


def _exchange(process: SandboxProcess, request: str) -> bytes:
    process.stdin.write(request.encode() + b"\n")
    process.stdin.flush()
    return process.stdout.readline(_LONGEST_ANSWER_BYTES)
