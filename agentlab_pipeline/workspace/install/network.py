"""Opens a sandbox with a way to the registries: the proxy, its variables and the certificates to trust."""

import os
import re
import ssl
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.stopping import current_stop
from agentlab_pipeline.environments.recipes.recipe import TOOLS, Registries
from agentlab_pipeline.workspace.install.proxy import Address, Proxy, address_of
from agentlab_pipeline.workspace.sandbox import Mount, Sandbox
from agentlab_pipeline.workspace.sandbox.handover import open_handover
from agentlab_pipeline.workspace.scratch import scratch_folder

HOSTS_VARIABLE = "AGENTLAB_INSTALL_HOSTS"
PROXY_PORT = 24818
PROXY_URL = f"http://127.0.0.1:{PROXY_PORT}"
PROXY_VARIABLES = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), PROXY_URL)
LOOPBACK = ("127.0.0.1", "localhost")
_BUNDLE = f"{TOOLS}/certificates.pem"
BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS")
CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")

OpenSandbox = Callable[[Sequence[Mount], Mapping[str, str]], Sandbox]


@contextmanager
def online_sandbox(registries: Registries, make: OpenSandbox) -> Iterator[tuple[Sandbox, list[Address]]]:
    """Also gives the addresses that were refused so far. `make` gets the mounts and variables that it must add."""
    proxy = proxy_to(registries)
    local = {port: (host, port) for host, port in proxy.allowed if host in LOOPBACK and port >= 1024}
    env = PROXY_VARIABLES | dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join(LOOPBACK) if local else "")
    folders = [unquote(urlsplit(one).path) for one in registries.addresses if one.startswith("file:")]
    mounts = [Mount(Path(folder), folder) for folder in folders]
    with scratch_folder() as scratch, open_handover() as handover:
        if certificates := trusted_certificates(registries):
            (scratch / "bundle").write_bytes(certificates)
            # Under root, a build is another user.
            (scratch / "bundle").chmod(0o644)
            mounts.append(Mount(scratch / "bundle", _BUNDLE))
            env |= dict.fromkeys(BUNDLE_VARIABLES, _BUNDLE)
        with make([*mounts, handover.mount], env | registries.env) as sandbox:
            listener, *others = handover.listeners_in(sandbox, [PROXY_PORT, *local], current_stop())
            with proxy.serving(listener, dict(zip(others, local.values(), strict=True))):
                yield sandbox, proxy.refused


def proxy_to(registries: Registries) -> Proxy:
    further = os.environ.get(HOSTS_VARIABLE, "").replace(",", " ").split()
    urls = [*registries.addresses, *(host if "://" in host else f"https://{host}" for host in further)]
    try:
        trusted = [address_of(url) for url in urls if url.startswith(("http://", "https://"))]
    except ValueError as error:
        raise SetupError(f"A registry's address, or one in {HOSTS_VARIABLE}, is not valid: {error}.") from None
    return Proxy(trusted, registries.proxy, [address_of(url) for url in registries.if_public])


def trusted_certificates(registries: Registries) -> bytes:
    """The system's and the operator's. Such a file may hold a private key too, which is left out."""
    system = ssl.get_default_verify_paths()
    named = [system.openssl_cafile, "/etc/ssl/certs/ca-certificates.crt", *map(os.environ.get, BUNDLE_VARIABLES)]
    found: list[bytes] = []
    for path in dict.fromkeys(filter(None, [*named, *registries.certificates])):
        with suppress(OSError):
            found += CERTIFICATE.findall(Path(path).expanduser().read_bytes())
    return b"".join(certificate + b"\n" for certificate in dict.fromkeys(found))
