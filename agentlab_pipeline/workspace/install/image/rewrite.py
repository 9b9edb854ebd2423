"""Writes the Dockerfile that buildah gets: with its images at hand, our variables, and nothing too new for it."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from agentlab_pipeline.images.dockerfile import Heredoc, Instruction
from agentlab_pipeline.workspace.install.image.given import GIVEN, GIVEN_CONTEXT, MOUNT_FLAGS
from agentlab_pipeline.workspace.install.image.stages import SCRATCH, Origin, Stage, Stages, mistake

# These change only how Docker caches, or take away a network.
_DROPPED_FLAGS = {"link", "network"}


def rewrite(
    stages: Stages, escape: str, local_names: Mapping[str, str], variables: Collection[str], given: Path
) -> str:
    """`variables` become ARGs, which commands see and the image does not keep. Heredocs become files in `given`."""

    def named(origin: Origin) -> str:
        return f"stage-{origin}" if isinstance(origin, int) else local_names.get(origin, SCRATCH)

    lines = [f"# escape={escape}", *(f"ARG {one.rest}" for one in stages.head)]
    for number, stage in enumerate(stages.stages):
        if stage.base is None:
            continue
        lines += [f"FROM {named(stage.base)} AS {named(number)}", *(f"ARG {name}" for name in variables)]
        sources = {written: named(origin) for written, origin in stage.sources.items()}
        lines += [_line(_without_heredocs(step, given), sources) for step in _in_order(stage, stages)]
    return "\n".join([*lines, ""])


def _in_order(stage: Stage, stages: Stages) -> list[Instruction]:
    """Buildah drops what is written to a VOLUME later on, and Docker no longer does."""
    volumes = [step for step in stage.steps if step.name == "VOLUME" and stage is stages.stages[-1]]
    return [*(step for step in stage.steps if step.name != "VOLUME"), *volumes]


def _line(step: Instruction, sources: Mapping[str, str]) -> str:
    flags = []
    for name, value in step.flags:
        if name == "from":
            value = sources.get(value, value)
        elif name == "mount":
            value = re.sub(r"(?<![^,])from=([^,]+)", lambda found: f"from={sources[found[1]]}", value)
            value += "" if re.search("type=(secret|ssh)", value) else f",{MOUNT_FLAGS}"
        if name not in _DROPPED_FLAGS:
            flags.append(f"--{name}={value}" if value else f"--{name}")
    return " ".join([step.name, *flags, step.rest])


def _without_heredocs(step: Instruction, given: Path) -> Instruction:
    if not step.heredocs:
        return step
    (folder := given / f"line-{step.line}").mkdir()
    folder.chmod(0o755)
    if step.name == "RUN":
        if step.rest == step.heredocs[0].opening:
            script = step.heredocs[0].body
        else:
            script = f"{step.rest}\n" + "".join(f"{one.body}{one.name}\n" for one in step.heredocs)
        _write(folder / "script", script, 0o755)
        return step._replace(rest=f"{'' if script.startswith('#!') else '. '}{GIVEN}/{folder.name}/script")
    if len(step.words()) != len(step.heredocs) + 1 or not all(map(_is_plain, step.heredocs)):
        raise mistake(step, "a heredoc can be copied only with no other files and no variables. Try <<'EOF'")
    for one in step.heredocs:
        _write(folder / one.name, one.body, 0o644)
    paths = [f"{folder.name}/{one.name}" for one in step.heredocs]
    flags = (("from", GIVEN_CONTEXT), *step.flags)
    return step._replace(name="COPY", flags=flags, rest=" ".join([*paths, step.words()[-1]]))


def _is_plain(heredoc: Heredoc) -> bool:
    expands = heredoc.opening.endswith(heredoc.name) and re.search(r"\$[\w{]|\\[$\\]", heredoc.body)
    return bool(re.fullmatch(r"\w[\w.-]{0,200}", heredoc.name)) and not expands


def _write(file: Path, text: str, mode: int) -> None:
    file.write_bytes(text.encode())
    file.chmod(mode)
