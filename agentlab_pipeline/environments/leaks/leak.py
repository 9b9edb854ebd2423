"""One place that a sandbox covers."""

from typing import Literal

from agentlab_pipeline.core.record import Record

# What the sandbox shows instead. `node`, `go` and `python` are the starter's code, laid out as that kind of package.
# In an image, `workspace` is a link into the workspace, and what is `empty` is gone.
StandIn = Literal["node", "go", "python", "metadata", "starter_file", "undone", "workspace", "empty"]
CHECKOUT = "a copy of the project"


class Leak(Record):
    # From the folder that was searched.
    path: str
    # What it is, for people.
    what: str
    stand_in: StandIn = "empty"
    # The starter's folder or file from which the stand-in is made.
    source: str = ""
