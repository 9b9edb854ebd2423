"""Writes images by hand, in the OCI layout, with whatever a test wants in their layers."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile

_TYPE = "application/vnd.oci.image"
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine]


def layer(path, entries):
    """Each entry is a file's text, or the attributes of a `TarInfo`."""
    with tarfile.open(path, "w") as archive:
        for name, given in entries.items():
            entry, content = tarfile.TarInfo(name), given.encode() if isinstance(given, str) else b""
            entry.size = len(content)
            for key, value in ({} if isinstance(given, str) else given).items():
                setattr(entry, key, value)
            archive.addfile(entry, io.BytesIO(content))
    return path


def busybox_layer(path):
    program = shutil.which("busybox")
    names = subprocess.check_output([program, "--list"], text=True).split()
    links = {f"bin/{name}": {"type": tarfile.SYMTYPE, "linkname": "busybox"} for name in names if name != "busybox"}
    folders = {name: {"type": tarfile.DIRTYPE, "mode": 0o755} for name in ("bin", "etc", "home", "root", "tmp")}
    accounts = {"etc/passwd": "root:x:0:0::/root:/bin/sh\n", "etc/group": "root:x:0:\n"}
    with tarfile.open(layer(path, folders | links | accounts), "a", dereference=True) as archive:
        archive.add(program, "bin/busybox")
    return path


def write_layout(folder, layers, config):
    (folder / "blobs/sha256").mkdir(parents=True)

    def blob(kind, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        (folder / "blobs/sha256" / (digest := hashlib.sha256(content).hexdigest())).write_bytes(content)
        return {"mediaType": f"{_TYPE}.{kind}", "digest": f"sha256:{digest}", "size": len(content)}

    stored = [blob("layer.v1.tar", path.read_bytes()) for path in layers]
    settings = {
        "architecture": config.pop("architecture", ARCHITECTURE),
        "os": "linux",
        "config": config,
        "rootfs": {"type": "layers", "diff_ids": [one["digest"] for one in stored]},
        "history": [{"created_by": "a test"} for _ in stored],
    }
    manifest = {"schemaVersion": 2, "config": blob("config.v1+json", settings), "layers": stored}
    index = {"schemaVersion": 2, "manifests": [blob("manifest.v1+json", manifest)]}
    (folder / "index.json").write_text(json.dumps(index))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
