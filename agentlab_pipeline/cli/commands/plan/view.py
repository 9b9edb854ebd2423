"""A plan, for the terminal."""

from collections import defaultdict
from collections.abc import Sequence

from agentlab_pipeline.analysis.inference import CONFIDENCE, POWER
from agentlab_pipeline.analysis.precision import Contrast
from agentlab_pipeline.analysis.suite.power import FEWEST_TASKS
from agentlab_pipeline.analysis.wording import counted
from agentlab_pipeline.cli.output import say
from agentlab_pipeline.core.axes import AGENT
from agentlab_pipeline.grid.plan import Plan
from agentlab_pipeline.pipeline.planning.forecast import Forecast
from agentlab_pipeline.pipeline.planning.preview import Preview, TaskPower
from agentlab_pipeline.pipeline.planning.search import SearchPreview
from agentlab_pipeline.pipeline.planning.suite_power import GOALS, Goal, SuitePower

MOST_LINES = 24
MOST_AXES_IN_A_TABLE = 6


def show_preview(preview: Preview, show_all: bool) -> None:
    plan = preview.plan
    if preview.search:
        _show_search(plan, preview.search)
        return
    most = None if show_all else MOST_LINES
    size = f"{counted(len(plan.cells), 'cell')} x {counted(plan.repeats, 'repeat')}"
    say(f"{plan.name}: {size} = {counted(len(plan.cells) * plan.repeats, 'trial')}", style="bold")
    if plan.description:
        say(plan.description.strip())
    say(f"Design: {plan.design}, from {counted(plan.combinations, 'combination')}.")
    _section("Cells", _cell_lines(plan, most), None)
    _show_exclusions(plan)
    if preview.suite:
        _show_suite_power(preview.suite)
    for power in preview.power if show_all or not preview.suite else ():
        _show_power(power, most)
    if preview.real.trials:
        _section("Cost", _cost_lines(preview.real, needs_allowance=True), None)
    if preview.pretend.trials:
        _section("Cost in pretend dollars (synthetic)", _cost_lines(preview.pretend, needs_allowance=False), None)
    _section("Notes", plan.notes, None)


def _show_search(plan: Plan, search: SearchPreview) -> None:
    margin = search.cheapest_within
    goal = "the best" if margin is None else f"the cheapest within {margin:g} of the best score"
    size = f"{counted(search.configurations, 'configuration')} on {counted(search.tasks, 'task')}"
    say(f"{plan.name}: a search for {goal}, among {size}", style="bold")
    if plan.description:
        say(plan.description.strip())
    _section("Axes", _aligned([[axis, ", ".join(values)] for axis, values in plan.values.items()]), None)
    _show_exclusions(plan)
    steps = [
        ["Survey", "a few random tasks, the same for each configuration that it surveys"],
        ["Narrow", f"the trials that tell the leaders apart for the least money, at most {plan.repeats:,} a cell"],
        ["Measure", "the pick and its nearest rival, on trials that did not help to choose them"],
        ["Stop", "when the answer is sure, or the allowance is spent. A higher allowance goes on from there"],
    ]
    _section("What it will do", _aligned(steps), None)
    title = "Cost in pretend dollars (synthetic)" if search.synthetic else "Cost"
    _section(title, _aligned(_search_costs(search)), None)
    _section("Notes", plan.notes, None)


def _search_costs(search: SearchPreview) -> list[list[str]]:
    rows = [["Already paid", f"{counted(search.paid_trials, 'trial')}, which it will count"]]
    if not search.reserve_usd:
        return [*rows, ["It will spend", "nothing"]]
    rows.append(["It will spend", "at most --max-spend, and less if it is sure sooner"])
    rows.append(["Allowance", f"its last ${search.reserve_usd:,.2f} stays free, as room for a trial's worst case"])
    whole = counted(search.most_trials, "trial")
    if search.trial_usd and search.whole_grid_usd:
        rows.append(["A trial", f"about ${search.trial_usd:,.2f}, so $100 buys about {100 / search.trial_usd:,.0f}"])
        whole += f", or about ${search.whole_grid_usd:,.0f}"
    else:
        rows.append(["A trial", "unknown, for want of past trials like these"])
    return [*rows, ["For comparison", f"the whole grid would take {whole}"]]


def _show_exclusions(plan: Plan) -> None:
    width = max((len(f"{exclusion.count:,}") for exclusion in plan.exclusions), default=0)
    _section("Excluded", [f"{e.count:>{width},}  {e.reason}" for e in plan.exclusions], None)


def _section(title: str, lines: Sequence[str], most: int | None) -> None:
    if not lines:
        return
    say()
    say(title, style="bold")
    for line in _capped(lines, len(lines), most):
        say(f"  {line}")


