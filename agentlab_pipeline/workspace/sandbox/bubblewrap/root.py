"""What differs when the operator is root.

The kernel exempts root from the process limit, so root's sandboxes run as `nobody`. They keep one capability,
which lets them use root's files in the mounts that they are given. It does not let them change a file's mode,
which matters for the host's devices.
"""

import os
import subprocess
from functools import cache
from pathlib import Path

from agentlab_pipeline.images.account import Account
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH, find_program

AGENT_ID = 1000
NOBODY_ID = 65534


@cache
def is_real_root() -> bool:
    """Root in a rootless container is an ordinary user to the kernel."""
    return os.geteuid() == 0 and Path("/proc/self/uid_map").read_text().split()[:2] == ["0", "0"]


def root_arguments(handshake: int, *, nests: bool) -> list[str]:
    """Bubblewrap's last arguments. It waits on `handshake` for `map_users`, and the program that follows drops root."""
    needed = [word for name in ("SETUID", "SETGID", "SETPCAP", "DAC_OVERRIDE") for word in ("--cap-add", f"CAP_{name}")]
    # Making a user namespace takes a writable /proc, where some of the kernel's settings have only a file mode to
    # guard them. So a sandbox gets that or the capability.
    kept = "-all" if nests else "-all,+dac_override"
    return [
        *("--userns-block-fd", str(handshake), "--cap-drop", "ALL", *needed),
        *(() if nests else ("--remount-ro", "/proc")),
        str(find_program("setpriv", "util-linux", SYSTEM_PATH)),
        *(f"--reuid={AGENT_ID}", f"--regid={AGENT_ID}", "--clear-groups", "--securebits=+no_setuid_fixup"),
        *(f"--inh-caps={kept}", f"--ambient-caps={kept}", f"--bounding-set={kept}"),
    ]


def map_users(pid: int, account: Account | None) -> None:
    """The agent is `nobody` outside. In an image it has the account's ids, and the real root another than 0."""
    root, *ids = (NOBODY_ID - 1, account.uid, account.gid) if account else (0, AGENT_ID, AGENT_ID)
    for name, agent in zip(("uid_map", "gid_map"), ids, strict=True):
        Path(f"/proc/{pid}/{name}").write_text(f"{root - (root == agent)} 0 1\n{agent} {NOBODY_ID} 1\n")


def chown_to_agent(folder: Path, *, alone: bool = False) -> None:
    """Make the agent the owner of the folder and of what it holds, as it is under any other operator."""
    if is_real_root():
        change = ["/bin/chown", "-h" if alone else "-RhP", "--from=0", f"{NOBODY_ID}:{NOBODY_ID}", "--", str(folder)]
        subprocess.run(change, capture_output=True)
