"""Pulls and builds, against the loopback registry."""

import logging
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from agentlab_pipeline.core.errors import StoppedError
from agentlab_pipeline.core.stopping import Stop, stopped_by
from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.images.image import ImageConfig
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import find_image, stored_image
from agentlab_pipeline.toolchain.node_tools import pinned_npm
from agentlab_pipeline.workspace.install.image.build import ensure_image
from agentlab_pipeline.workspace.sandbox.bubblewrap.root import is_real_root
from tests.support.grids import write
from tests.support.images import SMALL_BASE, debian_files, serving_files
from tests.support.oci import layer
from tests.support.ordinary_user import run_as_ordinary_user

pytestmark = pytest.mark.usefixtures("can_build")


def dockerfile(folder, steps, base=SMALL_BASE):
    write(folder / "Dockerfile", f"FROM {base}\n{steps}\n")
    return ImageSource(dockerfile=folder / "Dockerfile")


def test_a_tag_stays_with_what_it_gave_until_it_is_pulled_again(image_registry, tmp_path):
    source = ImageSource(name="moving:1")
    image_registry.push(source.name, [layer(tmp_path / "a.tar", {"file": "old"})], User="7", WorkingDir="/app")
    old = ensure_image(source)
    assert old.config == ImageConfig(user="7", workdir="/app")
    image_registry.push(source.name, [layer(tmp_path / "a.tar", {"file": "new"})])
    on_it = dockerfile(tmp_path, "ENV A=1", source.name)
    assert ensure_image(source) == old and (ensure_image(on_it).root / "file").read_text() == "old"
    assert (ensure_image(on_it, rebuild=True).root / "file").read_text() == "new" and find_image(source) == old
    new = ensure_image(source, rebuild=True)
    assert (new.root / "file").read_text() == "new" and find_image(source) == new and stored_image(old.digest) == old


