"""The repository that is mined: a folder on this machine, or a clone of an address."""

import re
import shutil
import subprocess
from pathlib import Path

from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.mining.suite_folder import SuiteFolder, plain_name
from agentlab_pipeline.tasks.material import ADDRESS
from agentlab_pipeline.tasks.trees import git


def project_name(source: str) -> str:
    path = source if ADDRESS.match(source) else str(Path(source).expanduser().resolve())
    return plain_name(re.split("[/:]", re.sub(r"/?\.git/?$|/+$", "", path))[-1])


def require_repository(source: str) -> None:
    if not ADDRESS.match(source):
        if not Path(source).expanduser().is_dir():
            raise BadInputError(f"There is no folder {source}. Give a git repository's folder or address.")
        git(Path(source).expanduser(), "rev-parse", "--git-dir")


def local_repository(source: str, suite: SuiteFolder) -> Path:
    if not ADDRESS.match(source):
        return Path(source).expanduser().resolve()
    clone = suite.work / "repository"
    if clone.exists():
        # The address is given each time and never stored, since it may hold a token.
        tip = git(clone, "rev-list", "--max-parents=0", "HEAD")
        _transfer(clone, "fetch", "--quiet", "--", source, "HEAD")
        if not set(tip.split()) & set(git(clone, "rev-list", "--max-parents=0", "FETCH_HEAD").split()):
            raise BadInputError(f"{suite.root} is a suite of another repository. Give --out a new folder.")
        _transfer(clone, "fetch", "--quiet", "--", source, "+refs/heads/*:refs/heads/*")
        return clone
    draft = suite.work / "cloning"
    shutil.rmtree(draft, ignore_errors=True)
    _transfer(suite.work, "clone", "--quiet", "--bare", "--", source, draft.name)
    git(draft, "remote", "remove", "origin")
    # A task's commit must stay, even if its branch is rewritten.
    git(draft, "config", "gc.auto", "0")
    return draft.rename(clone)


def _transfer(folder: Path, *arguments: str) -> None:
    done = subprocess.run(["git", "-C", folder, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        raise AgentLabError(f"git cannot get the repository: {done.stderr.decode(errors='replace').strip()}")
