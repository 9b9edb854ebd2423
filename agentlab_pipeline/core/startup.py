"""Makes a Python process of ours cheaper to start and to end."""

import atexit
import gc
import os

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def start_quickly() -> None:
    """Call it before the large imports."""
    # Imports make many objects and little garbage. Searching them, then and at exit, was a third of a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Pydantic would search every installed package for plugins, which only report on what it validates.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