def test_layers_delete_files_and_write_nothing_outside(image_registry, tmp_path):
    (outside := tmp_path / "outside").mkdir(mode=0o777)
    first = {
        "gone": "",
        "emptied/old": "",
        "device": {"type": tarfile.CHRTYPE, "devmajor": 1, "devminor": 3},
        "theirs": {"uid": 4321, "gid": 4321, "mode": 0o640},
        "out": {"type": tarfile.SYMTYPE, "linkname": str(outside)},
    }
    second = {".wh.gone": "", "emptied/.wh..wh..opq": "", "emptied/new": "", "out/file": "text"}
    image_registry.push("layered:1", [layer(tmp_path / "1.tar", first), layer(tmp_path / "2.tar", second)])
    root = ensure_image(ImageSource(name="layered:1")).root
    found = {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
    assert found == {"emptied/new", "theirs", "out/file"} and not list(outside.iterdir())
    assert (root / "theirs").stat().st_uid == root.stat().st_uid


def test_one_thread_builds_and_the_others_wait(tmp_path, caplog):
    source, renewed = dockerfile(tmp_path, "RUN head -c 16 /dev/urandom > /random"), set()
    caplog.set_level(logging.INFO)
    with ThreadPoolExecutor(3) as pool:
        first = {image.digest for image in pool.map(lambda _: ensure_image(source), range(3))}
        again = pool.map(lambda _: ensure_image(source, rebuild=True, renewed=renewed).digest, range(3))
        assert len(first) == 1 and len(first | set(again)) == 2
    assert caplog.text.count("Building the image") == 2


def test_what_cannot_be_pulled_says_why(image_registry, tmp_path):
    layers = [layer(tmp_path / "a.tar", {"file": ""})]
    image_registry.push("foreign:1", layers, architecture="s390x")
    for name, reason in {"absent:1": "has no such image", "foreign:1": "is for 'linux/s390x'"}.items():
        with pytest.raises(InstallError, match=reason):
            ensure_image(ImageSource(name=name))
    with pytest.raises(InstallError, match=r"Cannot pull .*absent"):
        ensure_image(dockerfile(tmp_path, "COPY --from=absent /a /a", "scratch"))


def test_a_base_can_be_taken_from_elsewhere(image_registry, tmp_path, monkeypatch):
    image_registry.push("mine/base:2", [layer(tmp_path / "a.tar", {"file": "mine"})])
    entry = f'prefix = "docker.io/library/mapped"\nlocation = "{image_registry.address}/mine/base"\ninsecure = true'
    write(tmp_path / "registries.conf", f"{image_registry.settings.read_text()}[[registry]]\n{entry}\n")
    monkeypatch.setenv("CONTAINERS_REGISTRIES_CONF", str(tmp_path / "registries.conf"))
    assert (ensure_image(ImageSource(name="mapped:2")).root / "file").read_text() == "mine"


@pytest.mark.thorough
def test_two_builds_of_the_same_packages_are_one_image(lua_image, lua_dockerfile, tmp_path):
    write(tmp_path / "Dockerfile", f"{lua_dockerfile.read_text()}# Built again.\n")
    assert ensure_image(ImageSource(dockerfile=tmp_path / "Dockerfile")) == lua_image


@pytest.mark.thorough
def test_a_base_with_triggers_is_refused(image_registry, tmp_path):
    image_registry.push("triggers:1", [layer(tmp_path / "a.tar", {"file": ""})], OnBuild=["COPY . /app"])
    with pytest.raises(InstallError, match="has ONBUILD"):
        ensure_image(dockerfile(tmp_path, "", "triggers:1"))


def test_a_failed_build_names_its_step_and_the_secrets_left_out(tmp_path):
    write(tmp_path / ".env", "KEY=value")
    source = dockerfile(tmp_path, "COPY . /app\nRUN echo it went wrong; exit 3")
    with pytest.raises(InstallError) as raised:
        ensure_image(source)
    assert raised.value.reason == "Building the image failed at `RUN echo it went wrong; exit 3`: exit status 3."
    assert "\nit went wrong\n" in raised.value.output and raised.value.output.endswith("names them: .env")
    assert "APT_CONFIG" not in raised.value.output and find_image(source) is None
    with pytest.raises(InstallError, match=r"^Building the image failed at `COPY absent /app`: no such file"):
        ensure_image(dockerfile(tmp_path, "COPY absent /app"))


def test_a_refused_host_is_named(tmp_path, caplog):
    with serving_files(tmp_path) as unlisted:
        with pytest.raises(InstallError, match=f"asked for {unlisted.removeprefix('http://')}, which is not"):
            ensure_image(dockerfile(tmp_path, f"RUN wget {unlisted}/Dockerfile"))
        ensure_image(dockerfile(tmp_path, f"RUN wget -O - {unlisted}/Dockerfile | sh"))
    assert "was built, but may lack something: it asked for" in caplog.text


def test_a_build_ends_when_it_is_stopped_or_out_of_time(tmp_path, monkeypatch):
    stop = Stop()

    class Stopping(BaseHTTPRequestHandler):
        def do_GET(self):
            stop.set()

    with ThreadingHTTPServer(("127.0.0.1", 0), Stopping) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("AGENTLAB_INSTALL_HOSTS", address := f"http://127.0.0.1:{server.server_port}")
        with stopped_by(stop), pytest.raises(StoppedError):
            ensure_image(dockerfile(tmp_path, f"RUN wget -Y off {address}; sleep 600"))
    with pytest.raises(InstallError, match="took too long"):
        ensure_image(source := dockerfile(tmp_path, "RUN sleep 600"), timeout_s=0.5)
    assert find_image(source) is None


@pytest.mark.skipif(not is_real_root(), reason="the whole suite is running as an ordinary user")
@pytest.mark.parametrize(
    "chosen", ["features or odd_files", pytest.param("not ordinary_user", marks=pytest.mark.thorough)]
)
def test_an_ordinary_user_with_no_subordinate_ids_builds_too(chosen):
    debian_files(), pinned_npm()
    files = [Path(__file__).with_name(f"test_{name}.py") for name in ("build", "build_features", "store")]
    done = run_as_ordinary_user([sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", "-k", chosen, *files])
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
