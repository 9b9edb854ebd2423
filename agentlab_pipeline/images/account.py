"""Who a command runs as in an image."""

from typing import NamedTuple

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.paths import on_host

_LARGEST_PASSWD = 2**20


class Account(NamedTuple):
    name: str
    uid: int
    gid: int
    home: str


def account_in(image: Image, user: str | None = None) -> Account:
    """`user` is written as in a Dockerfile's USER. By default it is the image's own."""
    wanted = (image.config.user if user is None else user).partition(":")[0] or "root"
    for name, _, uid, gid, _, home, *_ in _passwd(image):
        if wanted in (name, uid) and uid.isdecimal() and gid.isdecimal():
            return Account(name, int(uid), int(gid), home or "/")
    if wanted in ("root", "0"):
        return Account("root", 0, 0, "/root")
    if wanted.isdecimal():
        return Account(wanted, int(wanted), 0, "/")
    raise SetupError(f"The image has no user named {wanted!r} in its /etc/passwd.")


def _passwd(image: Image) -> list[list[str]]:
    file = on_host(image, "/etc/passwd")
    if not file.is_file():
        return []
    with file.open(errors="replace") as opened:
        return [line.split(":") for line in opened.read(_LARGEST_PASSWD).splitlines() if line.count(":") >= 6]
