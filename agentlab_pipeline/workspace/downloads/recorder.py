"""Fetches from the allowed registries what a recording lacks. A replay has no recorder, and so no way out."""

import ssl
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, Protocol

import httpx2

from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.environments.recipes.recipe import Registries
from agentlab_pipeline.workspace.downloads.log import DownloadLog
from agentlab_pipeline.workspace.downloads.recording import Answer, Body, Recording, Request
from agentlab_pipeline.workspace.install.network import proxy_to, trusted_certificates
from agentlab_pipeline.workspace.install.proxy import TIMEOUT_S, address_of

# For downloads that are still going when the sandbox has closed.
LONGEST_WAIT_S = 600
_KEPT_HEADERS = ("content-type", "content-encoding", "content-disposition", "last-modified", "location")
# These say nothing lasting about the URL. Nor does any 5xx.
_PASSING = (206, 304, 407, 408, 425, 429)


class Client(Protocol):
    """Gets an answer as it arrives, since tools give up on a silent server. Neither method raises."""

    def start(self, status: int, headers: dict[str, str], size: int | None) -> None: ...

    def write(self, chunk: bytes) -> None: ...


class Recorder:
    def __init__(self, registries: Registries, recording: Recording, log: DownloadLog) -> None:
        self._proxy = proxy_to(registries)
        self.allowed = self._proxy.allowed
        self._recording, self._log = recording, log
        self._certificates = trusted_certificates(registries).decode()
        self._clients: dict[str | None, httpx2.Client] = {}
        self._going: list[str] = []
        self._closed = False
        self._changed = threading.Condition()

    def fetch(self, request: Request, posted: bytes, user_agent: str, client: Client) -> bool:
        """Whether the client got all of it. The whole is fetched even if the client has gone, or asked for a part."""
        headers = request.headers | {"accept-encoding": "identity", "user-agent": user_agent}
        method = "POST" if request.posted else "GET"
        with self._counted(request.url):
            try:
                with self._stream(method, request.url, headers, posted) as response:
                    if response.status_code >= 500 or response.status_code in _PASSING:
                        self._log.fail(request.url, f"status {response.status_code}")
                        return False
                    self._record(request, response, client)
            except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
                self._log.fail(request.url, str(error) or type(error).__name__)
                return False
            self._log.succeed(request.url)
            return True

    def finish(self, stop: Stop) -> None:
        """A tool may have read only the start of a file. It will ask for that file in a replay too."""
        with stop.calling(self._wake), self._changed:
            self._changed.wait_for(lambda: not self._going or stop.is_set(), LONGEST_WAIT_S)
            for url in self._going:
                self._log.fail(url, "it did not arrive in time")
        stop.raise_if_set()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for client in self._clients.values():
                client.close()

    def _record(self, request: Request, response: httpx2.Response, client: Client) -> None:
        headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
        size = response.headers.get("content-length", "")
        client.start(response.status_code, headers, int(size) if size.isdecimal() else None)

        def chunks() -> Iterator[bytes]:
            for chunk in response.iter_raw():
                if self._closed:
                    raise ConnectionAbortedError("it did not arrive in time")
                yield chunk
                client.write(chunk)

        body = Body.kept(chunks())
        self._recording.add(Answer(request=request, status=response.status_code, headers=headers, body=body))

    def _stream(
        self, method: str, url: str, headers: dict[str, str], posted: bytes
    ) -> AbstractContextManager[httpx2.Response]:
        upstream = self._proxy.upstream_for(url.partition(":")[0], address_of(url))

        def check_peer(event: str, found: dict[str, Any]) -> None:
            if event == "connection.connect_tcp.complete" and not upstream:
                self._proxy.check_peer(address_of(url), found["return_value"].get_extra_info("socket"))

        client = self._http(upstream.geturl() if upstream else None)
        return client.stream(method, url, headers=headers, content=posted, extensions={"trace": check_peer})

    def _http(self, proxy: str | None) -> httpx2.Client:
        with self._changed:
            if self._closed:
                raise ConnectionAbortedError("the sandbox has closed")
            if proxy not in self._clients:
                self._clients[proxy] = httpx2.Client(
                    proxy=proxy,
                    verify=ssl.create_default_context(cadata=self._certificates or None),
                    trust_env=False,
                    cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
                    timeout=TIMEOUT_S,
                )
            return self._clients[proxy]

    @contextmanager
    def _counted(self, url: str) -> Iterator[None]:
        with self._changed:
            self._going.append(url)
        try:
            yield
        finally:
            with self._changed:
                self._going.remove(url)
                self._changed.notify_all()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
