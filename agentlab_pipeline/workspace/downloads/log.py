"""What a sandbox asked for and did not get. Its code chooses the words, so they are bounded and printable."""

import threading

MOST_ENTRIES = 50
LONGEST_ENTRY = 300


class DownloadLog:
    def __init__(self) -> None:
        # Hosts that are not allowed, with the port unless it is 443.
        self.refused: list[str] = []
        # URLs that the recording lacks.
        self.missed: list[str] = []
        self._failures: dict[str, str] = {}
        self._lock = threading.Lock()

    @property
    def failed(self) -> list[str]:
        """URLs that a registry failed to give, each with the reason."""
        with self._lock:
            return [f"{_shown(url)}: {_shown(reason)}" for url, reason in self._failures.items()]

    def refuse(self, host: str) -> None:
        self._add(self.refused, host)

    def miss(self, url: str) -> None:
        self._add(self.missed, url)

    def fail(self, url: str, reason: str) -> None:
        with self._lock:
            if len(self._failures) < MOST_ENTRIES:
                self._failures[url] = reason

    def succeed(self, url: str) -> None:
        with self._lock:
            self._failures.pop(url, None)

    def _add(self, entries: list[str], text: str) -> None:
        with self._lock:
            if _shown(text) not in entries and len(entries) < MOST_ENTRIES:
                entries.append(_shown(text))


def _shown(text: str) -> str:
    return "".join(filter(str.isprintable, text[:LONGEST_ENTRY]))
