"""One build that uses what Dockerfiles commonly do. The tests look at its image."""

import os
import stat

import pytest

from agentlab_pipeline.images.image import ImageConfig
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import stored_image
from agentlab_pipeline.toolchain.cache import cache_folder, fill_once
from agentlab_pipeline.workspace.install.image.build import ensure_image
from tests.support.images import BASE, PATH, allow_builds, apt_install, serving_files
from tests.support.oci import layer

KEY = "sk-never-in-a-build"
DOCKERFILE = r"""# syntax=docker/dockerfile:1
ARG VERSION=11
ARG BASE=debian:${VERSION}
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
RUN APT_INSTALL && useradd -m worker
VOLUME /out
WORKDIR /out
COPY --from=data /from-stage .
COPY --link --from=tools:1 /tool .
COPY --chown=worker:worker --chmod=600 . context/
COPY <<'EOF' copied
$kept
EOF
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
RUN --mount=type=bind,from=data,target=/mnt \
    --mount=type=cache,target=/srv cp /mnt/from-stage mounted && touch /srv/cached
RUN <<EOF
# Not an instruction.
echo "$GREETING $MODE $TARGETOS ${BASH_VERSION:+bash}" > script
env > variables
cat "$(cat context/data/home-file)" > home || echo unreadable > home
(exec 3<>/dev/tcp/127.0.0.1/$UNLISTED) || echo refused > direct
exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}
printf 'GET http://127.0.0.1:%s/ HTTP/1.0\r\n\r\n' $UNLISTED >&3
head -1 <&3 > proxied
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
        text = DOCKERFILE.replace("APT_INSTALL", apt_install(apt_repository, "lua5.4 cron-daemon-common"))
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
            patch.setenv("HOME", str(image_folder / "home"))
            patch.setenv("AGENTLAB_CACHE", str(cache))
            args = {"VERSION": BASE.partition(":")[2], "GREETING": "hello", "UNLISTED": unlisted.rpartition(":")[2]}
            source = ImageSource(
                dockerfile=folder / "Dockerfile", args=args, target="Wanted", withheld=(folder / "hidden",)
            )
            (result / "digest").write_text(ensure_image(source).digest)

    cache = cache_folder()
    return stored_image((fill_once(image_folder / "features-built", build) / "digest").read_text())


def out(image, name):
    return (image.root / "out" / name).read_text().strip()


def test_apt_installs_packages_that_make_groups(built):
    assert (built.root / "usr/bin/lua5.4").is_file()
    assert "\ncrontab:" in (built.root / "etc/group").read_text()
    assert {path.lstat().st_uid for path in (built.root / "home/worker", built.root / "var/spool/cron/crontabs")} == {
        built.root.stat().st_uid
    }


def test_stages_arguments_mounts_and_heredocs(built):
    found = [out(built, name) for name in ("from-stage", "mounted", "tool", "copied", "script")]
    assert found == ["kept", "kept", "a tool", "$kept", "hello two words linux bash"]
    assert (built.root / "home/worker/mine").read_text() == "/home/worker\n"
    assert stat.S_IMODE((built.root / "out/context/data/kept.txt").stat().st_mode) == 0o600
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
    assert out(built, "direct") == "refused" and " 403 " in out(built, "proxied")
