"""Makes the workspace's `.venv`: the environment's packages, and an editable install of the workspace's own project.

Runs in the sandbox, on Python 3.8 on.
"""

from __future__ import annotations

import configparser
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

ENVIRONMENT = Path("/opt/environment")
VENV = Path("/workspace/.venv")
PYTHON = f"python3.{sys.version_info[1]}"
PACKAGES = f"lib/{PYTHON}/site-packages"
SITE = VENV / PACKAGES
SCRIPT = "#!{python}\nimport sys\nfrom {module} import {first}\n\nif __name__ == '__main__':\n    sys.exit({call}())\n"


def make_venv() -> None:
    shutil.rmtree(VENV, ignore_errors=True)
    SITE.mkdir(parents=True)
    (VENV / "bin").mkdir()
    (VENV / ".gitignore").write_text("*\n")
    shutil.copyfile(ENVIRONMENT / "pyvenv.cfg", VENV / "pyvenv.cfg")
    for name in ("python", "python3", PYTHON):
        (VENV / "bin" / name).symlink_to((ENVIRONMENT / "bin/python").resolve())
    activate = (ENVIRONMENT / "bin/activate").read_text()
    (VENV / "bin/activate").write_text(activate.replace(str(ENVIRONMENT), str(VENV)))
    theirs = str(ENVIRONMENT / PACKAGES)
    (SITE / "environment.pth").write_text(f"import site, sys; {theirs!r} in sys.path or site.addsitedir({theirs!r})\n")


def install_editable(folder: Path, backend: str) -> bool:
    def egg_infos() -> set[Path]:
        return {*folder.glob("*.egg-info"), *folder.glob("*/*.egg-info")}

    before = egg_infos()
    with tempfile.TemporaryDirectory() as built:
        hook = [
            sys.executable,
            "-B",
            str(Path(__file__).with_name("backend.py")),
            "editable",
            str(folder),
            backend,
            built,
        ]
        done = subprocess.run(hook, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        for left in egg_infos() - before:
            shutil.rmtree(left)
        wheels = list(Path(built).glob("*.whl"))
        if done.returncode or not wheels:
            print(f"{done.stdout[-2000:]}\n{backend} failed, so the project's metadata is taken from its manifest.")
            return False
        with zipfile.ZipFile(wheels[0]) as wheel:
            wheel.extractall(SITE)
    for data in SITE.glob("*.data"):
        for program in data.glob("scripts/*"):
            add_program(program.name, re.sub(rb"^#!python\S*", b"#!%b/bin/python" % bytes(VENV), program.read_bytes()))
        shutil.rmtree(data)
    return True


def manifest_of(folder: Path) -> dict[str, Any]:
    try:
        import tomllib

        document = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig"))
    except (ImportError, OSError, ValueError):
        return {}
    return {**document.get("tool", {}).get("poetry", {}), **document.get("project", {})}


def install_by_hand(folder: Path, number: int) -> None:
    roots = [root for root in (folder / "src", folder) if root.is_dir() and not (root / "__init__.py").exists()]
    (SITE / f"project-{number}.pth").write_text("".join(f"{root}\n" for root in roots or [folder]))
    manifest = manifest_of(folder)
    if "name" not in manifest:
        return
    name, version = manifest["name"], manifest.get("version", "9999.0.0")
    records = SITE / f"{re.sub(r'[^A-Za-z0-9]+', '_', name)}-{version}.dist-info"
    records.mkdir()
    (records / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (records / "RECORD").touch()
    groups = {
        "console_scripts": manifest.get("scripts", {}),
        **manifest.get("plugins", {}),
        **manifest.get("entry-points", {}),
    }
    lines = [
        line for group, points in groups.items() for line in (f"[{group}]", *(f"{k} = {v}" for k, v in points.items()))
    ]
    (records / "entry_points.txt").write_text("\n".join(lines) + "\n")


def add_program(name: str, content: bytes) -> None:
    (VENV / "bin" / name).write_bytes(content)
    (VENV / "bin" / name).chmod(0o755)


def add_scripts() -> None:
    for file in SITE.glob("*.dist-info/entry_points.txt"):
        points = configparser.RawConfigParser(delimiters="=")
        points.optionxform = str  # type: ignore[assignment]
        points.read(file, "utf-8")
        for group in {"console_scripts", "gui_scripts"} & set(points):
            for name, target in points[group].items():
                module, _, call = (part.strip() for part in target.partition("[")[0].partition(":"))
                text = SCRIPT.format(python=VENV / "bin/python", module=module, first=call.split(".")[0], call=call)
                add_program(name, text.encode())


def main() -> None:
    make_venv()
    for number, (path, backend) in enumerate(json.loads(Path(__file__).with_name("projects.json").read_text())):
        folder = Path("/workspace", path)
        if not (backend and folder.is_dir() and install_editable(folder, backend)):
            install_by_hand(folder, number)
    add_scripts()


if __name__ == "__main__":
    main()
