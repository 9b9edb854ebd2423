"""Real tools download through the proxy from servers on the loopback, and then again with those servers gone."""

import gzip
import hashlib
import os
import random
import re
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import Path

import pytest
import trustme

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.environments.recipes.recipe import Registries
from agentlab_pipeline.workspace.downloads import DownloadLog, Recording, bodies, served_downloads
from agentlab_pipeline.workspace.install.proxy import Proxy, accepting, address_of
from agentlab_pipeline.workspace.sandbox import Mount, Provisions, Sandbox
from agentlab_pipeline.workspace.scratch import scratch_folder
from tests.support.registry import Registry, Server, said


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def only_our_settings(monkeypatch, cache):
    for name in [name for name in os.environ if re.match(r"(?i)(\w+_proxy|agentlab_install_hosts)$", name)]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(bodies, "cache_folder", lambda: cache)


@pytest.fixture
def served(tmp_path):
    @contextmanager
    def served(registries=None, name="recording", mounts=(), npm=False):
        with scratch_folder() as workspace:

            def make(further, env):
                return Sandbox(workspace, provisions=Provisions([*mounts, *further], env, npm=npm), with_node=npm)

            with served_downloads(make, Recording(tmp_path / name), registries) as opened:
                yield opened

    return served


@pytest.fixture
def mirror(tmp_path):
    """A registry at https://mirror.invalid, which only the operator's proxy can reach and only the operator trusts."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("mirror.invalid").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "mirror.pem")
    with Registry(tls) as registry, socket.create_server(("127.0.0.1", 0)) as listener:
        forward = Proxy([])._forwarder(address_of(registry.url))

        def tunnel(client):
            assert client.recv(4096).startswith(b"CONNECT mirror.invalid:443 ")
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            forward(client)

        proxy = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with accepting({listener: tunnel}):
            registry.url = "https://mirror.invalid"
            env = registry.variables() | {"PIP_INDEX_URL": f"{registry.url}/simple"}
            registry.registries = Registries([registry.url], env, [str(tmp_path / "mirror.pem")], proxy)
            yield registry


@contextmanager
def scripted(answer):
    """A server whose `answer` gets each request's handler, and returns the bytes to send."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append((self.path, {name.lower(): value for name, value in self.headers.items()}))
            with suppress(OSError):
                self.wfile.write(answer(self))

        do_POST = do_GET

    with Server() as server:
        server.RequestHandlerClass = Handler
        yield server


def raw(body=b"", status=200, **headers):
    lines = [
        f"{name.replace('_', '-')}: {value}\r\n" for name, value in ({"content_length": len(body)} | headers).items()
    ]
    return f"HTTP/1.1 {status} X\r\nconnection: close\r\n{''.join(lines)}\r\n".encode() + body


def only(server):
    return Registries([server.url], {})


def recorded_and_replayed(served, server, registries, command, **options):
    """What the command printed, which must be the same both times."""
    with served(registries, **options) as (sandbox, log):
        first = said(sandbox, command)
    assert (log.refused, log.missed, log.failed) == ([], [], [])
    assert server.requests
    server.requests.clear()
    with served(**options) as (sandbox, log):
        assert said(sandbox, command) == first
    assert (log.refused, log.missed, log.failed, server.requests) == ([], [], [], [])
    return first


def test_harbors_usual_script_installs_uv_and_runs_a_tool(served, mirror):
    entry = {"tool-1.0.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n"}
    mirror.wheel("tool", "1.0", files=entry | {"tool.py": "import extra\ndef main(): print(extra.VERSION)\n"})
    mirror.wheel("extra", "2.0")
    command = """set -e; curl -LsSf https://astral.sh/uv/0.9.7/install.sh | sh > /dev/null
        source $HOME/.local/bin/env; uvx --with extra tool"""
    assert recorded_and_replayed(served, mirror, mirror.registries, command) == "2.0"
    mirror.wheel("extra", "3.0")
    with served(mirror.registries) as (sandbox, _):
        assert said(sandbox, command) == "2.0"


def test_pip_wget_and_python_trust_the_proxy(served, mirror):
    mirror.wheel("extra", "2.0")
    mirror.pages["/a"] = b"a\n"
    command = """set -e; python3 /opt/pip/pip install -q --target . extra; cat extra.py
        python3 -c 'import urllib.request as u; print(u.urlopen("https://mirror.invalid/a").read())'"""
    command += "; wget -qO- https://mirror.invalid/a" if shutil.which("wget") else "; echo a"
    mounts = [Mount(Path(str(files("pip"))), "/opt/pip/pip")]
    printed = recorded_and_replayed(served, mirror, mirror.registries, command, mounts=mounts)
    assert printed == "VERSION = '2.0'\nb'a\\n'\na"


