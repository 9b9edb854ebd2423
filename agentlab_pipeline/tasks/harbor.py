"""Reads a task in Harbor's format: `task.toml`, `instruction.md`, `environment/`, `tests/` and `solution/`."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ByteSize, Field, ValidationError, field_validator

from agentlab_pipeline.core.cell import McpServer
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.record import Record
from agentlab_pipeline.core.text import decode
from agentlab_pipeline.tasks.image import TaskImage
from agentlab_pipeline.tasks.wording import MAX_CHARACTERS

HARBOR_FILE = "task.toml"
TESTS, SOLUTION = "tests/test.sh", "solution/solve.sh"
_MIB = 2**20
_CANARY = re.compile(r"\A([ \t]*(<!--.*canary.*-->|#.*canary.*)[ \t]*(\n|\Z))*", re.IGNORECASE)
_FROM_THE_HOST = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")

_OF_NO_USE_HERE = {
    *("version", "schema_version", "metadata", "source", "artifacts", "multi_step_reward_strategy"),
    *("build_timeout_sec", "cpus", "gpu_types", "allowed_hosts"),
}


class Healthcheck(BaseModel):
    command: str
    interval_sec: float = Field(default=5, ge=0)
    timeout_sec: float = Field(default=30, gt=0)
    start_period_sec: float = Field(default=0, ge=0)
    retries: int = Field(default=3, ge=0)


class Container(Record):
    """How the image runs, for the agent and the tests alike. It is in each cell's id."""

    workdir: str | None = None
    user: str | None = None
    env: dict[str, str] = {}
    memory_bytes: int = 0
    disk_bytes: int = 0
    healthcheck: Healthcheck | None = None


class Harbor(Record):
    """What a Harbor task says that a `task.yaml` has no key for."""

    container: Container
    agent_timeout_s: float | None
    mcp_servers: dict[str, McpServer]
    skills_folder: str | None
    tests_user: str | None
    tests_env: dict[str, str]
    tests_timeout_s: float
    tests_may_download: bool
    solution_env: dict[str, str]
    # What it needs and Agent Lab lacks. Such a task can be read, so that a grid can exclude it, but not run.
    needs: tuple[str, ...]
    # Harbor would ignore them too.
    unknown_keys: tuple[str, ...]


class _Phase(BaseModel):
    timeout_sec: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    user: str | int | None = None
    network_mode: str | None = None
    env: dict[str, str] = {}
    environment_mode: str | None = None
    environment: dict[str, Any] | None = None
    collect: list[Any] = []


class _Server(BaseModel):
    name: str
    transport: str = "sse"
    command: str | None = None
    args: tuple[str, ...] = ()


class _Environment(BaseModel):
    docker_image: str | None = None
    os: str = "linux"
    memory_mb: int | None = None
    storage_mb: int | None = None
    # The older spellings, such as "2G".
    memory: ByteSize | None = None
    storage: ByteSize | None = None
    gpus: int | None = None
    tpu: dict[str, Any] | None = None
    mcp_servers: list[_Server] = []
    env: dict[str, str] = {}
    skills_dir: str | None = None
    healthcheck: Healthcheck | None = None
    workdir: str | None = None
    network_mode: str | None = None
    allow_internet: bool | None = None

    @field_validator("memory", "storage", mode="before")
    @classmethod
    def _in_binary_units(cls, size: object) -> object:
        return re.sub(r"(?i)([kmg])\s*$", r"\1iB", size) if isinstance(size, str) else None


class _Package(BaseModel):
    name: str


class _File(BaseModel):
    """As in Harbor, unknown keys are ignored."""

    task: _Package | None = None
    agent: _Phase = _Phase()
    verifier: _Phase = _Phase()
    solution: _Phase = _Phase()
    environment: _Environment = _Environment()
    steps: list[Any] | None = None


def read_harbor_task(folder: Path) -> dict[str, Any]:
    """The keys of a `Task`."""
    file, unknown = _read_file(folder / HARBOR_FILE)
    environment, files = file.environment, folder / "environment"
    needs = tuple(dict.fromkeys(_needs(file, folder)))
    has_dockerfile = (files / "Dockerfile").is_file()
    if not (needs or has_dockerfile or environment.docker_image):
        raise BadInputError(f"The Harbor task {folder} has neither environment/Dockerfile nor a `docker_image`.")
    if not (needs or (folder / TESTS).is_file()):
        raise BadInputError(f"The Harbor task {folder} has no {TESTS}.")
    name = file.task.name.rpartition("/")[2] if file.task else folder.name
    prebuilt = environment.docker_image
    return {
        "name": re.sub(r"^\W|[^\w .+-]", "_", name)[:100],
        "checker": "harbor",
        "from_scratch": False,
        "prompt": "It cannot run." if needs else _instruction(folder / "instruction.md"),
        "image": TaskImage(name=prebuilt) if prebuilt else TaskImage(dockerfile="environment/Dockerfile"),
        # Harbor copies these into a prebuilt image's working folder.
        "starter": "environment" if files.is_dir() and not (has_dockerfile or needs) else None,
        # All of `environment/` is made for the agent.
        "include_secrets": ("*",),
        "harbor": _harbor(file, needs, unknown),
    }


