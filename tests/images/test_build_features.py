"""One build that uses what Dockerfiles commonly do. The tests look at its image."""

import os
import stat

import pytest

from agentlab_pipeline.images.image import ImageConfig
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import stored_image
from agentlab_pipeline.toolchain.cache import cache_folder, fill_once
from agentlab_pipeline.workspace.install.image.build import ensure_image
from tests.support.images import PATH, allow_builds, serving_files
from tests.support.oci import layer

KEY = "sk-never-in-a-build"
DOCKERFILE = r"""# syntax=docker/dockerfile:1
ARG VERSION=0
ARG BASE=small:${VERSION}
FROM not-in-the-registry AS unused
RUN false

FROM --platform=$BUILDPLATFORM scratch AS Data
COPY data/kept.txt /from-stage

FROM $BASE AS wanted
ARG GREETING=default
ARG TARGETOS
ARG UNLISTED
ENV MODE="two words" \
    # A comment in the middle.
    LANG=C.UTF-8
RUN echo worker:x:1000:1000::/home/worker:/bin/sh >> /etc/passwd && echo worker:x:1000: >> /etc/group \
    && mkdir /home/worker && chown worker:worker /home/worker
VOLUME /out
WORKDIR /out
COPY --from=data /from-stage .
COPY --link --from=tools:1 /tool .
COPY --chown=worker:worker --chmod=700 . context/
COPY <<'EOF' copied
$kept
EOF
SHELL ["/bin/env", "CHOSEN=shell", "/bin/sh", "-c"]
RUN --mount=type=bind,from=data,target=/mnt \
    --mount=type=cache,target=/srv cp /mnt/from-stage mounted && touch /srv/cached
RUN --mount=type=bind,source=data,target=/mnt cp /mnt/kept.txt bound
ADD LISTED/Packages added
RUN <<EOF
# Not an instruction.
echo "$GREETING $MODE $TARGETOS $CHOSEN" > script
env > variables
cat "$(cat context/data/home-file)" > home || echo unreadable > home
wget -Y off -O - http://127.0.0.1:${UNLISTED}/file > direct 2>&1
wget -O - http://127.0.0.1:${UNLISTED}/file > proxied 2>&1
wget -O index $PIP_INDEX_URL/Packages
mkfifo pipe; touch closed; mkdir shut; touch shut/inside; chmod 0 closed shut; ln -s /etc/hostname link
EOF
USER worker
RUN cat > ~/mine <<-END && true
	$HOME
	END
WORKDIR /made
ENTRYPOINT ["/bin/sh", "-c"]

FROM not-in-the-registry
"""


@pytest.fixture(scope="module")
def built(image_folder, image_registry, apt_repository, tmp_path_factory):
    def write(folder):
        text = DOCKERFILE.replace("LISTED/", f"{apt_repository}/")
        files = {
            "Dockerfile": "\ufeff" + text.replace("\n", "\r\n"),
            ".dockerignore": "*.log\n",
            ".env": f"ANTHROPIC_API_KEY={KEY}\n",
            ".git/config": "",
            "hidden/test.lua": "",
            "ignored.log": "",
            "data/kept.txt": "kept",
            "data/home-file": str(image_folder / "home/file"),
        }
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content.encode())
        (folder / "data/to-hidden").symlink_to(folder / "hidden/test.lua")
        (image_folder / "home").mkdir()
        (image_folder / "home/file").write_text(KEY)
        image_registry.push("tools:1", [layer(image_folder / "tools.tar", {"tool": "a tool"})])

    folder = fill_once(image_folder / "features", write)

    def build(result):
        with pytest.MonkeyPatch.context() as patch, serving_files(image_folder / "home") as unlisted:
            allow_builds(patch, image_registry, apt_repository)
            patch.setenv("ANTHROPIC_API_KEY", KEY)
            patch.setenv("UV_DEFAULT_INDEX", apt_repository.replace("//", f"//me:{KEY}@"))
            patch.setenv("HOME", str(image_folder / "home"))
            patch.setenv("AGENTLAB_CACHE", str(cache))
            args = {"VERSION": "1", "GREETING": "hello", "UNLISTED": unlisted.rpartition(":")[2]}
            source = ImageSource(
                dockerfile=folder / "Dockerfile", args=args, target="Wanted", withheld=(folder / "hidden",)
            )
            (result / "digest").write_text(ensure_image(source).digest)

    cache = cache_folder()
    return stored_image((fill_once(image_folder / "features-built", build) / "digest").read_text())


def out(image, name):
    return (image.root / "out" / name).read_text().strip()


def test_apt_installs_packages_that_make_groups(lua_image):
    root = lua_image.root
    assert (root / "usr/bin/lua5.4").is_file() and "\ncrontab:" in (root / "etc/group").read_text()
    assert (root / "var/spool/cron/crontabs").stat().st_gid == root.stat().st_gid
    assert not list(root.glob("etc/apt/apt.conf.d/*agentlab*"))


def test_a_build_reaches_the_operators_index(built):
    assert "Package: lua5.4" in out(built, "index") and out(built, "added") == out(built, "index")


def test_stages_arguments_mounts_and_heredocs(built):
    found = [out(built, name) for name in ("from-stage", "mounted", "bound", "tool", "copied", "script")]
    assert found == ["kept", "kept", "kept", "a tool", "$kept", "hello two words linux shell"]
    assert (built.root / "home/worker/mine").read_text() == "/home/worker\n"
    assert stat.S_IMODE((built.root / "out/context/data/kept.txt").stat().st_mode) == 0o700
    assert (built.root / "made").is_dir() and not (built.root / "srv/cached").exists()


def test_the_image_keeps_its_own_settings_and_none_of_the_builds(built):
    env = {"PATH": PATH, "MODE": "two words", "LANG": "C.UTF-8"}
    assert built.config == ImageConfig(env=env, workdir="/made", entrypoint=("/bin/sh", "-c"), user="worker")
    assert "SSL_CERT_FILE=" in out(built, "variables") and "PIP_INDEX_URL=" in out(built, "variables")
    assert not list(built.root.glob(".*"))


def test_odd_files_are_kept_as_they_are_but_for_pipes(built):
    assert [stat.S_IMODE((built.root / "out" / name).stat().st_mode) for name in ("closed", "shut")] == [0, 0]
    assert os.readlink(built.root / "out/link") == "/etc/hostname" and not os.path.lexists(built.root / "out/pipe")  # noqa: PTH115


def test_a_build_sees_no_key_no_home_and_no_withheld_file(built):
    assert KEY not in out(built, "variables") and out(built, "home") == "unreadable"
    context = built.root / "out/context"
    given = {str(path.relative_to(context)) for path in context.rglob("*")}
    assert given == {"Dockerfile", ".dockerignore", "data", "data/kept.txt", "data/home-file", "data/to-hidden"}
    assert (context / "data/to-hidden").is_symlink()


def test_a_build_reaches_no_server_that_is_not_listed(built):
    assert "refused" in out(built, "direct") and " 403 " in out(built, "proxied")
