"""One thing that a source file offers to other files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Definition:
    path: str
    # The class or type that it is a member of.
    owner: str
    name: str
    # As written, with no body and no value.
    signature: str
    is_public: bool
    # From 0.
    lines: range
    # Its docstring or comment.
    doc: str = ""
    # Their names, or in Go their types and those of the results. None unless it is a function.
    parameters: tuple[str, ...] | None = None
    # Where the tests expect to find it, if they say so.
    imported_from: str = ""

    @property
    def called_as(self) -> str:
        return self.owner if self.name in ("__init__", "constructor", "initialize", "__construct") else self.name
