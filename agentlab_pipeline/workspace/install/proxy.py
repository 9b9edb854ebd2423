"""The one way out of a sandbox that installs: a proxy that reaches the registries' hosts and no other."""

import base64
import http.client
import selectors
import socket
import ssl
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from agentlab_pipeline.workspace.install.private import is_private_address

TIMEOUT_S = 300
MOST_CONNECTIONS = 256
_CHUNK_BYTES = 2**16
_HOP_BY_HOP = {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "transfer-encoding", "upgrade"}

Address = tuple[str, int]
Serve = Callable[[socket.socket], object]


def address_of(url: str) -> Address:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (80 if parts.scheme == "http" else 443)


class Proxy:
    """`upstream` is the operator's own proxy, where the variables name none. Its login never enters the sandbox.

    `if_public` are allowed too, but never on this machine or a private network.
    """

    def __init__(self, trusted: Collection[Address], upstream: str = "", if_public: Collection[Address] = ()) -> None:
        self._trusted, self.allowed = set(trusted), {*trusted, *if_public}
        self._proxies = ({"all": upstream} if upstream else {}) | getproxies_environment()
        self.refused: list[Address] = []

    def serving(self, listener: socket.socket, direct: Mapping[socket.socket, Address]) -> AbstractContextManager[None]:
        """Each of `direct` leads straight to one address, since tools send nothing for the loopback to a proxy."""
        serve: dict[socket.socket, Serve] = {
            listener: lambda client: _Handler(client, ("sandbox", 0), self)  # type: ignore[arg-type]
        }
        return accepting(serve | {one: self._forwarder(address) for one, address in direct.items()})

    def allows(self, address: Address) -> bool:
        if address not in self.allowed:
            self._refuse(address)
        return address in self.allowed

    def check_peer(self, address: Address, server: socket.socket) -> None:
        """For each connection, before a byte is sent, since a name can lead elsewhere at every look-up."""
        if address not in self._trusted and is_private_address(server.getpeername()[0]):
            server.close()
            self._refuse(address)
            raise ConnectionRefusedError(f"{address[0]} leads to a private address")

    def connect(self, address: Address) -> socket.socket:
        server = socket.create_connection(address, TIMEOUT_S)
        self.check_peer(address, server)
        return server

    def upstream_for(self, scheme: str, address: Address) -> SplitResult | None:
        url = self._proxies.get(scheme) or self._proxies.get("all")
        if not url or proxy_bypass_environment(f"{address[0]}:{address[1]}", self._proxies):
            return None
        return urlsplit(url if "://" in url else f"http://{url}")

    def _refuse(self, address: Address) -> None:
        if address not in self.refused and len(self.refused) < 20:
            self.refused.append(address)

    def _forwarder(self, address: Address) -> Callable[[socket.socket], None]:
        def forward(client: socket.socket) -> None:
            with socket.create_connection(address, TIMEOUT_S) as server:
                _relay(client, server)

        return forward


@contextmanager
def accepting(listeners: Mapping[socket.socket, Serve]) -> Iterator[None]:
    """Meanwhile, each connection is served in a thread of its own. Closes the listeners."""
    room = threading.Semaphore(MOST_CONNECTIONS)

    def serve_one(client: socket.socket, serve: Serve) -> None:
        try:
            with client, suppress(OSError, ValueError, http.client.HTTPException):
                client.settimeout(TIMEOUT_S)
                serve(client)
        finally:
            room.release()

    def accept(listener: socket.socket, serve: Serve) -> None:
        with suppress(OSError):
            while True:
                client = listener.accept()[0]
                room.acquire()
                threading.Thread(target=serve_one, args=(client, serve), daemon=True).start()

    for entry in listeners.items():
        threading.Thread(target=accept, args=entry, daemon=True).start()
    try:
        yield
    finally:
        for one in listeners:
            with one, suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    server: Proxy  # type: ignore[assignment]
    # Whatever follows a CONNECT's head must stay in the socket.
    rbufsize = 0

    def do_CONNECT(self) -> None:
        address = address_of(f"https://{self.path}")
        if not self.server.allows(address):
            return self.send_error(403, "Not a registry")
        try:
            upstream = self.server.upstream_for("https", address)
            server = _tunnel(address, upstream) if upstream else self.server.connect(address)
        except (OSError, http.client.HTTPException):
            return self.send_error(502, "The registry cannot be reached")
        with server:
            self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            return _relay(self.connection, server)

    def do_GET(self) -> None:
        """One request a connection, sent anew, so that none for another host can follow it to the operator's proxy."""
        url, address = urlsplit(self.path), address_of(self.path)
        if url.scheme != "http" or not self.server.allows(address):
            return self.send_error(403, "Not a registry")
        upstream, host = self.server.upstream_for("http", address), url.netloc.rpartition("@")[2]
        dropped = {*_HOP_BY_HOP, "host", "content-length"}
        headers = {name: value for name, value in self.headers.items() if name.lower() not in dropped}
        target = url._replace(scheme="http" if upstream else "", netloc=host if upstream else "", fragment="").geturl()
        with closing(_connection(address, upstream)) as server:
            try:
                if not upstream:
                    server.sock = self.server.connect(address)
                server.request(self.command, target, headers=headers | {"Host": host} | _login(upstream))
                answer = server.getresponse()
            except (OSError, http.client.HTTPException):
                return self.send_error(502, "The registry cannot be reached")
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() not in _HOP_BY_HOP:
                    self.send_header(name, value)
            self.end_headers()
            while chunk := answer.read(_CHUNK_BYTES):
                self.wfile.write(chunk)
        return None

    do_HEAD = do_GET

    def log_message(self, *_: object, **__: object) -> None:
        pass


def _connection(address: Address, upstream: SplitResult | None) -> http.client.HTTPConnection:
    if upstream and upstream.scheme == "https":
        return http.client.HTTPSConnection(*address_of(upstream.geturl()), timeout=TIMEOUT_S)
    return http.client.HTTPConnection(*(address_of(upstream.geturl()) if upstream else address), timeout=TIMEOUT_S)


def _login(upstream: SplitResult | None) -> dict[str, str]:
    if upstream is None or upstream.username is None:
        return {}
    login = f"{unquote(upstream.username)}:{unquote(upstream.password or '')}"
    return {"Proxy-Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}


def _tunnel(address: Address, upstream: SplitResult) -> socket.socket:
    connection = http.client.HTTPConnection(*address_of(upstream.geturl()), timeout=TIMEOUT_S)
    connection.connect()
    if upstream.scheme == "https":
        connection.sock = ssl.create_default_context().wrap_socket(connection.sock, server_hostname=upstream.hostname)
    target = f"[{address[0]}]:{address[1]}" if ":" in address[0] else f"{address[0]}:{address[1]}"
    connection.request("CONNECT", target, headers={"Host": target} | _login(upstream))
    with http.client.HTTPResponse(connection.sock, method="CONNECT") as answer:
        answer.begin()
    if answer.status != 200:
        connection.close()
        raise ConnectionRefusedError(answer.reason)
    server: socket.socket = connection.sock
    return server


def _relay(one: socket.socket, other: socket.socket) -> None:
    """Until either closes, or both are silent for too long."""
    with selectors.DefaultSelector() as selector:
        selector.register(one, selectors.EVENT_READ, (one, other))
        selector.register(other, selectors.EVENT_READ, (other, one))
        while ready := selector.select(TIMEOUT_S):
            for source, target in (key.data for key, _ in ready):
                if not (chunk := source.recv(_CHUNK_BYTES)):
                    return
                target.sendall(chunk)
