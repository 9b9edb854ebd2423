"""The stages of a Dockerfile that a build needs, and the images that they take from a registry."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.images.dockerfile import Dockerfile, Instruction
from agentlab_pipeline.images.names import full_name
from agentlab_pipeline.workspace.install.image.pull import ARCHITECTURE

SCRATCH = "scratch"
_PLATFORM = {"PLATFORM": f"linux/{ARCHITECTURE}", "OS": "linux", "ARCH": ARCHITECTURE, "VARIANT": ""}
PLATFORM_ARGS = {side + part: value for side in ("BUILD", "TARGET") for part, value in _PLATFORM.items()}
_INSTRUCTIONS = (
    "ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL MAINTAINER ONBUILD RUN SHELL STOPSIGNAL USER VOLUME"
    " WORKDIR"
)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?:(:?[-+])((?:[^{}]|\{[^{}]*\})*))?\})")

# A stage's number, an image's full name, or SCRATCH.
Origin = int | str


@dataclass
class Stage:
    start: Instruction
    # In lower case.
    name: str | None
    steps: list[Instruction] = field(default_factory=list)
    # These are filled in only if the build needs the stage.
    base: Origin | None = None
    # By what its steps call them.
    sources: dict[str, Origin] = field(default_factory=dict)


@dataclass(frozen=True)
class Stages:
    # The ARGs before the first FROM.
    head: list[Instruction]
    # The last is the target.
    stages: list[Stage]

    def bases(self) -> list[str]:
        """The images that commands run in."""
        return _images([stage.base for stage in self.stages])

    def images(self) -> list[str]:
        return _images([origin for stage in self.stages for origin in (stage.base, *stage.sources.values())])


def read_stages(dockerfile: Dockerfile, args: Mapping[str, str], target: str | None) -> Stages:
    head, stages, values = list[Instruction](), list[Stage](), dict(PLATFORM_ARGS)
    for one in dockerfile.instructions:
        if one.name not in _INSTRUCTIONS.split():
            raise mistake(one, f"{one.name[:30]!r} is not an instruction")
        if one.name == "FROM":
            words = one.words()
            if len(words) not in (1, 3) or (words[1:] and words[1].upper() != "AS"):
                raise mistake(one, "FROM takes an image, and perhaps AS and a name")
            stages.append(Stage(one, words[2].lower() if words[1:] else None))
        elif stages:
            stages[-1].steps.append(one)
        elif one.name == "ARG":
            head.append(one)
            for name, has_default, default in (word.partition("=") for word in one.words()):
                if name in args or has_default:
                    values[name] = args.get(name, _expand(default, values))
        else:
            raise mistake(one, "only ARG may come before the first FROM")
    if not stages:
        raise InstallError("The Dockerfile has no FROM.")
    if target:
        if target.lower() not in (names := [stage.name for stage in stages]):
            raise InstallError(f"The Dockerfile has no stage named {target}.")
        del stages[names.index(target.lower()) + 1 :]
    needed = {len(stages) - 1}
    for number in reversed(range(len(stages))):
        if number in needed:
            _resolve(stage := stages[number], stages[:number], values)
            needed.update(one for one in (stage.base, *stage.sources.values()) if isinstance(one, int))
    return Stages(head, stages)


def mistake(where: Instruction, what: str) -> InstallError:
    return InstallError(f"Line {where.line} of the Dockerfile: {what.rstrip('.')}.")


def _resolve(stage: Stage, earlier: list[Stage], values: Mapping[str, str]) -> None:
    numbers = {one.name: number for number, one in enumerate(earlier)}

    def origin(where: Instruction, written: str) -> Origin:
        text = _expand(written, values)
        if text.isdecimal() and where.name != "FROM":
            if int(text) >= len(earlier):
                raise mistake(where, f"no stage {text} comes before it")
            return int(text)
        try:
            return numbers[text.lower()] if text.lower() in numbers else text if text == SCRATCH else full_name(text)
        except BadInputError as error:
            raise mistake(where, str(error)) from None

    platform = _expand(stage.start.flag("platform") or "", values)
    if platform and not {ARCHITECTURE, "linux"} >= set(platform.replace("x86_64", "amd64").split("/")[:2]):
        raise mistake(stage.start, f"it is for {platform}, and this machine is {ARCHITECTURE}")
    stage.base = origin(stage.start, stage.start.words()[0])
    for step in stage.steps:
        for written in filter(None, [step.flag("from"), *(mount.get("from") for mount in step.mounts())]):
            stage.sources[written] = origin(step, written)


def _expand(text: str, values: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        name, how = found[1] or found[2], found[3] or ""
        is_set = bool(values.get(name)) if how.startswith(":") else name in values
        if how.endswith("+"):
            return _expand(found[4], values) if is_set else ""
        return values.get(name, "") if is_set or not how else _expand(found[4], values)

    return _VARIABLE.sub(value, re.sub("[\"']", "", text))


def _images(origins: list[Origin | None]) -> list[str]:
    return list(dict.fromkeys(one for one in origins if isinstance(one, str) and one != SCRATCH))
