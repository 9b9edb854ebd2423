"""What an install's code can reach. Every server and secret here is the test's own."""

import base64
import json
import socket
import ssl
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest

from agentlab_pipeline.environments.recipes.recipe import CACHE, InstallError, Registries
from agentlab_pipeline.environments.recipes.registry import choose_recipe
from agentlab_pipeline.tasks.install import Install
from agentlab_pipeline.workspace.install.builder import open_builder
from agentlab_pipeline.workspace.install.proxy import Proxy, address_of
from agentlab_pipeline.workspace.install.store import Store
from tests.support.registry import Registry, Server, tree

PROBE = """
const fs = require("fs"), http = require("http"), net = require("net");
const { other, secret } = require("./targets.json");
const proxy = new URL(process.env.HTTP_PROXY), { host, port } = new URL(other);
const through = (method, path) => new Promise((done) => http
  .request({ host: proxy.hostname, port: proxy.port, method, path }, (answer) => done(answer.statusCode))
  .on("connect", (answer) => done(answer.statusCode)).end());
const direct = new Promise((done) =>
  net.connect(port, "127.0.0.1", () => done("open")).on("error", (e) => done(e.code)));
Promise.all([direct, through("GET", other), through("CONNECT", host)]).then((network) => {
  const settings = fs.readFileSync("/opt/environment/.npmrc", "utf8");
  fs.writeFileSync("seen.json", JSON.stringify({ network, file: fs.existsSync(secret), env: process.env, settings }));
  process.exit();
});
"""


class Recipe:
    def __init__(self, name, *addresses):
        self.name, self.registries = lambda: name, lambda: Registries(list(addresses), {})


def test_an_install_script_reaches_no_other_server_and_no_secret(registry, build, tmp_path, monkeypatch):
    npmrc = tmp_path / "npmrc"
    npmrc.write_text(f"//127.0.0.1:{registry.server_port}/npm/:_authToken=SECRET-token\n")
    monkeypatch.setenv("npm_config_userconfig", str(npmrc))
    monkeypatch.setenv("npm_config_registry", f"{registry.url}/npm/")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "SECRET-key")
    with Server() as other:
        files = {"probe.js": PROBE, "targets.json": json.dumps({"other": other.url, "secret": str(npmrc)})}
        registry.npm("dep", "1.0.0", scripts={"postinstall": "node probe.js"}, files=files)
        manifest = {"scripts": {"test": "node --test"}, "dependencies": {"dep": "1"}}
        environment = build({"package.json": manifest, ".npmrc": "_authToken=SECRET-committed", "a.test.js": ""})
    seen = (environment.folder / "node_modules/dep/seen.json").read_text()
    assert json.loads(seen)["network"] == ["ECONNREFUSED", 403, 403] and not other.requests
    assert not json.loads(seen)["file"] and "SECRET" not in seen + str(registry.requests)


def test_a_login_in_an_address_stays_outside(registry, monkeypatch):
    for name, value in registry.variables().items():
        monkeypatch.setenv(name, value.replace("//", "//user:SECRET@"))
    for name, text in (("setup.py", ""), ("package.json", "{}"), ("go.mod", "module x")):
        language = {"setup.py": "python", "package.json": "javascript", "go.mod": "go"}[name]
        found = choose_recipe(tree({name: text}), [], Install(language=language), "").registries()
        assert "SECRET" not in str(found) and found.addresses[0].startswith(registry.url)


def test_other_peoples_code_never_sees_the_shared_downloads(only_our_settings, tmp_path):
    def listing(name, *steps):
        with open_builder(Recipe(name), Store(tmp_path / "store")) as builder:
            printed = [
                builder.run("It", f"touch {CACHE}/{file}; ls {CACHE}", online=True, trusted=trusted)
                for file, trusted in steps
            ]
        return [one.split() for one in printed]

    assert listing("one", ("good", True), ("poison", False), ("later", True)) == [
        ["good"],
        ["poison"],
        ["later", "poison"],
    ]
    assert listing("one", ("again", True)) == [["again", "good"]]
    assert listing("two", ("other", True)) == [["other"]]


def test_links_that_an_install_leaves_lead_nowhere_outside(registry, build, tmp_path):
    (victim := tmp_path / "victim").mkdir(mode=0o700)
    script = f"mkfifo pipe; touch own; chmod 4777 own; ln -s {victim} link; ln -s {victim} /opt/environment/bin"
    registry.npm("dep", "1.0.0", scripts={"postinstall": script})
    with pytest.raises(InstallError, match="Copying files failed"):
        build({"package.json": {"scripts": {"test": "node --test"}, "dependencies": {"dep": "1"}}, "a.test.js": ""})
    assert not list(victim.iterdir()) and victim.stat().st_mode & 0o777 == 0o700


