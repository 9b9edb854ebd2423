"""Small folders and repositories."""

import subprocess
from pathlib import Path


def write_all(folder, files):
    """A Path is a link's target."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder).resolve()


def commit(folder, files):
    """Commits just these files, ignored or not, and returns the commit's hash."""
    git = ["git", "-C", write_all(folder, files), "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init", "-q"], ["add", "-f", *files], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *command], check=True)
    return subprocess.run([*git, "rev-parse", "HEAD"], check=True, capture_output=True, text=True).stdout.strip()
