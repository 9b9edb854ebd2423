"""A Debian base, a registry and an apt repository on the loopback, and images made from them.

All of a session's workers share one store, so each image is built once.
"""

import hashlib
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest
from filelock import FileLock

from agentlab_pipeline.images.folder import work_folder
from agentlab_pipeline.images.image import ImageConfig
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import add_image, find_image
from agentlab_pipeline.toolchain.cache import cache_entry, fill_once
from agentlab_pipeline.workspace.install.image.build import ensure_image
from agentlab_pipeline.workspace.sandbox.backend import workspace_owner
from tests.support.oci import busybox_layer, write_layout

BASE = "debian:12"
# Only BusyBox, so a build on it is quick.
SMALL_BASE = "small:1"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# The second makes a group as it is installed, and gives files to it.
PACKAGES = "lua5.4 cron-daemon-common"
_BOOTSTRAP = (
    "--variant=apt",
    *(f"--dpkgopt=path-exclude=/usr/{part}/*" for part in ("share/doc", "share/man", "share/info", "share/locale")),
    "--dpkgopt=path-exclude=/usr/lib/*/gconv/*",
    "--dpkgopt=force-unsafe-io",
    f'--customize-hook=chroot "$1" sh -c "apt-get clean && apt-get install -qqy --download-only {PACKAGES}"',
    "--customize-hook=sync-out /var/cache/apt/archives apt",
    # So that no test can reach Debian's own servers.
    '--customize-hook=cd "$1" && rm -rf etc/apt/sources.list usr/share/zoneinfo/*',
    "--skip=output/dev",
    "bookworm",
    "base.tar",
)


@cache
def debian_files():
    """A folder with `base.tar`, and a repository in `apt`. `make test-setup` makes it."""

    def make(folder):
        (folder / "apt").mkdir()
        subprocess.run(["mmdebstrap", "--quiet", *_BOOTSTRAP], cwd=folder, check=True)
        (folder / "apt/Packages").write_text("\n".join(map(_index_entry, sorted(folder.glob("apt/*.deb")))))

    return fill_once(cache_entry("test-debian", [], *_BOOTSTRAP), make)


def _index_entry(package):
    package = package.rename(package.with_name(package.name.replace("%", "_")))
    fields, content = subprocess.check_output(["dpkg-deb", "--field", package], text=True), package.read_bytes()
    return f"{fields}Filename: {package.name}\nSize: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}\n"


def apt_install(repository, packages):
    """Shell text that installs from the loopback repository, and leaves no trace of its address."""
    return (
        f"echo 'deb [trusted=yes] {repository} ./' > /etc/apt/sources.list && apt-get update"
        f" && apt-get install -y {packages} && rm /etc/apt/sources.list"
    )


