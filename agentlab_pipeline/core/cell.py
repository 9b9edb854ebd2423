"""A cell and its id, by which stored trials are found."""

from pydantic import JsonValue

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.model import SYNTHETIC, ModelSpec
from agentlab_pipeline.core.record import Record

IDENTITY_VERSION = 1
# The model id in the brief of an agent that calls no model.
NO_MODEL = "none"


class Limits(Record):
    budget_usd: float
    step_limit: int
    timeout_s: float
    # The rest are off when None.
    repeat_detector: int | None = None
    on_loop: str | None = None
    keep_tokens: int | None = None


class McpServer(Record):
    """A server that is started inside the sandbox and spoken to over standard input and output."""

    command: str
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}


class Recipe(Record):
    """How to install and start a command-line agent that a grid defines."""

    command: tuple[str, ...]
    wires: tuple[str, ...]
    npm: str | None = None
    pypi: str | None = None
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    instruction_files: tuple[str, ...] = ()
    skills_folders: tuple[str, ...] = ()
    failed_call_pattern: str | None = None


class Brief(Record):
    """All that the agent gets, and nothing else: the cell's id is its hash.

    Fields at their default are left out of the hash, so a new field with a default keeps every id.
    For the same reason, a default must never change.
    """

    task: str
    agent: str
    agent_version: int
    recipe: Recipe | None = None
    provider: str
    model_id: str
    # The model's `variant`, and its wire where that is not its provider's.
    model_variant: str | None = None
    wire: str | None = None
    # Sent to the provider as they stand, beside the messages and tools.
    request: dict[str, JsonValue]
    prompt: str
    # The digest of the starting files' tree.
    files: str
    # By path: the target of each link among them.
    links: dict[str, str] = {}
    tools: tuple[str, ...]
    limits: Limits
    # The digest of the irrelevant text that goes before the prompt.
    noise: str | None = None
    mcp_servers: dict[str, McpServer] = {}
    # A shell command that runs in the sandbox before the agent starts.
    setup: str | None = None
    # Whether the workspace is a new git repository of one commit.
    git_init: bool = False
    # The digest of the read-only dependencies that are mounted into the sandbox.
    environment_content: str | None = None
    # Their folder's name, which stored cells may have in place of that digest: see `store/named_environments.py`.
    environment: str | None = None
    # The digest of the image that the sandbox runs in.
    image: str | None = None
    # The digest of what changes the agent's view of it: what is covered, or how a Harbor task runs it.
    image_view: str | None = None
    # The kit that makes the project, its condition, and the digest of what it gives in that condition.
    kit: str | None = None
    # Whether the agent is shown skills that it was not in release 0.1: see `workspace/brief.py`.
    added_skills: bool = False

    def cell_id(self) -> str:
        content = canonical_json(self.model_dump(mode="json", exclude_defaults=True))
        return f"c{IDENTITY_VERSION}{digest_of(content)[:18]}"


class Cell(Record):
    """A brief, with the labels and connection details that stay out of its identity."""

    id: str
    brief: Brief
    # Every built-in axis, then the grid's own.
    axes: dict[str, str]
    model: ModelSpec
    # What `load_task` takes: a shipped task's name, or a folder's absolute path.
    task_source: str

    @property
    def synthetic(self) -> bool:
        return self.brief.provider == SYNTHETIC and self.brief.model_id != NO_MODEL
