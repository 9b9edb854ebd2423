"""The proxy that a sandbox's tools talk to. It ends their TLS itself, so that it can answer from a recording.

A request's conditions and ranges are ignored, as HTTP allows: the whole file is right whatever the sandbox holds.
"""

import shutil
import socket
import ssl
from contextlib import suppress
from functools import lru_cache
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import trustme

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.workspace.downloads.log import DownloadLog
from agentlab_pipeline.workspace.downloads.recorder import Recorder
from agentlab_pipeline.workspace.downloads.recording import Answer, Recording, Request
from agentlab_pipeline.workspace.downloads.uv_installer import installer_at
from agentlab_pipeline.workspace.install.proxy import Address, address_of

MOST_POSTED_BYTES = 2**20
_CHOOSING_HEADERS = ("accept", "git-protocol")
_POSTED_HEADERS = ("content-type", "content-encoding")
_TLS_HANDSHAKE = b"\x16"


class DownloadServer:
    def __init__(self, recording: Recording, recorder: Recorder | None, log: DownloadLog) -> None:
        self.recording, self.recorder, self.log = recording, recorder, log
        # Its key is never shown to a sandbox, and no other sandbox trusts it.
        self._authority = trustme.CA(organization_name="Agent Lab", organization_unit_name="Recorded downloads")
        self._tls_for = lru_cache(64)(self._new_tls)

    @property
    def certificate(self) -> bytes:
        return self._authority.cert_pem.bytes()

    def serve_as_proxy(self, client: socket.socket) -> None:
        _Handler(client, self, None)

    def serve_as(self, address: Address, client: socket.socket) -> None:
        """Stands in for the server at this address, with or without TLS."""
        if client.recv(1, socket.MSG_PEEK) != _TLS_HANDSHAKE:
            _Handler(client, self, _origin("http", address))
            return
        with self._tls_for(address[0]).wrap_socket(client, server_side=True) as secured:
            _Handler(secured, self, _origin("https", address))

    def _new_tls(self, host: str) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._authority.issue_cert(host).configure_cert(context)
        return context


class _Handler(BaseHTTPRequestHandler):
    server: DownloadServer  # type: ignore[assignment]
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, client: socket.socket, server: DownloadServer, origin: str | None) -> None:
        """Without an origin, each request names its own."""
        self._origin = origin
        self._started = self._chunked = self._client_reads = False
        # Whatever follows a CONNECT's head must stay in the socket.
        self.rbufsize = -1 if origin else 0  # type: ignore[misc]
        super().__init__(client, ("sandbox", 0), server)  # type: ignore[arg-type]

    def do_CONNECT(self) -> None:
        if self._origin:
            return self.send_error(405)
        address = address_of(f"https://{self.path}")
        self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        self.close_connection = True
        return self.server.serve_as(address, self.connection)

    def do_GET(self) -> None:
        url = self._url()
        if url is None:
            return self.send_error(400)
        if self.command == "GET" and (script := installer_at(url)):
            return self._say(200, script)
        posted = self._posted()
        # A fetch by git is the one download that posts. Nothing else is ever sent out.
        if posted is None or (self.command == "POST" and not (posted and url.endswith("/git-upload-pack"))):
            self.server.log.miss(f"{self.command} {url}")
            return self.send_error(405, "Only downloads are served")
        names = (*_CHOOSING_HEADERS, *(_POSTED_HEADERS if posted else ()))
        headers = {name: self.headers[name] for name in names if name in self.headers}
        return self._answer(Request(url=url, headers=headers, posted=digest_of(posted) if posted else ""), posted)

    do_HEAD = do_POST = do_GET

    def _url(self) -> str | None:
        if self._origin:
            return self._origin + self.path if self.path.startswith("/") else None
        parts = urlsplit(self.path)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            return None
        query = f"?{parts.query}" if parts.query else ""
        return f"{_origin(parts.scheme, address_of(self.path))}{parts.path or '/'}{query}"

    def _posted(self) -> bytes | None:
        """None for a body that is not served."""
        size = self.headers.get("content-length", "0")
        most = MOST_POSTED_BYTES if self.command == "POST" else 0
        if "transfer-encoding" in self.headers or not size.isdecimal() or int(size) > most:
            return None
        posted = b""
        while len(posted) < int(size):
            if not (chunk := self.rfile.read(int(size) - len(posted))):
                return None
            posted += chunk
        return posted

    def _answer(self, request: Request, posted: bytes) -> None:
        recording, recorder, log = self.server.recording, self.server.recorder, self.server.log
        if answer := recording.find(request) if recorder else recording.find_acceptable(request):
            return self._replay(answer)
        address = address_of(request.url)
        host = _origin("https", address).removeprefix("https://")
        if address not in recorder.allowed if recorder else host in recording.setting.refused:
            log.refuse(host)
            return self._say(403, b"This host is not a package registry.\n")
        if not recorder:
            log.miss(request.url)
            return self._say(404, b"This download was not recorded.\n")
        self._started = False
        # The client must not wait on this connection while the rest is fetched.
        self.close_connection |= self.command == "HEAD"
        whole = recorder.fetch(request, posted, self.headers.get("user-agent", ""), self)
        if not self._started:
            return self._say(502, b"The registry did not give this.\n")
        if whole and self._chunked:
            self._send(b"0\r\n\r\n")
        self.close_connection |= not whole
        return None

    def _replay(self, answer: Answer) -> None:
        try:
            file = answer.body.path.open("rb")
        except OSError:
            self.server.log.fail(answer.request.url, "it has left the cache")
            return self._say(502, b"This download has left the cache.\n")
        with file:
            self.start(answer.status, answer.headers, answer.body.size)
            if self._client_reads:
                shutil.copyfileobj(file, self.wfile)
        return None

    def _say(self, status: int, text: bytes) -> None:
        self.start(status, {"content-type": "text/plain"}, len(text))
        self.write(text)

    def start(self, status: int, headers: dict[str, str], size: int | None) -> None:
        self._started, self._client_reads = True, False
        self._chunked = size is None and self.request_version != "HTTP/1.0"
        self.close_connection |= size is None and not self._chunked
        framing = {"transfer-encoding": "chunked"} if self._chunked else {}
        framing |= {"content-length": str(size)} if size is not None else {}
        framing |= {"connection": "close" if self.close_connection else "keep-alive"}
        with suppress(OSError):
            self.send_response_only(status)
            for name, value in (headers | framing).items():
                self.send_header(name.title(), value)
            self.end_headers()
            self._client_reads = self.command != "HEAD"

    def write(self, chunk: bytes) -> None:
        if chunk:
            self._send(b"%x\r\n%b\r\n" % (len(chunk), chunk) if self._chunked else chunk)

    def _send(self, data: bytes) -> None:
        try:
            if self._client_reads:
                self.wfile.write(data)
        except OSError:
            self._client_reads, self.close_connection = False, True

    def log_message(self, *_: object, **__: object) -> None:
        pass


def _origin(scheme: str, address: Address) -> str:
    host, port = address
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}" if port == (80 if scheme == "http" else 443) else f"{scheme}://{host}:{port}"