def _harbor(file: _File, needs: tuple[str, ...], unknown: tuple[str, ...]) -> Harbor:
    environment = file.environment
    closed = "no-network" if environment.allow_internet is False else "public"
    return Harbor(
        container=Container(
            workdir=environment.workdir,
            user=_user(file.agent),
            env=_defaults(environment.env),
            memory_bytes=(environment.memory_mb or 0) * _MIB or environment.memory or 0,
            disk_bytes=(environment.storage_mb or 0) * _MIB or environment.storage or 0,
            healthcheck=environment.healthcheck,
        ),
        agent_timeout_s=file.agent.timeout_sec,
        mcp_servers={
            server.name: McpServer(command=server.command, args=server.args)
            for server in environment.mcp_servers
            if server.command
        },
        skills_folder=environment.skills_dir,
        tests_user=_user(file.verifier),
        tests_env=_defaults(file.verifier.env),
        tests_timeout_s=file.verifier.timeout_sec or 600,
        tests_may_download=(file.verifier.network_mode or environment.network_mode or closed) != "no-network",
        solution_env=_defaults(file.solution.env),
        needs=needs,
        unknown_keys=unknown,
    )


def _needs(file: _File, folder: Path) -> Iterator[str]:
    environment, verifier = file.environment, file.verifier
    if any((folder / "environment").glob("docker-compose.y*ml")):
        yield "Docker Compose"
    if file.steps:
        yield "steps"
    if environment.gpus:
        yield "a GPU"
    if environment.tpu:
        yield "a TPU"
    if environment.os.lower() != "linux":
        yield environment.os.title()
    if verifier.environment_mode == "separate" or verifier.environment is not None:
        yield "a separate environment for its verifier"
    if verifier.collect:
        yield "hooks that collect artifacts"
    if (file.agent.network_mode or environment.network_mode) == "allowlist":
        yield "a network for the agent"
    for server in environment.mcp_servers:
        if server.transport != "stdio" or not server.command:
            yield f"an MCP server over the network ({server.name})"
    for value in (*environment.env.values(), *verifier.env.values(), *file.solution.env.values()):
        if (asked := _FROM_THE_HOST.fullmatch(value)) and asked[2] is None:
            yield f"the host's variable {asked[1]}"


def _defaults(variables: dict[str, str]) -> dict[str, str]:
    """`${NAME:-default}` always gives its default, since the host's variables hold keys."""
    asked = {name: _FROM_THE_HOST.fullmatch(value) for name, value in variables.items()}
    return variables | {name: match[2] or "" for name, match in asked.items() if match}


def _user(phase: _Phase) -> str | None:
    return None if phase.user is None else str(phase.user)


def _unknown_keys(table: dict[str, Any], read: BaseModel, within: str = "") -> Iterator[str]:
    for key, value in table.items():
        if key not in type(read).model_fields:
            yield from [] if key in _OF_NO_USE_HERE else [within + key]
        elif isinstance(inner := getattr(read, key), _Phase | _Environment):
            yield from _unknown_keys(value, inner, f"{key}.")


def _read_file(path: Path) -> tuple[_File, tuple[str, ...]]:
    try:
        file = _File.model_validate(table := tomllib.loads(_text(path)))
        return file, tuple(_unknown_keys(table, file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInputError(f"{path} is not TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None


def _instruction(path: Path) -> str:
    if instruction := _CANARY.sub("", _text(path)).strip():
        return instruction
    raise BadInputError(f"{path} is empty.")


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_CHARACTERS:
            raise BadInputError(f"{path} is larger than {MAX_CHARACTERS:,} bytes.")
        decoded = decode(path.read_bytes(), "utf-8")
    except OSError as error:
        raise BadInputError(f"Cannot read {path}: {error.strerror}.") from None
    if decoded is None:
        raise BadInputError(f"{path} is not UTF-8 text.")
    return decoded.text.replace("\r\n", "\n")
