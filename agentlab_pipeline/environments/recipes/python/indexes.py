"""The package indexes that the operator's uv or pip would use."""

import configparser
import os
import runpy
import tomllib
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from agentlab_pipeline.environments.recipes.addresses import without_login
from agentlab_pipeline.environments.recipes.recipe import Registries


def python_registries() -> Registries:
    # Importing the module would import all of pip, which changes how logging works.
    public = runpy.run_path(str(files("pip") / "_internal/models/index.py"))["PyPI"]
    pip, uv, env = _pip_settings(), _uv_settings(), os.environ.get
    listed = [index for index in uv.get("index", []) if "url" in index and not index.get("explicit")]
    default = without_login(
        env("UV_DEFAULT_INDEX", "").rpartition("=")[2]
        or env("UV_INDEX_URL")
        or env("PIP_INDEX_URL")
        or next((index["url"] for index in listed if index.get("default")), uv.get("index-url"))
        or pip.get("index-url")
        or public.simple_url
    )
    further = [
        *(one.rpartition("=")[2] for one in env("UV_INDEX", "").split()),
        *env("UV_EXTRA_INDEX_URL", "").split(),
        *(index["url"] for index in listed if not index.get("default")),
        *env("PIP_EXTRA_INDEX_URL", pip.get("extra-index-url", "")).split(),
    ]
    further = [without_login(one) for one in further if one.startswith(("http://", "https://"))]
    variables = {"UV_DEFAULT_INDEX": default} | ({"UV_INDEX": " ".join(further)} if further else {})
    # A mirror's pages may link to the public files.
    addresses = [default, *further, f"https://{public.file_storage_domain}"]
    return Registries(addresses, variables, [pip.get("cert", "")], env("PIP_PROXY") or pip.get("proxy", ""))


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _pip_settings() -> dict[str, str]:
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    places = ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", Path.home() / ".pip/pip.conf", _config_home() / "pip/pip.conf"]
    settings = configparser.RawConfigParser()
    with suppress(configparser.Error, UnicodeError):
        settings.read([] if chosen == os.devnull else [*map(str, places), chosen])
    sections = [settings[name] for name in ("global", "install") if name in settings]
    return {key.replace("_", "-"): value for section in sections for key, value in section.items()}


def _uv_settings() -> dict[str, Any]:
    chosen, settings = os.environ.get("UV_CONFIG_FILE"), dict[str, Any]()
    for place in [Path(chosen)] if chosen else [Path("/etc/uv/uv.toml"), _config_home() / "uv/uv.toml"]:
        with suppress(OSError, ValueError):
            settings |= tomllib.loads(place.read_text())
    return settings