def test_a_refused_host_is_named_and_can_be_allowed(only_our_settings, tmp_path, monkeypatch):
    with Server() as other, open_builder(Recipe("one"), Store(tmp_path)) as builder:
        other.pages["/"] = b"here"
        fetch = ["python3", "-c", f"import urllib.request as u; print(u.urlopen('{other.url}/').read())"]
        with pytest.raises(InstallError, match=rf"asked for 127.0.0.1:{other.server_port}, which is not a registry"):
            builder.run("It", fetch, online=True)
        monkeypatch.setenv("AGENTLAB_INSTALL_HOSTS", other.url)
        assert "here" in builder.run("It", fetch, online=True)


@contextmanager
def serving(proxy):
    listener = socket.create_server(("127.0.0.1", 0))
    with proxy.serving(listener, {}):
        yield listener.getsockname()[1]


def test_the_operators_proxy_gets_its_login_and_only_the_registrys_requests(only_our_settings):
    with Server() as upstream:
        upstream.pages["http://mirror.invalid/a"] = b"a package"
        with serving(Proxy([("mirror.invalid", 80)], upstream.url.replace("//", "//me:p%40ss@"))) as port:
            statuses = []
            for method, url in (
                ("GET", "mirror.invalid/a"),
                ("GET", "mirror.invalid@other.invalid/"),
                ("GET", "mirror.invalid:81/"),
                ("PUT", "mirror.invalid/a"),
            ):
                connection = HTTPConnection("127.0.0.1", port)
                connection.request(method, f"http://{url}", headers={"Host": "other.invalid"})
                statuses.append(connection.getresponse().status)
                connection.close()
    [(_, headers)] = upstream.requests
    assert statuses == [200, 403, 403, 501] and headers["Host"] == "mirror.invalid"
    assert headers["Proxy-Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"


@pytest.mark.parametrize("method", ["GET", "CONNECT"])
@pytest.mark.parametrize("trusted", [False, True])
def test_an_images_host_that_comes_to_lead_to_this_machine_gets_nothing(only_our_settings, method, trusted):
    with Server() as inner:
        inner.pages["/"] = b"private"
        address = ("localhost", inner.server_port)
        with serving(proxy := Proxy([address] * trusted, if_public=[address])) as port:
            connection = HTTPConnection("127.0.0.1", port)
            connection.request(method, ("http://{}:{}/" if method == "GET" else "{}:{}").format(*address))
            status = connection.getresponse().status
            connection.close()
    assert (status, proxy.refused) == ((200, []) if trusted else (502, [address]))
    assert len(inner.requests) == (trusted and method == "GET")


def test_a_mirror_with_its_own_certificate_is_reached_through_the_operators_proxy(build, tmp_path, monkeypatch):
    pem = tmp_path / "with-its-key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mirror -days 1"
    further = ["-addext", "subjectAltName=DNS:mirror.invalid", "-addext", "basicConstraints=CA:FALSE"]
    pem.write_bytes(
        subprocess.check_output([*make.split(), *further, "-keyout", "-", "-out", "-"], stderr=subprocess.DEVNULL)
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)

    class Resolving(Proxy):
        """An operator's proxy that knows where the mirror's name leads."""

        def upstream_for(self, *_):
            return None

    with Registry(tls) as mirror, serving(Resolving([("mirror.invalid", 443)])) as port:
        connect = socket.create_connection

        def resolving(address, *rest):
            return connect(address_of(mirror.url) if address[0] == "mirror.invalid" else address, *rest)

        monkeypatch.setattr(socket, "create_connection", resolving)
        mirror.wheel("pytest", "8.0")
        for name, value in {
            "UV_DEFAULT_INDEX": "https://mirror.invalid/simple",
            "SSL_CERT_FILE": str(pem),
            "HTTPS_PROXY": f"http://127.0.0.1:{port}",
        }.items():
            monkeypatch.setenv(name, value)
        assert (build({"test_a.py": ""}).folder / "installed.txt").read_text() == "pytest==8.0\n"
    with open_builder(Recipe("one"), Store(tmp_path)) as builder:
        bundle = builder.run("It", "cat $SSL_CERT_FILE", online=True)
    assert "BEGIN CERTIFICATE" in bundle and "PRIVATE KEY" not in bundle
