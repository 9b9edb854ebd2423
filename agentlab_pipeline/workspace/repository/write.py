"""Writes a workspace's `.git`. It is only ever written: nothing on the host reads one, or runs git on it."""

import os
import re
from collections.abc import Collection, Mapping

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.recent import Recent
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.repository.objects import Commit
from agentlab_pipeline.workspace.sandbox.bubblewrap.root import AGENT_ID
from agentlab_pipeline.workspace.scratch import remove_tree

GIT = ".git"
_CONFIG = b"[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n\tlogallrefupdates = true\n"
# The commit has the files' own bytes. A project's .gitattributes would have git convert them, and find them changed.
_ATTRIBUTES = b"* -text !eol -ident !filter !working-tree-encoding\n"

_commits = Recent[Commit](lambda commit: sum(map(len, commit.pack)))


def write_repository(checkout: Checkout, files: Mapping[str, File], excluded: Collection[str] = ()) -> None:
    """In place of any that is there. `files` are in the folder as they are given, and `excluded` paths stay unseen."""
    files = dict(files)
    for path in [path for path in files if GIT in path and GIT in path.split("/")]:
        del files[path]
    commit, git = _commits.get(files, lambda: Commit(files)), checkout.folder / GIT
    if os.path.lexists(git):
        remove_tree(git)
    pack = f"objects/pack/{commit.pack_name}"
    contents = {
        "HEAD": [b"ref: refs/heads/main\n"],
        "config": [_CONFIG],
        "refs/heads/main": [f"{commit.id}\n".encode()],
        "info/attributes": [_ATTRIBUTES],
        "info/exclude": [_pattern(path) for path in sorted(excluded)],
        f"{pack}.pack": commit.pack,
        f"{pack}.idx": [commit.pack_index],
        "index": [commit.index(checkout.stamps, checkout.modified_s, AGENT_ID)],
    }
    git.mkdir()
    for folder in ("hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags"):
        (git / folder).mkdir(parents=True)
    for name, parts in contents.items():
        with (git / name).open("xb", 2**20) as file:
            file.writelines(parts)


def _pattern(path: str) -> bytes:
    return os.fsencode("/" + re.sub(r"[\n\r]", "?", re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)) + "\n")
