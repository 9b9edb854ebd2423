"""Keys that open nothing, built when a test runs, so that the repository holds nothing that looks like one."""

import random
import string


def made_up(length, seed=0, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(f"{length} {seed}").choices(letters, k=length - 2)) + "7K"


def private_key(seed=0):
    label = " ".join(["RSA", "PRIVATE", "KEY"])
    lines = [made_up(64, f"{seed} {line}") for line in range(12)]
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----", ""])
