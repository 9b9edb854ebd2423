"""`extends`: a task's file over the file that a suite's tasks share."""

import os
from pathlib import Path
from typing import Any

from agentlab_pipeline.core.form import MistakeError, as_list, fold, quoted
from agentlab_pipeline.core.yaml_file import YamlFile, read_yaml
from agentlab_pipeline.tasks.image import TaskImage

_OWN_KEYS = ("name", "prompt", "extends")
# The settings of `agentlab mine`.
_PASSED_OVER = "mine"
# The key that each mapping's shorthand stands for.
_SHORTHANDS = {"checks": "command", "starter": "folder"}

Keys = dict[str, Any]


def with_shared_keys(document: YamlFile) -> YamlFile:
    """Puts the keys of the file that it extends, if any, under its own."""
    if not isinstance(document.data, dict):
        return document
    with document.at():
        own = _spelled_out(document.data)
    if "extends" not in own:
        return document
    with document.at("extends"):
        if not isinstance(own["extends"], str):
            raise MistakeError("`extends` is the path of one file")
        if not (path := (document.path.parent / Path(own["extends"]).expanduser()).resolve()).is_file():
            raise MistakeError(f"there is no file {path}")
    base = read_yaml(path)
    with base.at():
        if not isinstance(base.data, dict):
            raise MistakeError("the file should be `key: value` lines")
        shared = _spelled_out(base.data)
        shared.pop(_PASSED_OVER, None)
        for key in _OWN_KEYS:
            if key in shared:
                raise MistakeError(f"`{key}` belongs in each task's own file", key)
    _move_paths(shared, path.parent, document.path.parent)
    document.data, document.base = _merged(shared, own), base
    return document


def _folded(typed: Keys, *location: str) -> Keys:
    keys: Keys = {}
    for key, value in typed.items():
        if fold(key) in keys:
            raise MistakeError(f"{quoted(fold(key))} is given twice", *location, key)
        keys[fold(key)] = value
    return {key: value for key, value in keys.items() if value is not None}


def _spelled_out(typed: Keys) -> Keys:
    """With one spelling of each key and no shorthand, so that two files can be merged."""
    keys = _folded(typed)
    for key, value in keys.items():
        if key in _SHORTHANDS and isinstance(value, str):
            keys[key] = {_SHORTHANDS[key]: value}
        elif key == "install" and isinstance(value, str) and fold(value) == "auto":
            keys[key] = {}
        elif key == "image" and isinstance(value, str):
            keys[key] = TaskImage.from_shorthand(value)
        elif key in (*_SHORTHANDS, "install", "deletes", "image") and isinstance(value, dict):
            keys[key] = _folded(value, key)
    return keys


def _move_paths(shared: Keys, source: Path, target: Path) -> None:
    starter = shared["starter"] if isinstance(shared.get("starter"), dict) else {}
    image = shared["image"] if isinstance(shared.get("image"), dict) else {}
    places = ((starter, "git"), (starter, "folder"), (image, "dockerfile"), (image, "context"))
    for keys, key in (*places, (shared, "environment"), (shared, "kit")):
        path = keys.get(key)
        if not isinstance(path, str) or path.startswith(("/", "~")):
            continue
        # A shipped kit's name and a repository's address are not paths.
        if (source / path).exists() or not (":" in path or (key == "kit" and "/" not in path)):
            keys[key] = os.path.join(os.path.relpath(source, target), path)  # noqa: PTH118


def _merged(shared: Keys, own: Keys) -> Keys:
    merged = shared | own
    for key in shared.keys() & own.keys():
        below, above = shared[key], own[key]
        if not (isinstance(below, dict) and isinstance(above, dict)):
            continue
        if key == "starter" and ("folder" in above or ("folder" in below and "git" in above)):
            continue
        if key == "image" and above.keys() & {"name", "dockerfile"}:
            continue
        merged[key] = below | above
        if key == "checks" and "ignore" in below and "ignore" in above:
            merged[key]["ignore"] = [*as_list(above["ignore"]), *as_list(below["ignore"])]
    return merged