@pytest.mark.thorough
def test_npm_installs(served, mirror):
    mirror.npm("left", "1.2.3")
    command = """npm install --silent --cache /tmp/npm left && node -p 'require("left")'"""
    assert recorded_and_replayed(served, mirror, mirror.registries, command, npm=True) == "1.2.3"


@pytest.mark.skipif(not shutil.which("apt-get"), reason="needs apt")
@pytest.mark.parametrize("secure", [False, True])
def test_apt_gets_several_packages_from_an_index_whose_date_has_passed(served, mirror, secure):
    debs = {f"p{n}": random.Random(n).randbytes(50_000) for n in range(5)}
    index = "".join(
        f"Package: {name}\nVersion: 1\nArchitecture: all\nFilename: {name}.deb\nSize: {len(deb)}\n"
        f"SHA256: {hashlib.sha256(deb).hexdigest()}\n\n"
        for name, deb in debs.items()
    ).encode()
    release = "Date: Sat, 01 Jan 2000 00:00:00 UTC\nValid-Until: Sat, 08 Jan 2000 00:00:00 UTC\n"
    release += f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} Packages\n"
    pages = {"/./Release": release.encode(), "/./Packages": index} | {f"/{name}.deb": debs[name] for name in debs}
    with Server() as plain:
        # The operator's proxy is asked for whole URLs.
        plain.pages = {f"http://mirror.invalid{path.replace('/./', '/')}": page for path, page in pages.items()}
        mirror.pages = {path.replace("/./", "/"): page for path, page in pages.items()}
        url = mirror.url if secure else "http://mirror.invalid"
        registries = mirror.registries if secure else Registries([url], {}, proxy=plain.url)
        command = f"""set -e; mkdir -p lists/partial; echo 'deb [trusted=yes] {url} ./' > sources.list; : > status
            apt="apt-get -qq -o Dir::Etc::SourceList=$PWD/sources.list -o Dir::State=$PWD -o Dir::Cache=$PWD"
            apt="$apt -o Dir::State::status=$PWD/status -o APT::Architecture=amd64 -o APT::Architectures=amd64"
            $apt update; $apt download {" ".join(debs)}; cat p*.deb | sha256sum"""
        printed = recorded_and_replayed(served, mirror if secure else plain, registries, command)
    assert printed.split()[0] == hashlib.sha256(b"".join(debs.values())).hexdigest()


def test_an_images_host_that_comes_to_lead_to_this_machine_is_not_recorded(served):
    with Server() as inner:
        inner.pages["/"] = b"private"
        with served(Registries([], {}, if_public=[inner.url])) as (sandbox, log):
            assert said(sandbox, f"curl -so /dev/null -w '%{{http_code}}' {inner.url}/") == "502"
    assert not inner.requests and "leads to a private address" in log.failed[0]


@pytest.mark.thorough
@pytest.mark.skipif(not Path("/usr/bin/mvn").exists(), reason="needs Maven")
def test_maven_resolves(served, mirror):
    parent = "<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>"
    project = "<project><modelVersion>4.0.0</modelVersion>{}<packaging>pom</packaging></project>"
    mirror.pages["/g/parent/1/parent-1.pom"] = project.format(parent).encode()
    central = f"<repositories><repository><id>central</id><url>{mirror.url}</url></repository></repositories>"
    pom = project.format(f"<parent>{parent}</parent><artifactId>child</artifactId>{central}")
    command = (
        f"echo '{pom}' > pom.xml; mvn -q -B -Dmaven.repo.local=m2 validate > log && ls m2/g/parent/1/*.pom || cat log"
    )
    settings = [Mount(folder, str(folder)) for name in ("maven", "java-*") for folder in Path("/etc").glob(name)]
    printed = recorded_and_replayed(served, mirror, mirror.registries, command, mounts=settings)
    assert printed == "m2/g/parent/1/parent-1.pom"


