"""The answers that a task's tests got from the registries, and all else that a replay needs."""

import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.record import Record
from agentlab_pipeline.workspace.downloads.bodies import body_path, is_kept, keep_body
from agentlab_pipeline.workspace.install.proxy import Address


class Body(Record):
    digest: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    size: int

    @classmethod
    def kept(cls, chunks: Iterable[bytes]) -> "Body":
        digest = keep_body(chunks)
        return cls(digest=digest, size=body_path(digest).stat().st_size)

    @property
    def path(self) -> Path:
        return body_path(self.digest)

    @property
    def is_kept(self) -> bool:
        return is_kept(self.digest, self.size)


class Request(Record):
    url: str
    # Those that choose among a URL's answers, in lower case.
    headers: dict[str, str] = {}
    # The digest of what was posted, as by git.
    posted: str = ""


class Answer(Record):
    request: Request
    status: int
    headers: dict[str, str]
    body: Body


class Setting(Record):
    """What a sandbox was told and shown. A replay gets the same, whatever the operator's settings have become."""

    env: dict[str, str] = {}
    # Registries on the loopback, and indexes that are folders.
    loopback: list[Address] = []
    folders: list[str] = []
    # By name. Another version of one could ask for other URLs.
    programs: dict[str, Body] = {}
    refused: list[str] = []


class _Stored(Record):
    format_version: Literal[1] = 1
    setting: Setting = Setting()
    answers: list[Answer] = []


class Recording:
    """The folder may be empty or absent. Safe to use from several threads."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "recording.json"
        try:
            stored = _Stored.model_validate_json(self._file.read_bytes())
        except FileNotFoundError:
            stored = _Stored()
        except (OSError, ValidationError):
            raise SetupError(f"{self._file} is damaged, or was written by a newer Agent Lab.") from None
        self.setting = stored.setting
        self._lock = threading.Lock()
        self._answers: dict[str, list[Answer]] = {}
        for answer in stored.answers:
            self._answers.setdefault(answer.request.url, []).append(answer)

    @property
    def urls(self) -> list[str]:
        with self._lock:
            return sorted(self._answers)

    @property
    def is_whole(self) -> bool:
        """False once a body has left the cache. Recording again fetches only what is lost."""
        return all(body.is_kept for body in [*self.setting.programs.values(), *(one.body for one in self._all())])

    def forget_lost(self) -> None:
        with self._lock:
            kept = {url: [one for one in answers if one.body.is_kept] for url, answers in self._answers.items()}
            self._answers = {url: answers for url, answers in kept.items() if answers}

    def find(self, request: Request) -> Answer | None:
        return next((one for one in self._answers.get(request.url, ()) if one.request == request), None)

    def find_acceptable(self, request: Request) -> Answer | None:
        """Also one that was asked for in other words, as by another version of pip, if its type will do."""
        kinds = {_bare(kind) for kind in request.headers.get("accept", "*/*").split(",")}

        def will_do(answer: Answer) -> bool:
            kind = _bare(answer.headers.get("content-type", ""))
            fits = answer.status != 200 or not kinds.isdisjoint({kind, f"{kind.partition('/')[0]}/*", "*/*"})
            return fits and answer.request.posted == request.posted

        return self.find(request) or next(filter(will_do, self._answers.get(request.url, ())), None)

    def add(self, answer: Answer) -> None:
        """The first answer to a request stays."""
        with self._lock:
            if not self.find(answer.request):
                self._answers.setdefault(answer.request.url, []).append(answer)

    def save(self) -> None:
        partial = self._file.with_suffix(".partial")
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(_Stored(setting=self.setting, answers=self._all()).model_dump_json(), encoding="utf-8")
        partial.replace(self._file)

    def _all(self) -> list[Answer]:
        with self._lock:
            return [answer for url in sorted(self._answers) for answer in self._answers[url]]


def _bare(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()
