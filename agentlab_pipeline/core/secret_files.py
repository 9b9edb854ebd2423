"""Recognises files that hold secrets. Cell ids depend on these rules, so they come from no outside scanner."""

import re
from fnmatch import translate

from agentlab_pipeline.core.credentials import (
    is_credential,
    is_literal,
    may_be_credential,
    passwords_in_addresses,
    settings_in,
)
from agentlab_pipeline.core.text import decode_leniently


def _files(names: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, names.split())), re.IGNORECASE)


_ALWAYS = _files(
    ".env .env.* .env-* .env_* .dev.vars .netrc _netrc .git-credentials .pgpass .htpasswd .vault-token .aws/credentials"
    " id_rsa id_dsa id_ecdsa id_ed25519 *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx *.keytab *.tfstate *.tfstate.backup"
)
# Made to hold secrets, so any value that looks like one counts.
_STORES = _files("secret secrets .secrets secret.* secrets.* .secrets.* *.secret *.secrets credentials .credentials")
# Mostly harmless, so they count only where they hold a credential.
_SETTINGS = _files(
    "*.env .envrc .flaskenv .npmrc .yarnrc .yarnrc.yml bunfig.toml .pypirc pip.conf .dockercfg .docker/config.json"
    " kubeconfig *.kubeconfig .kube/config credentials.* .credentials.* *[-_.]credentials.* client_secret*.json"
    " auth.json auth.toml token.json *.tfvars *.tfvars.json .terraformrc .s3cfg .boto .my.cnf .sentryclirc"
    " gh/hosts.yml rclone.conf gradle.properties settings.xml nuget.config"
)
_IN_A_TOOLS_FOLDER = {".aws/credentials", ".docker/config.json", ".kube/config", "gh/hosts.yml"}
_SAMPLE = re.compile(r"[._-](example|sample|template|tmpl|tpl|dist|defaults?|schema)s?($|[._-])|^(example|sample)[._-]")
_SOURCE = re.compile(
    r"\.([cm]?[jt]sx?|py[i]?|go|rs|rb|php|java|kts?|scala|swift|cs|[ch](pp)?|cc|exs?|sh|sql|tf|proto|vue|svelte"
    r"|html?|s?css|mdx?|rst|snap|svg|png|jpe?g)$"
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----[\s\S]{0,200}?[A-Za-z0-9+/]{40}")
_LONG_TOKEN = re.compile(r"[\w+/=-]{32,}")
_SEARCHED_BYTES = 1_000_000


def has_secret_name(path: str) -> bool:
    """Whether its name alone makes it worth reading."""
    name = path.rpartition("/")[2].lower()
    return name.endswith((".key", ".pem")) or any(_is_among(files, path) for files in (_ALWAYS, _STORES, _SETTINGS))


def is_secret_file(path: str, content: bytes) -> bool:
    name = path.rpartition("/")[2].lower()
    if _SOURCE.search(name) or _SAMPLE.search(name) or (not content.strip() and name != ".env"):
        return False
    if _is_among(_ALWAYS, path):
        return True
    if b"PRIVATE KEY" in content and _PRIVATE_KEY.search(_text(content)):
        return True
    if name.endswith(".key"):
        # As Rails and WireGuard write them, or DER.
        return bool(_LONG_TOKEN.fullmatch(_text(content).strip())) or content.startswith(b"\x30\x82")
    if _is_among(_STORES, path):
        return bool(secrets_in_file(content))
    if _is_among(_SETTINGS, path):
        text = _text(content)
        # A translation's `"password": "Password"` is not a secret.
        found = [value for key, value in settings_in(text) if is_credential(key, value) and not value.istitle()]
        return any(" " not in value for value in found) or bool(passwords_in_addresses(text))
    return False


def secrets_in_file(content: bytes) -> set[str]:
    """The values that a secret file keeps."""
    text = _text(content)
    found = {value for name, value in settings_in(text) if may_be_credential(name, value) and not value.istitle()}
    # A key's lines, a file that is one token, and .pgpass.
    lines = (line.strip() for line in text.splitlines())
    bare = (line.rpartition(":")[2] if line.count(":") == 4 and "/" not in line else line for line in lines)
    found.update(line for line in bare if re.fullmatch(r"[\w+/-]{12,}=*", line) and is_literal(line))
    return found | set(passwords_in_addresses(text))


def _is_among(files: re.Pattern[str], path: str) -> bool:
    """By its name, or by that and a tool's own folder. A folder named `secrets` is often source."""
    folder, _, name = "/".join(path.split("/")[-2:]).rpartition("/")
    return bool(files.match(f"{folder}/{name}" if f"{folder}/{name}" in _IN_A_TOOLS_FOLDER else name))


def _text(content: bytes) -> str:
    return decode_leniently(content[:_SEARCHED_BYTES])
