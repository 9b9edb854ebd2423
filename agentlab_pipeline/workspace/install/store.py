"""A folder of environments, each named by its content, with an index of what was worked out to make them."""

import json
import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.stopping import current_stop
from agentlab_pipeline.environments.digest import folder_digest
from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.toolchain.cache import cache_folder
from agentlab_pipeline.workspace.scratch import remove_tree

# Raise it when the same pins would give another environment.
BUILDER_VERSION = 1

T = TypeVar("T")

# Kept for this process alone, since the next may find the registry mended.
_failures: dict[Path, InstallError] = {}


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._index = self.folder / ".index"

    def recall(self, key: object) -> Any:
        try:
            return json.loads(self._entry(key).read_bytes())
        except (OSError, ValueError):
            return None

    def remember(self, key: object, answer: object) -> None:
        """Under a lock that covers the key."""
        partial = self._entry(key).with_suffix(".partial")
        partial.write_bytes(canonical_json(answer))
        partial.replace(self._entry(key))

    def remembered(self, key: object, work_out: Callable[[], T], holds: Callable[[T], bool] = lambda _: True) -> T:
        """`holds` says whether an earlier answer is still good."""

        def recalled() -> T | None:
            known: T | None = self.recall(key)
            return known if known is not None and holds(known) else None

        def unless_known() -> T:
            if (answer := recalled()) is None:
                self.remember(key, answer := work_out())
            return answer

        return known if (known := recalled()) is not None else self.alone(key, unless_known)

    def alone(self, key: object, work: Callable[[], T]) -> T:
        """While no other thread or process works on that key. Work that failed to install is not tried again."""
        entry = self._entry(key)
        try:
            if not self._index.is_dir():
                self._index.mkdir(parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
            lock = FileLock(entry.with_suffix(".lock"))
            while not lock.is_locked:
                current_stop().raise_if_set()
                with suppress(Timeout):
                    lock.acquire(timeout=0.5)
        except OSError as error:
            raise SetupError(f"Cannot write in {self.folder}: {error.strerror}.") from None
        try:
            if failure := _failures.get(entry):
                raise InstallError(failure.reason, failure.output)
            return work()
        except InstallError as error:
            _failures[entry] = InstallError(error.reason, error.output)
            raise
        finally:
            lock.release()

    def add(self, built: Path) -> str:
        """Moves the folder in, unless one with its content is there. Returns its name."""
        name = folder_digest(built)[:16]
        self.alone("adding", lambda: self._move_in(built, self.folder / name))
        return name

    def downloads(self, project: str) -> Path:
        folder = cache_folder() / "downloads" / digest_of(os.fsencode(f"{self.folder}\0{project}"))[:16]
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _move_in(self, built: Path, place: Path) -> None:
        # From another file system it is copied, which a kill can interrupt.
        partial = self._index / "adding"
        remove_tree(partial)
        if place.is_dir():
            return
        owner = f"{os.geteuid()}:{os.getegid()}"
        for command in (["/bin/mv", "-T", str(built), str(partial)], ["/bin/chown", "-RhP", owner, str(partial)]):
            if (done := subprocess.run(command, capture_output=True)).returncode:
                remove_tree(partial)
                raise SetupError(f"Cannot write {place}: {done.stderr.decode(errors='replace')[:300].strip()}")
        partial.rename(place)

    def _entry(self, key: object) -> Path:
        return self._index / digest_of(canonical_json([BUILDER_VERSION, os.uname().machine, key]))[:32]