def test_git_clones(served, tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@b"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "The first"], check=True)

    def answer(request):
        posted = request.rfile.read(int(request.headers.get("content-length", 0)))
        env = {"PATH": os.environ["PATH"], "GIT_PROTOCOL": request.headers["git-protocol"]}
        arguments = [*git, "upload-pack", "--stateless-rpc", *([] if posted else ["--advertise-refs"]), "."]
        kind = f"application/x-git-upload-pack-{'result' if posted else 'advertisement'}"
        return raw(subprocess.check_output(arguments, input=posted, env=env), content_type=kind)

    with scripted(answer) as server:
        command = f"git clone -q {server.url}/r && git -C r log --format=%s"
        assert recorded_and_replayed(served, server, only(server), command) == "The first"


def test_a_replay_opens_no_connection_and_lists_what_it_lacks(served, monkeypatch):
    with Server() as server:
        server.pages |= {"/a": b"a", "/b": b"b"}
        status = "curl -so /dev/null -w '%{http_code} '"
        with served(only(server)) as (sandbox, log):
            asked = f"{status} {server.url}/a; {status} {server.url}/none; {status} https://other.invalid/x"
            assert said(sandbox, f"{asked}; {status} -d secret {server.url}/a") == "200 404 403 405"
        assert (log.refused, log.missed) == (["other.invalid"], [f"POST {server.url}/a"])
        assert [path for path, _ in server.requests] == ["/a", "/none"]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("A replay looked up a host."))
        with served() as (sandbox, log):
            new = f"{status} {server.url}/b; {status} http://new.invalid:81/?q"
            assert said(sandbox, f"{asked}; {new}") == "200 404 403 404 404"
        assert (log.refused, log.missed) == (["other.invalid"], [f"{server.url}/b", "http://new.invalid:81/?q"])
        assert len(server.requests) == 2


def test_a_part_a_head_or_a_condition_records_the_whole_file(served):
    with scripted(lambda request: raw(request.path.encode() * 3, etag='"1"', set_cookie="a=b")) as server:
        with served(only(server)) as (sandbox, _):
            said(sandbox, f"curl -sfr 0-1 {server.url}/a; curl -sfI {server.url}/b")
            said(sandbox, f"""curl -sf --compressed -u me:pw -H 'If-None-Match: "1"' -z 20200101 {server.url}/c""")
        for _, headers in server.requests:
            assert headers["accept-encoding"] == "identity"
            assert not {"range", "if-none-match", "if-modified-since", "authorization", "cookie"} & set(headers)
    with served() as (sandbox, _):
        assert said(sandbox, f"curl -sf {server.url}/[a-c]") == "/a/a/a/b/b/b/c/c/c"
        assert "Content-Length: 6" in said(sandbox, f"curl -sfI {server.url}/a {server.url}/b")


def test_each_form_of_a_page_is_kept_and_serves_any_client_that_accepts_it(served):
    with scripted(lambda request: raw(request.headers["accept"].encode(), content_type=request.headers["accept"])) as s:
        ask = f"curl -s {s.url}/page -H".__add__
        with served(only(s)) as (sandbox, _):
            said(sandbox, f"{ask(' Accept:text/html')}; {ask(' Accept:application/json')}")
    with served() as (sandbox, log):
        assert said(sandbox, ask(" Accept:text/html")) == "text/html"
        assert said(sandbox, ask(" 'Accept: a/b, application/json; q=0.2'")) == "application/json"
        assert log.missed == []
        assert "not recorded" in said(sandbox, ask(" Accept:a/b"))


def test_redirects_and_bodies_of_any_framing_and_size_come_back_the_same(served):
    chance = random.Random(1)
    contents = [chance.randbytes(size) for size in (0, 1, 65_535, 65_536, *chance.sample(range(400_000), 8))]

    def answer(request):
        _, kind, number = request.path.split("/")
        body, head = contents[int(number)], b"HTTP/1.1 200 OK\r\nconnection: close\r\n"
        chunk = b"%x\r\n%b\r\n" % (len(body), body) if body else b""
        return {
            "moved": raw(status=302, location=f"/sized/{number}"),
            "sized": raw(body),
            "zipped": raw(gzip.compress(body), content_encoding="gzip"),
            "chunked": head + b"transfer-encoding: chunked\r\n\r\n" + chunk + b"0\r\n\r\n",
            "closed": head + b"\r\n" + body,
        }[kind]

    with scripted(answer) as server:
        command = f"curl -sfL --compressed '{server.url}/{{moved,zipped,chunked,closed}}/[0-11]' | sha256sum"
        printed = recorded_and_replayed(served, server, only(server), command)
    assert printed.split()[0] == hashlib.sha256(b"".join(contents) * 4).hexdigest()


