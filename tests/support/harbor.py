"""Tasks in Harbor's format, on the Debian base."""

from pathlib import Path

from tests.support.images import BASE

# The answer lies outside the working folder, and the solution also deletes a file of the image.
SOLVE = "mkdir -p /etc/app && echo 42 > /etc/app/answer && rm /etc/issue && echo done > notes.txt"
CHECK = "grep -qx 42 /etc/app/answer && [ ! -e /etc/issue ]"


def rewarding(check):
    return f"if {check}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt"


def harbor_task(folder="answer", *, solve=SOLVE, tests=None, toml="", environment="", files=None):
    """`environment` holds further keys of that table, and `toml` further tables. A file that is None is left out."""
    prebuilt = "" if "environment/Dockerfile" in (files or {}) else f'docker_image = "{BASE}"\nworkdir = "/app"\n'
    usual = {
        "task.toml": f'version = "1.0"\n{toml}\n[environment]\n{prebuilt}{environment}\n',
        "instruction.md": "<!-- harbor-canary GUID 1 -->\n# canary\n\nPut 42 in /etc/app/answer.\n",
        "tests/test.sh": f"#!/bin/bash\n{tests or rewarding(CHECK)}\n",
        "solution/solve.sh": solve and f"#!/bin/bash\n{solve}\n",
    }
    for name, text in (usual | (files or {})).items():
        if text is not None:
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    return Path(folder).resolve()
