"""Which of a folder's files git does not ignore. Git itself is asked, whether or not the folder is a checkout."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.core.paths import all_folders
from agentlab_pipeline.tasks.trees import git, write_tree


def not_ignored(folder: Path, names: list[str]) -> list[str]:
    """Those of the names that git tracks, or would add."""
    folder = folder.resolve()
    top = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    listed: set[str] = set()
    if top:
        # Git refuses a checkout that is another user's.
        with suppress(MistakeError):
            listed = _listed(folder)
        if listed:
            return _kept(folder, names, listed)
        listed = _listed_afresh(folder, top, _patterns(top / ".git/info/exclude"))
        # With nothing listed, the checkout ignores the folder as a whole. That says nothing of any one file in it.
        listed = listed or _listed_afresh(folder, folder, _patterns_for_any_place(folder, top))
    elif any(name.rpartition("/")[2] == ".gitignore" for name in names) or any(folder.glob("**/.git")):
        listed = _listed_afresh(folder, folder, [])
    else:
        return names
    return _kept(folder, names, listed)


def ignored_among(paths: Collection[str], files: Mapping[str, File]) -> set[str]:
    """Those of the paths that the tree's .gitignore files match. Git sees only those files and the paths' names."""
    places = {f"{folder}/.gitignore".lstrip("/") for folder in ("", *all_folders(paths))}
    rules = {path: files[path] for path in places if path in files and not files[path].link}
    if not (paths and rules):
        return set()
    with TemporaryDirectory() as folder:
        write_tree(dict.fromkeys(paths, File(b"")) | rules, Path(folder))
        return set(paths) - _listed_afresh(Path(folder), Path(folder), [])


def _kept(folder: Path, names: list[str], listed: set[str]) -> list[str]:
    """Git lists a checkout inside another as one entry."""
    kept = set(listed)
    for inner in (name.rstrip("/") for name in listed.difference(names)):
        if inside := [name.removeprefix(f"{inner}/") for name in names if name.startswith(f"{inner}/")]:
            is_checkout = (folder / inner / ".git").exists()
            kept.update(f"{inner}/{name}" for name in (not_ignored(folder / inner, inside) if is_checkout else inside))
    return [name for name in names if name in kept]


def _listed(folder: Path, *options: str) -> set[str]:
    listing = git(folder, "-c", "core.fsmonitor=false", *options, "ls-files", "-z", "-c", "-o", "--exclude-standard")
    return set(os.fsdecode(listing).split("\0")) - {"", "./"}


def _listed_afresh(folder: Path, top: Path, patterns: list[str]) -> set[str]:
    """As if `top` were a new checkout, which also ignores these patterns."""
    with TemporaryDirectory() as repository:
        git(Path(repository), "init", "--quiet", "--bare", "--template=")
        excludes = Path(repository, "excludes")
        excludes.write_bytes(os.fsencode("\n".join(patterns)))
        return _listed(folder, f"--git-dir={repository}", f"--work-tree={top}", "-c", f"core.excludesFile={excludes}")


def _patterns_for_any_place(folder: Path, top: Path) -> list[str]:
    """The enclosing checkout's patterns such as `*.log`, without those that ignore the folder itself."""
    above = [parent for parent in reversed(folder.parents) if parent.is_relative_to(top)]
    files = [top / ".git/info/exclude", *(parent / ".gitignore" for parent in above)]
    way_here = folder.relative_to(top).parts
    return [
        pattern
        for file in files
        for pattern in _patterns(file)
        if "/" not in (name := pattern.strip().removeprefix("**/").rstrip("/"))
        and not any(fnmatchcase(part, name) for part in way_here)
    ]


def _patterns(file: Path) -> list[str]:
    return os.fsdecode(file.read_bytes()).splitlines() if file.is_file() else []
