"""Git histories to mine."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.projects import write_all

START = datetime(2024, 1, 1, 12, tzinfo=UTC)
PACKAGE = '{"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test", "build": "exit 1"}}\n'


class Repository:
    """Each commit is a day later than the last."""

    def __init__(self, folder):
        self.folder, self.days = Path(folder).resolve(), 0
        self.folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        date = (START + timedelta(days=self.days)).isoformat()
        command = ["git", "-C", self.folder, "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return subprocess.run(
            command, check=True, capture_output=True, text=True, env=os.environ | dates
        ).stdout.strip()

    def commit(self, message, files):
        """None deletes a file."""
        write_all(self.folder, {name: text for name, text in files.items() if text is not None})
        for name in (name for name, text in files.items() if text is None):
            (self.folder / name).unlink()
        self.git("add", "-f", "--", *files)
        return self.then("commit", "-qm", message)

    def then(self, *command):
        self.days += 1
        self.git(*command)
        return self.git("rev-parse", "HEAD")

    def merge(self, branch, message):
        return self.then("merge", "-q", "--no-ff", "-m", message, branch)


def node_test(name, claims, more=""):
    lines = "".join(f"test('{name} {n}', () => {{\n  assert.ok({claim});\n}});\n" for n, claim in enumerate(claims))
    head = "const test = require('node:test');\nconst assert = require('node:assert');\n"
    head += f"const {{ {name} }} = require('../src/{name}');\n"
    return head + lines + more


def node_function(name, body):
    return f"function {name}(n) {{\n  return {body};\n}}\nmodule.exports = {{ {name} }};\n"


def node_change(name, body, claims):
    return {f"src/{name}.js": node_function(name, body), f"test/{name}.test.js": node_test(name, claims)}
