"""A package registry on the loopback, for Python, npm and Go, with packages that the tests make."""

import base64
import hashlib
import io
import json
import shlex
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.environments.recipes.node.managers import Manager
from agentlab_pipeline.environments.recipes.registry import arguments_for
from agentlab_pipeline.tasks.checks import CHECKS_ENV
from agentlab_pipeline.tasks.install import Install
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.toolchain.python_tools import python_package
from agentlab_pipeline.workspace.sandbox import Mount, Provisions, Sandbox
from agentlab_pipeline.workspace.sandbox.layout import ENVIRONMENT
from agentlab_pipeline.workspace.scratch import scratch_folder

LONG_AGO = "2015-01-01"
MANAGERS = {
    "npm": Manager("npm"),
    "npm6": Manager("npm", "6.14.18"),
    "pnpm": Manager("pnpm", "10.18.3"),
    "pnpm7": Manager("pnpm", "7.33.7"),
    "pnpm11": Manager("pnpm", "11.5.0"),
    "pnpm12": Manager("pnpm", "12.31.0"),
    "yarn": Manager("yarn", "1.22.22"),
    "berry": Manager("yarn", "4.10.3"),
}


@cache
def installed_tools(thorough=False):
    """The real package managers, and a real setuptools to publish. `make test-setup` installs them."""
    for manager in MANAGERS.values() if thorough else [MANAGERS["pnpm"]]:
        manager.program()
    return next(python_package("setuptools==80.9.0").glob("lib/*/site-packages"))


def tree(files):
    return {path: File((text if isinstance(text, str) else json.dumps(text)).encode()) for path, text in files.items()}


def arguments(files, *test_files):
    """The "$@" that runs only these."""
    return arguments_for(tree(files), test_files, Install())(test_files)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return content.getvalue()


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(text.encode()), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    return content.getvalue()


@cache
def _repacked(name, folder):
    found = next(iter(distributions(name=name, **({"path": [str(folder)]} if folder else {}))))
    paths = [path for path in found.files if ".." not in path.parts and path.suffix != ".pyc"]
    # Nearly all of Pygments' size, and of the time that it takes to compile.
    paths = [
        path
        for path in paths
        if path.parent.name != "lexers" or path.stem in ("__init__", "_mapping", "python", "diff")
    ]
    return found.version, {str(path): path.locate().read_bytes() for path in paths if path.name != "RECORD"}


class Server(ThreadingHTTPServer):
    """Answers from `pages`, and notes each request."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.pages, self.requests = {}, []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        page = self.server.pages.get(unquote(self.path))
        body = json.dumps(page).encode() if isinstance(page, dict) else page or b""
        self.send_response(404 if page is None else 200)
        kind = "application/vnd.pypi.simple.v1+json" if self.path.startswith("/simple/") else "application/json"
        self.send_header("Content-Type", kind if isinstance(page, dict) else "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Registry(Server):
    def variables(self):
        return {
            "UV_DEFAULT_INDEX": f"{self.url}/simple",
            "npm_config_registry": f"{self.url}/npm/",
            "GOPROXY": f"{self.url}/go",
        }

    def wheel(self, name, version, date=LONG_AGO, requires=(), files=None):
        module = name.replace("-", "_")
        records = f"{module}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        files = {
            f"{records}/METADATA": metadata + "".join(f"Requires-Dist: {one}\n" for one in requires),
            f"{records}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            **(files or {f"{module}.py": f"VERSION = {version!r}\n"}),
        }
        files[f"{records}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{records}/RECORD"])
        self._python_file(name, f"{module}-{version}-py3-none-any.whl", zipped(files), date)

    def sdist(self, name, version, backend):
        """`backend` is the text of the module that builds it."""
        files = {
            "PKG-INFO": f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n",
            "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]\n',
            "own.py": backend,
        }
        content = tarred({f"{name}-{version}/{path}": text for path, text in files.items()})
        self._python_file(name, f"{name}-{version}.tar.gz", content, LONG_AGO)

    def real_wheels(self, *names, folder=None):
        for name in names:
            version, files = _repacked(name, folder)
            self.wheel(name, version, files=files)

    def _python_file(self, name, filename, content, date):
        self.pages[f"/files/{filename}"] = content
        page = self.pages.setdefault(f"/simple/{name}/", {"meta": {"api-version": "1.1"}, "name": name, "files": []})
        time = {"upload-time": f"{date}T00:00:00Z"} if date else {}
        page["files"].append({"filename": filename, "url": f"/files/{filename}", "hashes": {}, **time})

    def npm(self, name, version, date=LONG_AGO, files=(), **fields):
        manifest = {"name": name, "version": version, **fields}
        files = {"package.json": json.dumps(manifest), "index.js": f"module.exports = {version!r};\n", **dict(files)}
        path = f"/npm/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        self.pages[path] = content = tarred({f"package/{path}": text for path, text in files.items()})
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}"
        dist = {"tarball": self.url + path, "integrity": integrity, "shasum": hashlib.sha1(content).hexdigest()}
        page = self.pages.setdefault(f"/npm/{name}", {"name": name, "versions": {}})
        page["versions"][version], page["dist-tags"] = manifest | {"dist": dist}, {"latest": version}
        if date:
            page.setdefault("time", {})[version] = f"{date}T00:00:00.000Z"

    def go(self, module, version, files):
        """Returns its lines of a go.sum."""

        def hashed(files):
            lines = "".join(f"{hashlib.sha256(files[path].encode()).hexdigest()}  {path}\n" for path in sorted(files))
            return f"h1:{base64.b64encode(hashlib.sha256(lines.encode()).digest()).decode()}"

        go_mod = f"module {module}\n\ngo 1.16\n"
        files = {f"{module}@{version}/{path}": text for path, text in (files | {"go.mod": go_mod}).items()}
        at = f"/go/{module}/@v/{version}"
        self.pages |= {f"{at}.info": {"Version": version}, f"{at}.mod": go_mod.encode(), f"{at}.zip": zipped(files)}
        return f"{module} {version} {hashed(files)}\n{module} {version}/go.mod {hashed({'go.mod': go_mod})}\n"


@contextmanager
def workspace_with(folder, files, mounts=()):
    """A sandbox like a task's, after its set-up."""
    made = f"{link.readlink()}:" if (link := Path(folder, "workspace-bin")).is_symlink() else ""
    path = f"{made}/opt/environment/bin:{ENVIRONMENT['PATH']}"
    provisions = Provisions([Mount(Path(folder), "/opt/environment"), *mounts], {"PATH": path, **CHECKS_ENV})
    with scratch_folder() as workspace:
        write_tree(files, workspace)
        with Sandbox(workspace, provisions=provisions) as sandbox:
            said(sandbox, "setup-workspace")
            yield sandbox


def said(sandbox, command):
    result = sandbox.run(command)
    assert result.ok, result.output
    return result.stdout.decode().strip()


def report_of(sandbox, command, arguments=()):
    """The exit status, and the report."""
    result = sandbox.run(f"rm -f $JUNIT_XML; set -- {shlex.join(arguments)}\n{command}")
    report = sandbox.run("cat $JUNIT_XML")
    assert report.ok, result.output
    return result.exit_code, report.stdout.decode()
