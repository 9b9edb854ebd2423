"""The repository that `git_init` gives, as git itself finds it in the sandbox."""

import random
from functools import partial

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.workspace.reuse import checked_out
from agentlab_pipeline.workspace.sandbox import Provisions, Sandbox
from agentlab_pipeline.workspace.starting import set_up_for_agent

FILES = {
    ".gitignore": File(b"*.log\nbuilt/\n"),
    ".gitattributes": File(b"* text=auto\n*.txt text eol=lf ident\n"),
    "tracked.log": File(b"ignored, yet tracked\n"),
    "windows.txt": File(b"$Id: 1 $\r\nb\r\n"),
    "run": File(b"#!/bin/sh\n", executable=True),
    "empty": File(b""),
    "large.bin": File(random.Random(0).randbytes(70_000)),
    "gone": File(b"The set-up deletes it.\n"),
    # Git sorts the folder `a` between these.
    **dict.fromkeys(["a.b", "a/x", "a/b/x", "a0", "a-b/x", "é f/\n\udcff"], File(b"same\n")),
}
SETUP = """
set -e
git rev-parse HEAD > built-from.log
mkdir -p built node_modules/a 'odd [1]/__pycache__' && touch built/a node_modules/a/a.js 'odd [1]/__pycache__/a.pyc'
echo 1 > version.py && echo changed >> a0 && rm gone && ln -s /etc/passwd outward && ln -s a inward
git remote add origin /nowhere && git commit -qam "Made by the set-up"
"""


def run(folder, command):
    with Sandbox(folder, provisions=Provisions(npm=False)) as sandbox:
        result = sandbox.run(f"set -e\n{command}")
    assert result.ok and not result.stderr, result.output
    return result.stdout.decode(errors="surrogateescape")


def test_it_is_the_commit_that_git_would_make_and_the_index_needs_no_refreshing():
    with checked_out(FILES) as checkout:
        set_up_for_agent(checkout, {}, None, git_init=True)
        sh = partial(run, checkout.folder)
        assert sh("git fsck --strict --unreachable; git verify-pack .git/objects/pack/*.idx; git diff-files") == ""
        assert (
            sh("git log --all --format='%an %aI %s %D'")
            == "agent 2000-01-01T00:00:00+00:00 Initial commit HEAD -> main\n"
        )
        by_git, ours = sh("rm .git/index; git add -Af; git write-tree; git rev-parse HEAD^{tree}").split()
        assert by_git == ours


def test_it_is_clean_after_the_setup_and_holds_nothing_else():
    with checked_out(FILES) as checkout:
        sh = partial(run, checkout.folder)
        set_up_for_agent(checkout, {"link": "a/x"}, partial(sh, SETUP), git_init=True)
        assert (
            sh("git status --porcelain; git remote; git fsck --strict --unreachable; git rev-list --all --count")
            == "1\n"
        )
        assert set(sh("git ls-files -z").split("\0")) == FILES.keys() - {"gone"} | {"version.py", "link", "inward", ""}
        assert sh("find . -type f -exec touch {} +; git status --porcelain") == ""
        changes = "echo SAME > a/x; git diff --name-only; git stash -q; cat a/x; git stash pop -q; git commit -qam Fix"
        assert sh(f"{changes}; git show --format= --name-only") == "a/x\nsame\na/x\n"


def test_a_workspace_with_no_files_has_an_empty_commit():
    with checked_out({}) as checkout:
        set_up_for_agent(checkout, {}, None, git_init=True)
        assert run(checkout.folder, "git fsck --strict; git status --porcelain; git rev-list --all --count") == "1\n"
