"""A git-style patch between two trees of files."""

import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.toolchain.programs import find_git
from agentlab_pipeline.workspace.scratch import scratch_folder

MAX_PATCH_BYTES = 2 * 2**20
MAX_FILE_PATCH_BYTES = 256 * 2**10
# Git calls a larger file binary, which also bounds the time that comparing it takes.
MAX_COMPARED_BYTES = 2**20
HEADER = b"diff --git "


def diff_trees(before: Mapping[str, File], after: Mapping[str, File]) -> str:
    """A change that passes a limit is named, and its lines are left out."""
    with scratch_folder() as scratch:
        # Copies named `a` and `b` give the usual prefixes. Git runs above them, outside any repository,
        # so it reads no configuration, attributes or ignore file of theirs.
        write_tree({path: file for path, file in before.items() if file != after.get(path)}, scratch / "a")
        write_tree({path: file for path, file in after.items() if file != before.get(path)}, scratch / "b")
        options = ["-c", f"core.bigFileThreshold={MAX_COMPARED_BYTES}", "-c", "core.quotePath=false"]
        done = subprocess.run(
            [find_git(), *options, "diff", "--no-index", "--no-renames", "--no-prefix", "--output=patch", "a", "b"],
            cwd=scratch,
            env={"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(scratch.parent)},
            capture_output=True,
            # Ctrl-C must not reach it while a paid result is being stored.
            start_new_session=True,
        )
        if done.returncode not in (0, 1):
            raise AttemptError(f"git diff failed: {done.stderr.decode(errors='replace').strip()}")
        return _bounded(scratch / "patch").decode(errors="replace")


def _bounded(patch_file: Path) -> bytes:
    patch = bytearray()
    for header, body in _changes(patch_file):
        if len(patch) > MAX_PATCH_BYTES:
            return bytes(patch + b"# Further changes are left out: the patch is too large.\n")
        patch += header + (body if len(body) <= MAX_FILE_PATCH_BYTES else b"# This change is too large to show.\n")
    return bytes(patch)


def _changes(patch_file: Path) -> Iterator[tuple[bytes, bytearray]]:
    header, body = b"", bytearray()
    with patch_file.open("rb") as lines:
        for line in lines:
            if line.startswith(HEADER):
                yield header, body
                header, body = _with_both_prefixes(line), bytearray()
            elif len(body) <= MAX_FILE_PATCH_BYTES:
                body += line
    yield header, body


def _with_both_prefixes(header: bytes) -> bytes:
    """For an added or deleted file, git repeats the one path that it has. Both halves are equally long."""
    paths = header.removeprefix(HEADER).removesuffix(b"\n")
    half = paths[: len(paths) // 2]
    quote, name = (b'"', half[2:]) if half.startswith(b'"') else (b"", half[1:])
    return HEADER + quote + b"a" + name + b" " + quote + b"b" + name + b"\n"
