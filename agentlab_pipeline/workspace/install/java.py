"""Java reads neither the usual variables for a proxy nor a file of PEM certificates."""

import warnings
from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

from agentlab_pipeline.workspace.install.network import CERTIFICATE, PROXY_PORT

TRUST_STORE = "certificates.p12"
# Not JAVA_TOOL_OPTIONS, which every `java` would announce in its output.
JAVA_VARIABLES = ("MAVEN_OPTS", "GRADLE_OPTS")


def java_variables(folder: str) -> dict[str, str]:
    """`folder` holds the trust store."""
    properties = {
        **{f"{scheme}.proxyHost": "127.0.0.1" for scheme in ("http", "https")},
        **{f"{scheme}.proxyPort": PROXY_PORT for scheme in ("http", "https")},
        "javax.net.ssl.trustStore": f"{folder}/{TRUST_STORE}",
        # Maven 3.9 ignores the others without it.
        "aether.connector.http.useSystemProperties": "true",
    }
    options = " ".join(f"-D{name}={value}" for name, value in properties.items())
    return dict.fromkeys(JAVA_VARIABLES, options)


def trust_store(pem: bytes) -> bytes:
    certificates = []
    for one in CERTIFICATE.findall(pem):
        # Some old roots have a serial number that is no longer valid.
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            certificates.append(pkcs12.PKCS12Certificate(x509.load_pem_x509_certificate(one), None))
    return pkcs12.serialize_java_truststore(certificates, NoEncryption()) if certificates else b""
