"""The `mine` section of a suite's shared file."""

from pydantic import Field

from agentlab_pipeline.core.form import Form


class MineSettings(Form):
    """Which commits `agentlab mine` takes."""

    max_files: int = Field(default=20, ge=1)
    """A fix that changes more source files is a sweeping change."""
    max_lines: int = Field(default=500, ge=1)
    """So is one that adds and removes more lines in them."""
    whole_suite_s: float = Field(default=60, ge=0, le=3600)
    """If the project's tests take longer, a task runs only those that belong to its change."""
    keep_thin: bool = True
    """Whether a task with a thin prompt is kept."""
