"""Makes an image the root of the supervisor, and so of every command.

Bubblewrap stages the parts under /image. The overlay is mounted here, since bubblewrap can do so only from 0.10, and
mounts are placed after the change of root, so that no link in the image or its layer leads one elsewhere.
"""

# pathlib would lengthen each start.
# ruff: noqa: PTH101, PTH102, PTH103, PTH120, PTH123, PTH211

import ctypes
import json
import os
import stat
import sys
from contextlib import suppress
from typing import Any

from .pretend_root import pretend

STAGE = "/image"
_NEW_MOUNT_NAMESPACE, _BIND_ALL, _NO_SETUID_OR_DEVICES = 0x20000, 0x5000, 0x6
_PR_CAPBSET_DROP, _PR_CAP_AMBIENT, _AMBIENT_RAISE, _CAPABILITIES_V3 = 24, 47, 2, 0x20080522
# Root in a container can read and write a file whatever its mode.
_DAC_OVERRIDE = 1
_libc = ctypes.CDLL(None, use_errno=True)


def enter(description: str) -> list[str]:
    """Returns paths to the folders that commands fill, for measuring them."""
    plan = json.loads(description)
    if plan["leaves_root"]:
        os.setgroups([])
        os.setresgid(*[plan["gid"]] * 3)
        os.setresuid(*[plan["uid"]] * 3)
    _check(_libc.unshare(_NEW_MOUNT_NAMESPACE), "make a mount namespace")
    sources = [(os.open(source, os.O_PATH), target) for source, target in plan["mounts"]]
    upper = f"{STAGE}/layer/{plan['layer']}"
    _mount_overlay(plan["lower"], upper, _lay_fittings(plan, sources))
    written = [os.open(folder, os.O_PATH) for folder in (upper, "/workspace")]
    outside = os.open("/", os.O_PATH)
    _mount("/proc", f"{STAGE}/root/proc", None, _BIND_ALL)
    os.chroot(f"{STAGE}/root")
    os.chdir("/")
    for source, target in sources:
        _make_place(os.path.realpath(target), source)
        _mount(f"/proc/self/fd/{source}", target, None, _BIND_ALL)
        os.close(source)
    os.makedirs(plan["workdir"], exist_ok=True)
    _keep_one_capability()
    pretend()
    _import_from(outside)
    return [f"/proc/self/fd/{folder}/." for folder in written]


def _lay_fittings(plan: "dict[str, Any]", sources: list[tuple[int, str]]) -> tuple[str, str]:
    """Two layers, above and below the image, so that the one which is kept holds only what commands wrote."""
    _mount("tmpfs", f"{STAGE}/fittings", "tmpfs", _NO_SETUID_OR_DEVICES)
    above, below = f"{STAGE}/fittings/above", f"{STAGE}/fittings/below"
    for folder in (above, *(f"{below}/{os.path.normpath(f'/{name}')}" for name in plan["folders"])):
        os.makedirs(folder, exist_ok=True)
    os.chmod(f"{below}/tmp", 0o1777)
    for path, text in plan["files"].items():
        os.makedirs(os.path.dirname(above + path), exist_ok=True)
        with open(above + path, "w") as file:
            file.write(text)
    for source, target in sources:
        with suppress(OSError):
            _make_place(below + target, source)
    for place, target in plan["links"].items():
        with suppress(OSError):
            os.makedirs(os.path.dirname(below + place), exist_ok=True)
            os.symlink(target, below + place)
    return above, below


def _mount_overlay(lower: list[str], upper: str, fittings: tuple[str, str]) -> None:
    # `volatile` spares a sync of the whole disk at the end. Its work folder cannot be used twice.
    work = f"{STAGE}/layer/.work-{os.urandom(8).hex()}"
    os.mkdir(work)
    layers = ":".join([fittings[0], *lower, fittings[1]])
    options = f"userxattr,volatile,lowerdir={layers},upperdir={upper},workdir={work}"
    _mount("overlay", f"{STAGE}/root", "overlay", _NO_SETUID_OR_DEVICES, options)


def _make_place(target: str, source: int) -> None:
    if stat.S_ISDIR(os.fstat(source).st_mode):
        os.makedirs(target, exist_ok=True)
    elif not os.path.lexists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.close(os.open(target, os.O_CREAT, 0o644))


def _import_from(root: int) -> None:
    """The standard library imports some modules late, and would find files that an agent may have written."""
    for paths in (sys.path, *(getattr(module, "__path__", None) for module in sys.modules.values())):
        if isinstance(paths, list):
            paths[:] = [f"/proc/self/fd/{root}{path}" for path in paths]


def _keep_one_capability() -> None:
    """Without the others the root cannot be left, and the kernel refuses a new user namespace to a changed root."""
    with open("/proc/sys/kernel/cap_last_cap", "rb") as file:
        for number in {*range(int(file.read()) + 1)} - {_DAC_OVERRIDE}:
            _check(_libc.prctl(_PR_CAPBSET_DROP, ctypes.c_ulong(number), 0, 0, 0), "drop a capability")
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)(*[1 << _DAC_OVERRIDE] * 3)
    _check(_libc.capset(header, sets), "drop its capabilities")
    arguments = map(ctypes.c_ulong, (_AMBIENT_RAISE, _DAC_OVERRIDE, 0, 0))
    _check(_libc.prctl(_PR_CAP_AMBIENT, *arguments), "pass on a capability")


def _mount(source: str, target: str, kind: str | None, flags: int, options: str = "") -> None:
    paths = os.fsencode(source), os.fsencode(target)
    done = _libc.mount(*paths, kind and kind.encode(), ctypes.c_ulong(flags), os.fsencode(options))
    _check(done, "mount an overlay" if kind == "overlay" else f"mount {target}")


def _check(result: int, what: str) -> None:
    if result:
        raise SystemExit(f"cannot {what}: {os.strerror(ctypes.get_errno())}")
