"""Where everything that an agent wrote or asked for runs. See docs/sandbox.md."""

from agentlab_pipeline.workspace.sandbox.backend import SandboxProcess
from agentlab_pipeline.workspace.sandbox.capture import CommandResult
from agentlab_pipeline.workspace.sandbox.layout import HOME, WORKSPACE, Mount, SandboxLimits
from agentlab_pipeline.workspace.sandbox.node import browser_mounts, playwright_mount
from agentlab_pipeline.workspace.sandbox.root import Root
from agentlab_pipeline.workspace.sandbox.sandbox import Provisions, Sandbox
from agentlab_pipeline.workspace.sandbox.time_limit import TimeLimit, stretch_now

__all__ = [
    "HOME",
    "WORKSPACE",
    "CommandResult",
    "Mount",
    "Provisions",
    "Root",
    "Sandbox",
    "SandboxLimits",
    "SandboxProcess",
    "TimeLimit",
    "browser_mounts",
    "playwright_mount",
    "stretch_now",
]
