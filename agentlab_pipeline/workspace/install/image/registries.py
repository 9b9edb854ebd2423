"""Where commands in an image get their packages: the operator's registries, and the image's own system sources."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.environments.recipes.addresses import without_login
from agentlab_pipeline.environments.recipes.go.toolchain import find_go
from agentlab_pipeline.environments.recipes.node.registries import node_registries
from agentlab_pipeline.environments.recipes.python.indexes import python_registries
from agentlab_pipeline.environments.recipes.recipe import Registries
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.paths import on_host
from agentlab_pipeline.workspace.install.private import is_private_host

_SOURCE_FILES = ("/etc/apt/sources.list", "/etc/apk/repositories")
_SOURCE_FOLDERS = ("/etc/apt/sources.list.d", "/etc/yum.repos.d")
_ADDRESS = re.compile(r"https?://(?:[^\s/@]*@)?([a-z0-9.-]{1,253})(?::80|:443)?(?![^/\s])")
_MOST_FILES = 100
_MOST_HOSTS = 20
_MOST_BYTES = 2**16


def registries_for(*images: Image) -> Registries:
    """For apt, apk, yum, pip, uv, npm and Go. `online_sandbox` adds the hosts that the operator lists."""
    python, node, go = python_registries(), node_registries(), _go_proxies()
    index, further = python.env["UV_DEFAULT_INDEX"], python.env.get("UV_INDEX", "")
    plain = [urlsplit(one).netloc for one in (index, *further.split()) if one.startswith("http://")]
    env = {
        "PIP_INDEX_URL": index,
        "PIP_EXTRA_INDEX_URL": further,
        "PIP_TRUSTED_HOST": " ".join(plain),
        "GOPROXY": ",".join(go),
        **python.env,
        **node.env,
    }
    hosts = sorted({host for image in images for host in source_hosts(image)})[:_MOST_HOSTS]
    # Both, since a Dockerfile often changes one for the other.
    own = [f"{scheme}://{host}" for host in hosts if not is_private_host(host) for scheme in ("http", "https")]
    return Registries(
        [*python.addresses, *node.addresses, *go],
        {name: value for name, value in env.items() if value},
        [*python.certificates, *node.certificates],
        python.proxy or node.proxy,
        own,
    )


def source_hosts(image: Image) -> Iterator[str]:
    """The hosts that its package manager is set to ask, on the usual ports."""
    paths = list(_SOURCE_FILES)
    for folder in _SOURCE_FOLDERS:
        with suppress(OSError):
            names = sorted(file.name for file in on_host(image, folder).iterdir())
            paths += [f"{folder}/{name}" for name in names if name.endswith((".list", ".sources", ".repo"))]
    for path in paths[:_MOST_FILES]:
        with suppress(OSError), on_host(image, path).open("rb") as file:
            text = re.sub("#.*", "", file.read(_MOST_BYTES).decode(errors="replace"))
            yield from _ADDRESS.findall(text.lower())


def _go_proxies() -> list[str]:
    try:
        listed = find_go().proxy
    except SetupError:
        listed = os.environ.get("GOPROXY", "")
    return [without_login(one) for one in re.split("[,|]", listed) if "/" in one]
