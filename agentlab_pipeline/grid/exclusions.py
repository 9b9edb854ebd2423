"""The combinations that a grid spans for one task, and why some of them are left out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from agentlab_pipeline.agents.agent import Agent
from agentlab_pipeline.agents.builtin.tools.browser.chromium import NO_CHROMIUM, chromium_in
from agentlab_pipeline.agents.providers.parameters import why_no_effort, why_no_search
from agentlab_pipeline.agents.providers.table import wire_of
from agentlab_pipeline.core.axes import AGENT
from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.core.model import SYNTHETIC, ModelSpec
from agentlab_pipeline.grid.axes import BUILT_IN_AXES, built_in_values
from agentlab_pipeline.grid.catalogue import Servings
from agentlab_pipeline.grid.grid import Grid
from agentlab_pipeline.grid.limits import SETTING_DEFAULTS
from agentlab_pipeline.grid.space import Rule, Space
from agentlab_pipeline.tasks.material import STYLES, Material
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.tasks.wording import LANGUAGES
from agentlab_pipeline.workspace.brief import Addition
from agentlab_pipeline.workspace.noise import CLEAN, noise_tokens
from agentlab_pipeline.workspace.sandbox import Root

# Stands for the provider where the grid lists none, so that each model uses its own.
OWN_PROVIDER = ""
# For the system prompt, the tools and the task, beside the noise.
PROMPT_ALLOWANCE_TOKENS = 2000

Axes = Mapping[str, Sequence[str]]


def space_of(grid: Grid, material: Material) -> Space:
    defaults = _defaults(grid, material)
    # A single agent is no axis of the space: one more would change what a seeded design draws.
    names = [*([AGENT] if AGENT in grid.listed else []), *defaults, *grid.own]
    axes = {axis: grid.listed.get(axis) or (defaults[axis],) for axis in names}
    rules = [
        *_model_rules(grid.models, axes),
        *_task_rules(material, defaults, axes),
        *_image_rules(grid, material.task, axes),
        *_agent_rules(grid, axes),
        *_language_rules(grid),
        *_grid_rules(grid, material.task.name),
    ]
    if AGENT not in axes:
        rules = list(_for_the_only_agent(rules, next(iter(grid.agents))))
    if "provider" not in grid.listed:
        rules = [_by_model(rule, grid.models) for rule in rules]
    return Space(axes, rules)


def _defaults(grid: Grid, material: Material) -> dict[str, str]:
    """A task moves a default only where it could not run with the usual one."""
    first = {axis: next(iter(values)) for axis, values in built_in_values().items()}
    first |= {"model": next(iter(grid.models)), "provider": OWN_PROVIDER}
    if "linter" in material.task.not_applicable:
        first["linter"] = "off"
    styles, languages = grid.listed.get("prompt_style", STYLES), grid.listed.get("human_language", LANGUAGES)
    prompts = [(style, language) for style, language in material.prompts if style in styles and language in languages]
    first["prompt_style"], first["human_language"] = (prompts or list(material.prompts))[0]
    return {axis: first[axis] for axis in BUILT_IN_AXES} | SETTING_DEFAULTS


def _rule(reason: str, **when: str) -> Rule:
    return Rule({axis: frozenset([value]) for axis, value in when.items()}, reason)


def _for_the_only_agent(rules: Iterable[Rule], agent: str) -> Iterator[Rule]:
    for rule in rules:
        when = dict(rule.when)
        if agent in when.pop(AGENT, [agent]):
            yield Rule(when, rule.reason)


def _by_model(rule: Rule, models: Mapping[str, Servings]) -> Rule:
    """Where each model uses its own provider, a condition on the provider is one on the model."""
    when = dict(rule.when)
    if providers := when.pop("provider", None):
        named = when.get("model", models)
        when["model"] = frozenset(name for name in named if next(iter(models[name])) in providers)
    return Rule(when, rule.reason)


def _model_rules(models: Mapping[str, Servings], axes: Axes) -> Iterator[Rule]:
    for provider in axes["provider"]:
        if provider != OWN_PROVIDER:
            unserved = [name for name in axes["model"] if provider not in models[name]]
            when = {"model": frozenset(unserved), "provider": frozenset([provider])}
            yield Rule(when, f"the provider {provider} does not serve {', '.join(unserved)}")
    for name in axes["model"]:
        for provider, model in models[name].items():
            if lack := why_no_search(model):
                yield _rule(lack, model=name, provider=provider, web_search="on")
            for effort in axes["effort"]:
                if lack := why_no_effort(name, model, effort):
                    yield _rule(lack, model=name, provider=provider, effort=effort)
        model = next(iter(models[name].values()))
        if too_long := frozenset(level for level in axes["context_noise"] if not _fits(level, model)):
            reason = f"the noise, the prompt and a reply do not fit the {model.context_window:,}-token window of {name}"
            yield Rule({"model": frozenset([name]), "context_noise": too_long}, reason)


def _fits(level: str, model: ModelSpec) -> bool:
    window = model.context_window
    reply = min(model.max_output_tokens, window // 2)
    return level == CLEAN or noise_tokens(level, window) + PROMPT_ALLOWANCE_TOKENS + reply <= window


def _task_rules(material: Material, defaults: Mapping[str, str], axes: Axes) -> Iterator[Rule]:
    task = f"the task {material.task.name}"
    for axis, reason in material.task.not_applicable.items():
        others = frozenset(axes[axis]) - {defaults[axis]}
        yield Rule({axis: others}, f"{axis} means nothing for {task}, so it stays at {defaults[axis]}: {reason}")
    for language in LANGUAGES:
        for style in STYLES:
            if (style, language) not in material.prompts:
                yield _rule(f"{task} has no {style} prompt in {language}", prompt_style=style, human_language=language)
        if language not in material.context:
            yield _rule(f"{task} has no context file in {language}", context_file="provided", human_language=language)
    for amount in ("a_few", "many"):
        if amount not in material.tests:
            yield _rule(f"{task} has no provided tests for {amount}", tests_provided=amount)


def _image_rules(grid: Grid, task: Task, axes: Axes) -> Iterator[Rule]:
    for axis, values in (built_in_values() | grid.own).items():
        browsing = frozenset(label for label, one in values.items() if "browser" in one.tools and label in axes[axis])
        if browsing and _lacks_chromium(task):
            yield Rule({axis: browsing}, f"{NO_CHROMIUM}, and that of the task {task.name} has none")


def _lacks_chromium(task: Task) -> bool:
    try:
        return (image := task.built_image) is not None and not chromium_in(Root(image))
    except (SetupError, BadInputError):
        # It is not built yet. A grid is planned again once it is.
        return False


def _agent_rules(grid: Grid, axes: Axes) -> Iterator[Rule]:
    providers = dict.fromkeys(provider for name in axes["model"] for provider in grid.models[name])
    for name, agent in grid.agents.items():
        # In a rehearsal, the built-in loop stands in for a command-line agent.
        if set(providers) != {SYNTHETIC}:
            yield from _wire_rules(name, agent, {model: grid.models[model] for model in axes["model"]})
        for axis in [*BUILT_IN_AXES, *SETTING_DEFAULTS]:
            for value in providers if axis == "provider" else axes[axis]:
                if reason := agent.cannot_honour(axis, value):
                    when = {AGENT: name, axis: value}
                    yield _rule(f"the agent {name} cannot honour {axis}: {value}: {reason}", **when)


def _wire_rules(name: str, agent: Agent, models: Mapping[str, Servings]) -> Iterator[Rule]:
    """Only a command-line agent has `wires`."""
    wires = getattr(agent, "wires", None)
    for model, servings in models.items():
        for provider, served in servings.items():
            if wires and (wire := wire_of(served)) not in wires:
                theirs = f"{model} at {provider} speaks {wire}" if wire else f"{model} is served by no API"
                reason = f"they share no wire: the agent {name} speaks {' or '.join(wires)}, and {theirs}"
                yield _rule(reason, agent=name, model=model, provider=provider)


def _language_rules(grid: Grid) -> Iterator[Rule]:
    def lacks(addition: Addition, language: str) -> bool:
        return bool(addition.prompt) and language not in addition.prompt

    for axis, values in grid.own.items():
        for language in LANGUAGES:
            lacking = frozenset(label for label, addition in values.items() if lacks(addition, language))
            when = {axis: lacking, "human_language": frozenset([language])}
            yield Rule(when, f"a value of {axis} has no prompt text in {language}")


def _grid_rules(grid: Grid, task: str) -> Iterator[Rule]:
    for rule in grid.rules:
        when = dict(rule.when)
        if task in when.pop("task", [task]):
            yield Rule(when, rule.reason)
