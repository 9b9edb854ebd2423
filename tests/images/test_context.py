"""What a build is given, and so when it is done again."""

import os
import shutil
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.images import context
from agentlab_pipeline.images.dockerfile import parse_dockerfile
from agentlab_pipeline.images.dockerignore import Ignored
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.names import full_name
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import source_key
from agentlab_pipeline.workspace.install.image.registries import registries_for, source_hosts
from agentlab_pipeline.workspace.install.image.stages import read_stages
from agentlab_pipeline.workspace.install.private import is_private_address
from tests.support.grids import write

FILES = ("a.txt", "b.md", "src/c.txt", "src/deep/d.txt", "hidden/test.sh", ".env", ".git/HEAD", ".agentlab/trial")


def source_in(folder, steps="COPY . /app", **settings):
    for name in FILES:
        write(folder / "context" / name, "KEY=value\n")
    write(folder / "Dockerfile", f"FROM scratch\n{steps}\n")
    withheld = (folder / "context/hidden",)
    return ImageSource(dockerfile=folder / "Dockerfile", context=folder / "context", withheld=withheld, **settings)


def copied(source, folder):
    (target := folder / "copy").mkdir()
    context.copy_context(source, target)
    return " ".join(sorted(str(path.relative_to(target)) for path in target.rglob("*") if not path.is_dir()))


@pytest.mark.parametrize(
    ("steps", "ignored", "expected"),
    [
        ("COPY . /app", "", "a.txt b.md src/c.txt src/deep/d.txt"),
        ("RUN true", "", ""),
        ("copy ./src/deep/ /b.md /app/", "", "b.md src/deep/d.txt"),
        ('ADD --chown=1 ["*.txt", "/app/"]', "", "a.txt"),
        ("COPY src/${PART}/x /app", "", "src/c.txt src/deep/d.txt"),
        ("COPY --from=other a.txt /\nCOPY hidden ../.env /app/", "", ""),
        ("RUN --mount=type=bind,source=b.md,target=/b true", "", "b.md"),
        ("RUN --mount=target=/all true", "src", "a.txt b.md"),
        ("COPY . /app", "*.txt", "b.md src/c.txt src/deep/d.txt"),
        ("COPY . /app", "\ufeff**/*.txt\r\n# b.md\r\n", "b.md"),
        ("COPY . /app", "*\n!src/deep\n!hidden", "src/deep/d.txt"),
        ("COPY . /app", "/src/\n!**/d.txt\n[ab].??", "a.txt src/deep/d.txt"),
    ],
)
def test_a_build_gets_what_it_names_and_may_see(tmp_path, steps, ignored, expected):
    source = source_in(tmp_path, steps)
    (tmp_path / "Dockerfile.dockerignore").write_bytes(ignored.encode())
    assert copied(source, tmp_path) == expected


def test_named_secrets_and_histories_are_given(tmp_path):
    source = source_in(tmp_path, include_secrets=("*",))
    assert copied(source, tmp_path) == ".env .git/HEAD a.txt b.md src/c.txt src/deep/d.txt"


def test_a_named_link_has_what_it_leads_to(tmp_path):
    source = source_in(tmp_path, "COPY link /app")
    (tmp_path / "context/link").symlink_to("src/c.txt")
    assert "src/c.txt" in copied(source, tmp_path) and (tmp_path / "copy/link").is_symlink()


def test_only_what_a_build_is_given_makes_it_another(tmp_path, monkeypatch):
    monkeypatch.setattr(context, "_SETTLED_AFTER_NS", 0)
    monkeypatch.setenv("AGENTLAB_CACHE", str(tmp_path / "cache"))
    source = source_in(tmp_path / "one", "COPY a.txt .env src hidden /app/")
    first = source_key(source)
    for name in ("b.md", ".env", "hidden/test.sh"):
        write(source.context / name, "KEY=other\n")
    source.dockerfile.write_bytes(b"\xef\xbb\xbf" + source.dockerfile.read_bytes().replace(b"\n", b"\r\n"))
    assert source_key(source) == first == source_key(source_in(tmp_path / "two", "COPY a.txt .env src hidden /app/"))

    keys = [first, *(source_key(source.model_copy(update=one)) for one in ({"args": {"A": "1"}}, {"target": "b"}))]
    file, before = source.context / "a.txt", (source.context / "a.txt").stat()
    for change in (
        lambda: (file.write_text("KEY=VALUE\n"), os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))),
        lambda: file.chmod(0o755),
        lambda: (source.context / "src/empty").mkdir(),
        lambda: shutil.rmtree(source.context / "src/deep"),
        lambda: write(source.context / ".dockerignore", "a.txt"),
        lambda: write(source.dockerfile, "FROM other"),
    ):
        change()
        keys.append(source_key(source))
    assert len(set(keys)) == len(keys)


