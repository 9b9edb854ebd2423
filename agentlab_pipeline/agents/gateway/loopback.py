"""The gateway's address in a sandbox."""

# No common server uses it, and the kernel gives out only higher ones.
PORT = 24817
ORIGIN = f"http://127.0.0.1:{PORT}"
# Some clients add `/v1` themselves. The gateway takes a path with it once, twice or not at all.
BASE_URL = f"{ORIGIN}/v1"
