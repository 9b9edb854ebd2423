"""Tells this machine and its private network from the rest of the world."""

import socket
from ipaddress import IPv6Address, ip_address, ip_network

# Not Python's `is_private`, which takes in the ranges that VPNs and caches hand out in place of public addresses.
_RANGES = (
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16"
    " 224.0.0.0/3 ::/96 fc00::/7 fe80::/9 ff00::/8"
)
_PRIVATE = [ip_network(one) for one in _RANGES.split()]


def is_private_address(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return is_private_address(str(address.ipv4_mapped))
    return any(address in network for network in _PRIVATE)


def is_private_host(host: str) -> bool:
    """A name that only the operator's proxy can look up is taken to be public."""
    if "." not in host.rstrip(".") or host.rstrip(".").endswith((".localhost", ".local", ".internal")):
        return True
    try:
        return any(is_private_address(str(found[4][0])) for found in socket.getaddrinfo(host, None))
    except (OSError, ValueError):
        return False
