"""Opens a sandbox whose downloads come from a recording: the proxy, its variables and the certificate to trust."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.stopping import current_stop
from agentlab_pipeline.environments.recipes.recipe import Registries
from agentlab_pipeline.workspace.downloads.log import DownloadLog
from agentlab_pipeline.workspace.downloads.recorder import Recorder
from agentlab_pipeline.workspace.downloads.recording import Recording, Setting
from agentlab_pipeline.workspace.downloads.server import DownloadServer
from agentlab_pipeline.workspace.downloads.uv_installer import uv_programs
from agentlab_pipeline.workspace.install.java import TRUST_STORE, java_variables, trust_store
from agentlab_pipeline.workspace.install.network import (
    BUNDLE_VARIABLES,
    LOOPBACK,
    PROXY_PORT,
    PROXY_VARIABLES,
    OpenSandbox,
)
from agentlab_pipeline.workspace.install.proxy import Serve, accepting
from agentlab_pipeline.workspace.sandbox import Mount, Sandbox
from agentlab_pipeline.workspace.sandbox.handover import open_handover
from agentlab_pipeline.workspace.sandbox.layout import TOOLS
from agentlab_pipeline.workspace.scratch import scratch_folder

# The files in inside/ name it too.
_FOLDER = f"{TOOLS}/downloads"
_AUTHORITY = f"{_FOLDER}/authority.pem"
_SETTINGS = {"APT_CONFIG": "apt.conf", "SYSTEM_WGETRC": "wgetrc"}
_ENVIRONMENT = {
    **PROXY_VARIABLES,
    # Tests reach the servers that they or the agent started.
    **dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join([*LOOPBACK, "0.0.0.0", "::1"])),
    **dict.fromkeys((*BUNDLE_VARIABLES, "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "npm_config_cafile"), _AUTHORITY),
    **{variable: f"{_FOLDER}/{name}" for variable, name in _SETTINGS.items()},
    **java_variables(_FOLDER),
    "npm_config_offline": "false",
    # Whether these ask depends on the date, or they post.
    "npm_config_audit": "false",
    "npm_config_update_notifier": "false",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}


@contextmanager
def served_downloads(
    make: OpenSandbox, recording: Recording, registries: Registries | None
) -> Iterator[tuple[Sandbox, DownloadLog]]:
    """With registries it records what is missing, so no agent's code may run in it. Without, it opens no connection.

    `make` gets the mounts and variables that it must add. The log is complete once the block has ended.
    """
    log = DownloadLog()
    if registries is None:
        if not recording.is_whole:
            raise SetupError("Some of the tests' recorded downloads have left the cache, and must be recorded again.")
        with _served(make, DownloadServer(recording, None, log)) as sandbox:
            yield sandbox, log
        return
    with closing(Recorder(registries, recording, log)) as recorder:
        recording.forget_lost()
        recording.setting = Setting(
            env=registries.env,
            loopback=sorted({(host, port) for host, port in recorder.allowed if host in LOOPBACK and port >= 1024}),
            folders=[unquote(urlsplit(one).path) for one in registries.addresses if one.startswith("file:")],
            programs=uv_programs(recording.setting.programs),
            refused=recording.setting.refused,
        )
        with _served(make, DownloadServer(recording, recorder, log)) as sandbox:
            yield sandbox, log
        recorder.finish(current_stop())
    refused = sorted({*recording.setting.refused, *log.refused})
    recording.setting = recording.setting.model_copy(update={"refused": refused})
    recording.save()


@contextmanager
def _served(make: OpenSandbox, server: DownloadServer) -> Iterator[Sandbox]:
    setting = server.recording.setting
    # Tools send nothing for the loopback to a proxy.
    by_port: dict[int, Serve] = {address[1]: partial(server.serve_as, address) for address in setting.loopback}
    by_port[PROXY_PORT] = server.serve_as_proxy
    mounts = [
        *(Mount(Path(folder), folder) for folder in setting.folders if Path(folder).exists()),
        *(Mount(body.path, f"{_FOLDER}/{name}") for name, body in uv_programs(setting.programs).items()),
    ]
    with scratch_folder() as scratch, open_handover() as handover:
        files = {name: (Path(__file__).parent / "inside" / name).read_bytes() for name in _SETTINGS.values()}
        files |= {Path(_AUTHORITY).name: server.certificate, TRUST_STORE: trust_store(server.certificate)}
        for name, content in files.items():
            (scratch / name).write_bytes(content)
            (scratch / name).chmod(0o644)
            mounts.append(Mount(scratch / name, f"{_FOLDER}/{name}"))
        with make([*mounts, handover.mount], _ENVIRONMENT | setting.env) as sandbox:
            listeners = handover.listeners_in(sandbox, list(by_port), current_stop())
            with accepting(dict(zip(listeners, by_port.values(), strict=True))):
                yield sandbox
