"""One value per axis, made into a cell. Whatever many cells share is worked out once."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property

from pydantic import JsonValue

from agentlab_pipeline.agents.providers.parameters import request_parameters
from agentlab_pipeline.agents.providers.synthetic.features import asks_for_tetris
from agentlab_pipeline.agents.providers.synthetic.planted import SOLUTION, combined, solution_id
from agentlab_pipeline.agents.providers.table import own_wire
from agentlab_pipeline.core.axes import AGENT
from agentlab_pipeline.core.blobs import MemoryBlobs, put_tree
from agentlab_pipeline.core.cell import Brief, Cell, Limits
from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.core.model import SYNTHETIC
from agentlab_pipeline.environments.visible import seen_environment, seen_image
from agentlab_pipeline.grid.axes import BUILT_IN_AXES, built_in_values
from agentlab_pipeline.grid.exclusions import OWN_PROVIDER
from agentlab_pipeline.grid.grid import Grid
from agentlab_pipeline.grid.limits import SETTING_DEFAULTS, limits_of
from agentlab_pipeline.grid.stored_cells import StoredCells
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.tasks.material import Material
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.brief import (
    Addition,
    is_shown_more_skills,
    kept_by,
    servers_of,
    starting_files,
    tools_of,
)
from agentlab_pipeline.workspace.container.starting import guidance_in
from agentlab_pipeline.workspace.kits.kit import CONDITION, WITHOUT, Kit
from agentlab_pipeline.workspace.noise import CLEAN, noise_text, noise_tokens

MAX_PLAN_BYTES = 2_000_000_000
NOT_BUILT = "not built"

_LIMIT_AXES = ("max_budget", *SETTING_DEFAULTS)


class PlanBlobs(MemoryBlobs):
    """Bounds the memory that a plan can take."""

    def __init__(self) -> None:
        super().__init__()
        self._held = 0

    def _add(self, digest: str, content: bytes) -> None:
        self.hold(len(content))
        super()._add(digest, content)

    def hold(self, size: int) -> None:
        self._held += size
        if self._held > MAX_PLAN_BYTES:
            raise MistakeError(f"too large: the cells' prompts and files pass {MAX_PLAN_BYTES // 10**9} GB")


class CellMaker:
    def __init__(self, grid: Grid, material: Material, blobs: PlanBlobs, stored: StoredCells | None = None) -> None:
        self._grid, self._material, self._blobs, self._stored = grid, material, blobs, stored
        self.task = material.task
        try:
            self._environment = seen_environment(self.task)
        except SetupError:
            # A grid can be planned before its environment is installed, but not registered.
            self._environment = None
        self._image, self._image_view = _image_of(self.task)
        if self._image and self.task.whole_container:
            self._material = replace(material, starter=guidance_in(self.task, self._image) | material.starter)
        self._source = material.task.source
        self._kit = Kit(self.task) if self.task.kit else None
        self._labelled = [
            *([AGENT] if AGENT in grid.listed else []),
            *BUILT_IN_AXES,
            *(setting for setting in SETTING_DEFAULTS if setting in grid.listed),
            *grid.own,
        ]
        # Only the axes that can add something need a look for each cell.
        self._built_in = {axis: values for axis, values in built_in_values().items() if _adds_anything(values)}
        self._file_axes = [
            axis for axis, values in grid.own.items() if any(a.files or a.remove for a in values.values())
        ]
        self._files = cache(self._make_files)
        self._noise = cache(self._make_noise)
        self._limits = cache(self._make_limits)

    def make(self, values: Mapping[str, str]) -> Cell:
        grid, task, agent = self._grid, self.task, self._grid.agent_in(values)
        servings = grid.models[values["model"]]
        provider = next(iter(servings)) if values["provider"] == OWN_PROVIDER else values["provider"]
        model = servings[provider]
        language, noise = values["human_language"], values["context_noise"]
        built_in = [additions[values[axis]] for axis, additions in self._built_in.items()]
        own = [additions[values[axis]] for axis, additions in grid.own.items()]
        # Sorted by their text, so that renaming or reordering a grid's own axes keeps every id.
        instructions = _texts(built_in, language) + sorted(_texts(own, language))
        condition = values[CONDITION] if grid.has_conditions else WITHOUT
        if self._kit:
            own.append(Addition(mcp_servers=self._kit.servers(condition)))
        if task.harbor:
            own.append(Addition(mcp_servers=task.harbor.mcp_servers))
        try:
            request = request_parameters(model, values["effort"], values["web_search"] == "on")
        except BadInputError as unfit:
            raise grid.file.error(str(unfit), "models", values["model"]) from None
        prompt = "\n\n".join([self._material.prompts[values["prompt_style"], language], *instructions])
        if model.provider == SYNTHETIC and agent.calls_model:
            request |= self._for_synthetic({**values, "provider": provider, AGENT: agent.name}, prompt)
        files, added_skills = self._files(
            agent.name,
            values["tests_provided"],
            language if values["context_file"] == "provided" else None,
            tuple(values[axis] for axis in self._file_axes),
            condition,
        )
        brief = Brief(
            task=task.name,
            agent=agent.name,
            agent_version=agent.version,
            recipe=grid.recipes.get(agent.name),
            provider=model.provider,
            model_id=model.id,
            model_variant=model.variant,
            wire=own_wire(model),
            request=request,
            prompt=prompt,
            files=files,
            links=kept_by(own, self._material.links),
            tools=tools_of(built_in),
            limits=self._limits(tuple(values[axis] for axis in _LIMIT_AXES)),
            noise=None if noise == CLEAN else self._noise(noise, noise_tokens(noise, model.context_window), language),
            mcp_servers=servers_of(own),
            setup=task.setup,
            git_init=task.git_init,
            environment_content=self._environment.digest if self._environment else None,
            environment=None if self._environment else task.environment,
            image=self._image.digest if self._image else NOT_BUILT if task.image else None,
            image_view=self._image_view,
            kit=str(self._kit.version(condition)) if self._kit else None,
            added_skills=added_skills,
        )
        # A stored cell's agent saw all of the environment, with any answer in it.
        named = task.environment if self._environment and self._environment.whole else None
        if self._stored and (named or brief.links):
            brief = self._stored.as_stored(brief, named)
        self._blobs.hold(len(brief.prompt))
        labels = {axis: values[axis] for axis in self._labelled} | {"provider": provider}
        return Cell(id=brief.cell_id(), brief=brief, axes=labels, model=model, task_source=self._source)

    def _for_synthetic(self, values: Mapping[str, str], prompt: str) -> dict[str, JsonValue]:
        planted = combined(by[values[axis]] for axis, by in self._grid.planted.items() if values[axis] in by)
        writes_a_game = self.task.checker == "gameplay" and asks_for_tetris(prompt)
        solution = None if writes_a_game else self._solution
        return planted.parameters() | ({SOLUTION: solution} if solution else {})

    @cached_property
    def _solution(self) -> str | None:
        return solution_id(self.task)

    def _make_files(
        self, agent: str, tests: str, context_language: str | None, labels: tuple[str, ...], condition: str
    ) -> tuple[str, bool]:
        """The digest of the starting files, and the brief's `added_skills`."""
        material = self._material
        additions = [self._grid.own[axis][label] for axis, label in zip(self._file_axes, labels, strict=True)]
        additions.append(Addition(files=material.tests.get(tests, {})))
        context = material.context[context_language] if context_language else None
        files = starting_files(material.starter, additions, context, agent)
        paths = {*files, *(self._kit.likely_paths(condition) if self._kit else ())}
        return put_tree(self._blobs, files), is_shown_more_skills(agent, paths, kept_by(additions, material.links))

    def _make_noise(self, level: str, tokens: int, language: str) -> str:
        return self._blobs.put(noise_text(level, tokens, language).encode())

    def _make_limits(self, labels: tuple[str, ...]) -> Limits:
        limits = limits_of(dict(zip(_LIMIT_AXES, labels, strict=True)))
        own_s = self.task.harbor.agent_timeout_s if self.task.harbor and "timeout" not in self._grid.listed else None
        return limits.model_copy(update={"timeout_s": own_s}) if own_s else limits


def _image_of(task: Task) -> tuple[Image | None, str | None]:
    try:
        return task.built_image, seen_image(task)
    except (SetupError, BadInputError):
        # As with an environment. Building it says what is wrong.
        return None, None


def redundancy(cell: Cell, twin: Cell) -> str:
    differing = [axis for axis, value in cell.axes.items() if twin.axes[axis] != value]
    left, kept = (", ".join(f"{axis}: {each.axes[axis]}" for axis in differing) for each in (cell, twin))
    return f"redundant: with {left} the agent gets exactly what it gets with {kept}"


def _adds_anything(values: Mapping[str, Addition]) -> bool:
    return any(addition != Addition() for addition in values.values())


def _texts(additions: list[Addition], language: str) -> list[str]:
    return [addition.prompt[language] for addition in additions if addition.prompt]