def test_an_outage_or_a_broken_transfer_is_listed_and_never_recorded(served, tmp_path, cache):
    answers = {
        "/down": [raw(status=503)],
        "/busy": [raw(status=429)],
        "/cut": [raw(b"half", content_length=8)],
        "/mended": [raw(status=500), raw(b"whole")],
    }
    with scripted(lambda request: answers[request.path].pop(0)) as server, served(only(server)) as (sandbox, log):
        exits = [sandbox.run(f"curl -sf {server.url}{path}").exit_code for path in [*answers, "/mended"]]
    assert exits == [22, 22, 18, 22, 0]
    assert [line.split(": ")[0] for line in log.failed] == [server.url + path for path in ("/down", "/busy", "/cut")]
    assert Recording(tmp_path / "recording").urls == [f"{server.url}/mended"]
    assert not list(cache.rglob("*.partial"))


def test_a_registry_whose_certificate_the_operator_does_not_trust_is_a_failure(served, mirror):
    mirror.pages["/a"] = b"a"
    with served(mirror.registries._replace(certificates=())) as (sandbox, log):
        assert not sandbox.run(f"curl -sf {mirror.url}/a").ok
    assert "CERTIFICATE_VERIFY_FAILED" in log.failed[0]


def test_a_file_streams_and_is_recorded_whole_though_the_tool_left_early(served):
    left = threading.Event()

    def answer(request):
        request.wfile.write(raw(b"start", content_length=8))
        left.wait(60)
        return b"end"

    with scripted(answer) as server, served(only(server)) as (sandbox, log):
        read = f"import urllib.request as u; print(u.urlopen('{server.url}/a').read(5))"
        assert said(sandbox, ["python3", "-c", read]) == "b'start'"
        threading.Timer(0.3, left.set).start()
    assert log.failed == []
    with served() as (sandbox, _):
        assert said(sandbox, f"curl -sf {server.url}/a") == "startend"


def test_recordings_share_a_body_and_fetch_it_again_once_it_is_lost(served, tmp_path):
    with Server() as server:
        server.pages |= {"/lost": b"soon lost", "/kept": b"kept"}
        command = f"curl -sf {server.url}/lost {server.url}/kept"
        for name in ("recording", "other"):
            with served(only(server), name) as (sandbox, _):
                said(sandbox, command)
        bodies.body_path(hashlib.sha256(b"soon lost").hexdigest()).unlink()
        assert not Recording(tmp_path / "other").is_whole
        with pytest.raises(SetupError, match="recorded again"), served():
            pass
        server.requests.clear()
        with served(only(server)) as (sandbox, _):
            assert said(sandbox, command) == "soon lostkept"
        assert [path for path, _ in server.requests] == ["/lost"]
    assert Recording(tmp_path / "other").is_whole


def test_a_replay_has_the_folders_and_variables_of_its_recording(served):
    with scratch_folder() as index:
        (index / "page").write_text("a page")
        index.chmod(0o755)
        with served(Registries([index.as_uri()], {"INDEX": str(index)})):
            pass
        with served() as (sandbox, _):
            assert said(sandbox, "cat $INDEX/page") == "a page"


def test_uv_is_installed_where_its_own_script_would_put_it(served):
    places = {
        ("", ""): ("/home/agent/.local/bin/env", "/home/agent/.local/bin"),
        ("0.4.30/", ""): ("/home/agent/.cargo/env", "/home/agent/.cargo/bin"),
        ("0.10.1/", "XDG_BIN_HOME=/tmp/x"): ("/tmp/x/env", "/tmp/x"),
        ("", "XDG_DATA_HOME=/tmp/d/share"): ("/tmp/d/bin/env", "/tmp/d/share/../bin"),
        ("0.9.7/", 'XDG_BIN_HOME=/tmp/x UV_INSTALL_DIR="/tmp/it\'s"'): ("/tmp/it's/env", "/tmp/it's"),
    }
    with served() as (sandbox, log):
        for (version, variables), (env, folder) in places.items():
            install = f"curl -LsSf https://astral.sh/uv/{version}install.sh | {variables} sh > /dev/null"
            assert said(sandbox, f'{install}; . "{env}"; command -v uvx') == f"{folder}/uvx"
    assert log.missed == []


def test_a_damaged_or_newer_recording_is_refused(tmp_path):
    for text in ("{", '{"format_version": 2}'):
        (tmp_path / "recording.json").write_text(text)
        with pytest.raises(SetupError, match="damaged, or was written by a newer"):
            Recording(tmp_path)


def test_the_log_stays_short_and_printable():
    log = DownloadLog()
    for number in range(500):
        log.miss(f"\x1b{number}" + "x" * 1000)
    assert len(log.missed) == 50 and all(len(line) <= 300 and line.isprintable() for line in log.missed)