class ImageRegistry(NamedTuple):
    # Host and port.
    address: str
    # A registries.conf that sends every name here.
    settings: Path

    def push(self, name, layers, **config):
        """`layers` are tar files."""
        with work_folder() as folder:
            write_layout(folder, layers, config)
            copy = ["skopeo", "--insecure-policy", "copy", "--quiet", "--dest-tls-verify=false", "--preserve-digests"]
            place = name if "/" in name else f"library/{name}"
            subprocess.run([*copy, f"oci:{folder}", f"docker://{self.address}/{place}"], check=True)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving_images(folder, storage):
    address = f"127.0.0.1:{(port := _free_port())}"
    (folder / "registry.yml").write_text(
        f"version: 0.1\nstorage: {{filesystem: {{rootdirectory: {storage}}}}}\nhttp: {{addr: '{address}'}}\n"
    )
    mapped = (f'[[registry]]\nprefix = "{host}"\nlocation = "{address}"\n' for host in ("docker.io", address))
    (folder / "registries.conf").write_text("".join(f"{entry}insecure = true\n" for entry in mapped))
    command = ["docker-registry", "serve", folder / "registry.yml"]
    # It would take any REGISTRY_ variable for a setting.
    with subprocess.Popen(command, env={"PATH": PATH}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_listening(port):
                assert server.poll() is None, "docker-registry did not start"
                time.sleep(0.02)
            yield ImageRegistry(address, folder / "registries.conf")
        finally:
            server.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class _Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class _SharedPortServer(ThreadingHTTPServer):
    allow_reuse_port = True


@contextmanager
def serving_files(folder, port=0):
    with _SharedPortServer(("127.0.0.1", port), partial(_Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="session", autouse=True)
def image_folder(tmp_path_factory):
    """What the workers share. It also keeps every test from the user's own store and from public registries."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "images"
    folder.mkdir(exist_ok=True)
    (base / "registries.conf").write_text('[[registry]]\nprefix = "docker.io"\nblocked = true\n')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTLAB_IMAGES", str(folder / "store"))
        patch.setenv("CONTAINERS_REGISTRIES_CONF", str(base / "registries.conf"))
        patch.setenv("REGISTRY_AUTH_FILE", str(base / "no-logins.json"))
        yield folder


@pytest.fixture(scope="session")
def debian_image(image_folder):
    """With neither Python nor Node. A task whose `image` is BASE finds it, with no registry."""
    source = ImageSource(name=BASE)
    with FileLock(image_folder / "debian.lock"):
        if image := find_image(source):
            return image
        with work_folder() as folder:
            (folder / "root").mkdir(mode=0o755)
            unpack = ["tar", "-xpf", debian_files() / "base.tar", "--no-same-owner", "--exclude=./dev/*"]
            subprocess.run(unpack, cwd=folder / "root", check=True)
            return add_image(folder / "root", ImageConfig(env={"PATH": PATH}), source, owner=workspace_owner())


@pytest.fixture(scope="session")
def image_registry(image_folder, tmp_path_factory):
    """It holds BASE and SMALL_BASE. `can_build` makes pulls use it."""

    def push(folder):
        registry.push(BASE, [debian_files() / "base.tar"], Env=[f"PATH={PATH}"])
        registry.push(SMALL_BASE, [busybox_layer(folder / "small.tar")], Env=[f"PATH={PATH}"])

    with serving_images(tmp_path_factory.mktemp("registry"), image_folder / "registry") as registry:
        fill_once(image_folder / "pushed", push)
        yield registry


@pytest.fixture(scope="session")
def apt_repository(image_folder):
    """Its address, which is the same in every worker, so that they write the same Dockerfiles. It holds PACKAGES."""
    chosen = fill_once(image_folder / "apt", lambda folder: (folder / "port").write_text(str(_free_port())))
    with serving_files(debian_files() / "apt", int((chosen / "port").read_text())) as address:
        yield address


@pytest.fixture
def can_build(image_registry, apt_repository, monkeypatch):
    """Pulls go to the loopback registry, and a build may reach the apt repository."""
    allow_builds(monkeypatch, image_registry, apt_repository)


def allow_builds(patch, image_registry, apt_repository):
    patch.setenv("CONTAINERS_REGISTRIES_CONF", str(image_registry.settings))
    patch.setenv("AGENTLAB_INSTALL_HOSTS", apt_repository)


@pytest.fixture(scope="session")
def lua_dockerfile(image_folder, apt_repository):
    """Alone in its folder. It gives `lua5.4` and `lua`."""
    text = f"FROM {BASE}\nRUN {apt_install(apt_repository, PACKAGES)}\n"
    return fill_once(image_folder / "lua", lambda folder: (folder / "Dockerfile").write_text(text)) / "Dockerfile"


@pytest.fixture(scope="session")
def lua_image(lua_dockerfile, image_registry, apt_repository):
    """A task whose `image` is `lua_dockerfile`, or a copy of it, finds this built."""
    with pytest.MonkeyPatch.context() as patch:
        allow_builds(patch, image_registry, apt_repository)
        return ensure_image(ImageSource(dockerfile=lua_dockerfile))
