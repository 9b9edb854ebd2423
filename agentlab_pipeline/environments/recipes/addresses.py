"""Registries' addresses, as the operator's settings give them."""

from urllib.parse import urlsplit


def without_login(address: str) -> str:
    """Also without a query, which may hold a token. A folder's path becomes a `file:` address."""
    parts = urlsplit(f"file://{address}" if address.startswith("/") else address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