def test_bad_sources_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(context, "MOST_FILES", 3)
    for source, message in [
        (source_in(tmp_path / "large"), "too large for a build"),
        (source_in(tmp_path / "open", "RUN <<EOF\ntrue"), "line 2: <<EOF has no end"),
        (ImageSource(dockerfile=tmp_path / "absent"), "no such Dockerfile"),
        *((ImageSource(name=name), "not an image's name") for name in ("Ruby", "dir:/etc", "--help", "a b", "a/../b")),
    ]:
        with pytest.raises(BadInputError, match=message):
            source_key(source)


def test_names_are_read_as_docker_reads_them():
    digest = "@sha256:" + "0" * 64
    assert [
        full_name(name) for name in ("ubuntu:24.04", "me/app", "localhost:5000/a/b:1", f"a.example/b:1{digest}")
    ] == [
        "docker.io/library/ubuntu:24.04",
        "docker.io/me/app:latest",
        "localhost:5000/a/b:1",
        f"a.example/b{digest}",
    ]


def test_the_images_that_a_dockerfile_takes():
    text = """# escape=`
ARG TAG="1" EMPTY=
ARG NAME=${EMPTY:-first}:$TAG
FROM never
from $NAME as one
RUN echo "<<EOF" $((1 << 2)) <<<x `

  FROM in-a-command
RUN <<A cat - <<"B"
FROM in-a-heredoc
A
B
FROM ONE
COPY --from=1 /a /a
COPY --from=copied /a /a
RUN --mount=type=bind,from=mounted${TAG:+:2},target=/a true
"""
    stages = read_stages(parse_dockerfile(text), {"TAG": "3"}, None)
    short = [[name.rpartition("/")[2] for name in names] for names in (stages.bases(), stages.images())]
    assert short == [["first:3"], ["first:3", "copied:latest", "mounted:2"]]


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        ("# nothing", None, "has no FROM"),
        ("RUN true", None, "Line 1 .* only ARG"),
        ("FROM a\nRUN a &&\n  b", None, "Line 3 .* 'B' is not an instruction"),
        ("FROM a", "b", "no stage named b"),
        ("FROM $UNSET", None, "Line 1 .* not an image's name"),
        ("FROM a\nCOPY --from=0 a b", None, "Line 2 .* no stage 0"),
        ("FROM --platform=linux/s390x a", None, "it is for linux/s390x"),
    ],
)
def test_a_dockerfile_that_cannot_be_built_says_why(text, target, message):
    with pytest.raises(InstallError, match=message):
        read_stages(parse_dockerfile(text), {}, target)


@given(st.lists(st.sampled_from([*"\n\n \\\"'$#=[]{}a0²", "FROM ", "ARG ", "COPY ", " AS ", "--from=", "<<", ":-"])))
def test_any_text_is_read_or_refused(pieces):
    try:
        dockerfile = parse_dockerfile("FROM a\n" + "".join(pieces))
    except ValueError as error:
        assert "has no end" in str(error)
        return
    with suppress(InstallError):
        assert all(full_name(name) == name for name in read_stages(dockerfile, {}, None).images())


_PATHS = st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=3).map("/".join)


@given(
    st.lists(st.lists(st.sampled_from(["!", "a", "b", "/", "*", "**", "?"]), max_size=4).map("".join)), _PATHS, _PATHS
)
def test_a_folder_is_passed_over_only_if_all_in_it_is_ignored(lines, folder, inside):
    ignored = Ignored("\n".join(lines))
    assert not ignored.prunes(folder) or ignored.matches(f"{folder}/{inside}")


def test_an_images_sources_open_no_private_host(tmp_path, monkeypatch):
    addresses = {"mirror.example": "203.0.113.1", "inner.example": "10.0.0.1", "127.0.0.1": "127.0.0.1"}
    monkeypatch.setattr("socket.getaddrinfo", lambda host, _: [(0, 0, 0, "", (addresses[host], 0))])
    write(tmp_path / "outside", "deb http://outside.example/ a")
    etc = tmp_path / "root/etc"
    write(etc / "apt/sources.list", "# deb http://old.example a\ndeb http://127.0.0.1/ a\ndeb http://localhost a")
    write(etc / "apt/sources.list.d/a.sources", "URIs: http://me:pw@Mirror.example/a http://other.example:8080/")
    write(etc / "apk/repositories", "https://inner.example/alpine")
    (etc / "apt/sources.list.d/link.list").symlink_to(tmp_path / "outside")
    image = Image(digest="", root=tmp_path / "root")
    assert set(source_hosts(image)) == {*addresses, "localhost"}
    assert registries_for(image).addresses == registries_for().addresses
    assert registries_for(image).if_public == ["http://mirror.example", "https://mirror.example"]
    assert all(
        map(is_private_address, ("::1", "::ffff:192.168.0.1", "fd00::1", "169.254.0.1", "100.64.0.1", "0.0.0.0"))
    )