def _capped(lines: Sequence[str], total: int, most: int | None) -> list[str]:
    if most is None or total <= most:
        return list(lines)
    return [*lines[:most], f"... and {total - most:,} more (--all lists them)"]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def _cell_lines(plan: Plan, most: int | None) -> list[str]:
    tasks = ["task"] if len({cell.brief.task for cell in plan.cells}) > 1 else []
    columns = [*tasks, *plan.axes]
    labels = {cell.id: cell.axes | {"task": cell.brief.task} for cell in plan.cells[:most]}
    first = next(iter(labels.values()))
    shared = {"task": first["task"], "agent": plan.cells[0].brief.agent, "model": first["model"]}
    lines = [", ".join(f"{key}: {value}" for key, value in shared.items() if key not in columns)]
    if len(columns) <= MOST_AXES_IN_A_TABLE:
        header, *rows = _aligned(
            [["id", *columns], *([id_, *map(row.__getitem__, columns)] for id_, row in labels.items())]
        )
    else:
        header = "Each is shown by where it differs from the first values of the axes."
        baseline = {axis: values[0] for axis, values in plan.values.items()}
        rows = [
            f"{id_}  {' '.join(f'{axis}={row[axis]}' for axis in columns if row[axis] != baseline.get(axis)) or '-'}"
            for id_, row in labels.items()
        ]
    return [*lines, header, *_capped(rows, len(plan.cells), most)]


def _show_suite_power(power: SuitePower) -> None:
    def needs(goal: Goal) -> str:
        money = f"up to ${goal.worst_case_usd:,.0f}" if goal.expected_usd is None else f"${goal.expected_usd:,.2f}"
        return f"{counted(goal.tasks, 'task')}, {money}"

    rows = [["", "now", *(f"{100 * goal:.0f} points would take" for goal in GOALS)]]
    for effect in power.effects:
        if effect.detectable is None:
            figures = ["confounded", *[""] * len(GOALS)]
        else:
            now = f"{100 * effect.detectable:.0f} points" if effect.detectable < 1 else "nothing"
            figures = [now, *map(needs, effect.goals)]
        rows.append([effect.axis or "any two configurations", *figures])
    _section(f"Smallest difference that the suite's {counted(power.n_tasks, 'task')} can detect", _aligned(rows), None)
    source = (
        "this grid's own trials" if power.measured else f"public solve rates, until {FEWEST_TASKS} tasks have results"
    )
    say(f"  At {CONFIDENCE:.0%} confidence and {POWER:.0%} power, going by {source}.")
    if any(effect.detectable is None for effect in power.effects):
        say("  Whole configurations can still be ranked. --all says what each axis is confounded with.")


def _show_power(power: TaskPower, most: int | None) -> None:
    by_axis: dict[str, list[Contrast]] = defaultdict(list)
    for contrast in power.precision.contrasts:
        by_axis[contrast.axis].append(contrast)
    if not by_axis:
        return
    title = f"Smallest difference from an axis's first value that {power.task} can detect"
    _section(title, _aligned([[axis, _verdict(power, contrasts)] for axis, contrasts in by_axis.items()]), most)
    if power.noise_sd:
        noise = f"Past repeats differ by {power.noise_sd:.3f} of the default score (SD)."
    else:
        noise = "SD is the standard deviation between repeats, which past trials do not show yet."
    say(f"  At {CONFIDENCE:.0%} confidence and {POWER:.0%} power. {noise}")
    if any(contrast.axis == AGENT and "model" in contrast.confounded_with for contrast in power.precision.contrasts):
        say("  Whole cells can still be ranked. To tell an agent from its model, add one that runs them all, like pi.")
    interactions = power.precision.interactions
    if interactions:
        estimable = sum(interaction.estimable for interaction in interactions)
        say(f"  Two-way interactions that can be estimated, one at a time: {estimable} of {len(interactions)}.")
    if partly := sum(interaction.partly for interaction in interactions):
        say(f"  {partly} interactions are partly confounded with main effects.")
    wholly = [i for i in interactions if i.confounded_with and not i.partly]
    confounded = [f"{' x '.join(i.axes)} with {', '.join(i.confounded_with)}" for i in wholly]
    _section("Interactions that are confounded with main effects", confounded, most and most // 4)


def _verdict(power: TaskPower, contrasts: list[Contrast]) -> str:
    if lost := [contrast for contrast in contrasts if contrast.variance is None]:
        others = dict.fromkeys(axis for contrast in lost for axis in contrast.confounded_with)
        return f"cannot estimate {', '.join(c.value for c in lost)}: confounded with {', '.join(others)}"
    sizes = sorted(power.detectable(contrast) or contrast.detectable_sd or 0 for contrast in contrasts)
    if not sizes[0]:
        return "estimated, but with no interval: add repeats or cells"
    ends = dict.fromkeys(f"{size:.3f}" if power.noise_sd else f"{size:.2f}" for size in (sizes[0], sizes[-1]))
    return " to ".join(ends) + ("" if power.noise_sd else " SD")


def _cost_lines(forecast: Forecast, needs_allowance: bool) -> list[str]:
    left = forecast.trials - forecast.finished_trials
    rows = [["Already paid", f"{counted(forecast.finished_trials, 'trial')}, ${forecast.paid_usd:,.2f}"]]
    rows.append(["Left to run", counted(left, "trial")])
    if not left:
        return _aligned(rows)
    if forecast.expected_usd is None:
        rows.append(["Expected", f"unknown: no past trial is like {left - sum(forecast.basis.values()):,} of them"])
    else:
        rows.append(["Expected", f"${forecast.expected_usd:,.2f}, going by {'; '.join(forecast.basis)}"])
    rows.append(["Worst case", f"${forecast.worst_case_usd:,.2f}, if each spends its whole budget and one call more"])
    if needs_allowance and forecast.largest_reserve_usd:
        reserve = f"${forecast.largest_reserve_usd:,.2f}"
        rows.append(["Allowance", f"a trial starts only while its worst case, up to {reserve}, fits in --max-spend"])
    return _aligned(rows)
