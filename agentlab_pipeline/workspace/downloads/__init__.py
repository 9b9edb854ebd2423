"""Records what a task's tests download, and replays it where there must be no network."""

from agentlab_pipeline.workspace.downloads.log import DownloadLog
from agentlab_pipeline.workspace.downloads.recording import Recording
from agentlab_pipeline.workspace.downloads.sandbox import served_downloads

__all__ = ["DownloadLog", "Recording", "served_downloads"]
