"""What the tests see is the agent's change, apart from what is named as undone or dropped."""

import os
import random
import shutil
from pathlib import Path

import pytest

from tests.support.cheap import here_json
from tests.support.projects import write_all
from tests.support.runners import checked_task, result_with

FOLDERS = ["", "src/", "src/spec/", "src/deep/er/", "lib/", "build/", "tests/", "new/", "new/tests/", "a b/", "é/"]
NAMES = ["a.py", "b.js", "c.txt", "test_d.py", "e.test.js", "conftest.py", "Makefile", "f.log", "-g", "h'\".md", "deep"]
STARTER = {f"{folder}{name}": f"# {folder}{name}\n" for folder in FOLDERS[:5] for name in NAMES[:3]} | {
    ".gitignore": "lib/\nbuild/\n*.log\n",
    "tests/test_d.py": "# old\n",
    "conftest.py": "# settings\n",
    "src/deep/c.txt": Path("../c.txt"),
    "new": Path("src/spec"),
}
# Prints the tree as the tests find it.
LOOK = r"""
find . -type f -printf '%P\t%m\t' -exec head -n1 {} \; -o -type l -printf '%P\tlink\t%l\n'
echo "<testcase name='fixed'>$(test -f fixed || echo '<failure/>')</testcase>" > "$JUNIT_XML"
"""


def tree_of(folder):
    found = {}
    for top, folders, names in os.walk(folder):
        for path in (Path(top, name) for name in (*folders, *names)):
            name = str(path.relative_to(folder))
            if path.is_symlink():
                found[name] = ("link", str(path.readlink()))
            elif path.is_file():
                found[name] = (f"{path.stat().st_mode & 0o777:o}", path.read_text().partition("\n")[0])
    return found


def change(folder, chance):
    def place():
        """Whatever is in the way goes, so that files and folders take each other's places."""
        path = folder / (chance.choice(FOLDERS) + chance.choice(NAMES))
        for above in reversed(path.parents):
            if above.is_relative_to(folder) and (above.is_symlink() or above.is_file()):
                above.unlink()
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        return path

    action = chance.choice(["write", "write", "edit", "delete", "rename", "mode", "link", "delete a folder"])
    new = place() if action in ("write", "rename", "link") else None
    files = [folder / path for path, (mode, _) in sorted(tree_of(folder).items()) if mode != "link"]
    old = chance.choice([path for path in files if path.name != ".gitignore"] or [folder / ".gitignore"])
    if action in ("write", "edit"):
        (new or old).write_text(f"# {chance.random()}\n")
    elif action == "rename":
        old.rename(new)
    elif action == "mode":
        old.chmod(old.stat().st_mode ^ 0o111)
    elif action == "link":
        new.symlink_to(os.path.relpath(chance.choice([old, old.parent]), new.parent))
    elif action == "delete a folder" and old.parent != folder:
        shutil.rmtree(old.parent)
    else:
        old.unlink()


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    fix = {"fixed": "1\n", "tests/test_d.py": "# new\n"}
    return checked_task(tmp_path_factory.mktemp("random"), STARTER, fix, checks={"command": LOOK})


@pytest.mark.parametrize("seed", [*range(20), *(pytest.param(n, marks=pytest.mark.thorough) for n in range(20, 500))])
def test_the_tests_see_the_change(task, seed):
    chance, folder = random.Random(seed), result_with(task, {})
    untouched = tree_of(folder) | tree_of(task / "hidden")
    for _ in range(chance.randint(1, 15)):
        change(folder, chance)
    written = tree_of(write_all(folder, {"fixed": "1\n"}))

    arguments = ("--task", task, "--only", "functional", "--evidence", "evidence")
    result = here_json("score", folder, *arguments)["functional"]
    lines = Path("evidence/functional/output.txt").read_text().splitlines()
    seen = {path: (mode, content) for path, mode, content in (line.split("\t") for line in lines)}

    named = {*result["details"]["undone"], *result["details"]["dropped"]}
    wanted = {path: one for path, one in written.items() if path not in named}
    wanted |= {path: one for path, one in untouched.items() if path in named} | tree_of(task / "hidden")
    assert seen == wanted and result["works"]
    # Naming everything would pass the above.
    plain = {path for path in named if path.startswith(("src/", "new/")) and path.endswith(("a.py", "b.js", "c.txt"))}
    assert not {path for path in plain if "tests/" not in path and "deep/" not in path}
