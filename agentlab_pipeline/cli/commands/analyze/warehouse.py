"""`analyze` on a grid of the warehouse."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from agentlab_pipeline.analysis.document import Document
from agentlab_pipeline.analysis.recommend import best_within, cheapest_reaching
from agentlab_pipeline.analysis.report import Report
from agentlab_pipeline.analysis.suite.results import TOO_LARGE
from agentlab_pipeline.analysis.suite.suite import Suite
from agentlab_pipeline.cli.commands.analyze.answer import Options
from agentlab_pipeline.cli.output import print_json, say, warn
from agentlab_pipeline.cli.report import print_across_tasks, print_report, print_search, print_sentences, print_suite
from agentlab_pipeline.cli.study import open_study
from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.core.form import pick
from agentlab_pipeline.core.table import Row
from agentlab_pipeline.findings.confirm import confirming_grid
from agentlab_pipeline.findings.pooling import configuration_of
from agentlab_pipeline.findings.search.document import with_search, without_recommendations
from agentlab_pipeline.findings.study import COST_METRIC, SCORE_METRICS, Study, TaskStudy
from agentlab_pipeline.store.warehouse.schema import TRIALS

_MEASURES = [name for name, column in TRIALS.columns.items() if column.type in ("DOUBLE", "BIGINT") or name == "works"]


def analyze_warehouse(options: Options, grid: str | None, task: str | None, confirm: Path | None) -> None:
    with open_study(grid) as whole:
        study = _narrowed(whole, task)
        axes = [pick(axis, study.grid.axes, "an axis that this grid varies") for axis in options.axes]
        options = replace(options, axes=axes)
        metric = options.metric and pick(options.metric, _MEASURES, "a numeric column of `trials`")
        cost = options.cost and pick(options.cost, _MEASURES, "a numeric column of `trials`")
        reports = [_report(of_task, metric, cost) for of_task in study.tasks]
        options.check_cost(reports[0].cost)
        suite = _suite(study, metric, cost) if study.is_suite and not task else None
        if len(study.tasks) > 1 and not study.is_suite:
            warn(f"Each task is shown alone. {TOO_LARGE}")
        answer = None if task and study.has_several_tasks else study.search
        if confirm and answer and answer.winner and (options.budget, options.target) == (None, None):
            cell_ids = [each for each in study.grid.members if configuration_of(study.grid, each) == answer.winner]
            # On all its tasks, since those that the search favoured are no fair sample.
            _write_confirming_grid(study, cell_ids, confirm, answer.winners_tasks)
        elif confirm:
            _write_confirming_grid(study, _cells_to_confirm(study, suite, reports, options), confirm)
        search = answer.document() if answer else None
    _show(study, suite, reports, options, metric, search)
    if confirm and not options.as_json:
        say(f"\nWrote {confirm}. See its cost with `agentlab plan {confirm}`, and then run it.")


def _narrowed(study: Study, task: str | None) -> Study:
    if not task:
        return study
    chosen = pick(task, [each.task for each in study.tasks], "a task with scored trials in this grid")
    return replace(study, tasks=[each for each in study.tasks if each.task == chosen])


def _report(task: TaskStudy, metric: str | None, cost: str | None) -> Report:
    """Without --cost only a score gets a frontier, since more turns or seconds are not better."""
    metric = metric or task.score_metric
    return replace(task.report, metric=metric, cost=cost or (COST_METRIC if metric in SCORE_METRICS else None))


def _suite(study: Study, metric: str | None, cost: str | None) -> Suite | None:
    metric = metric or study.suite.metric
    cost = cost or (COST_METRIC if metric in SCORE_METRICS else None)
    suite = replace(study.suite, metric=metric, cost=cost, higher_is_better=bool(cost) and not study.search)
    if study.search and metric != study.suite.metric:
        suite = replace(suite, progress=())
    return suite if suite.n_trials else None


def _show(
    study: Study,
    suite: Suite | None,
    reports: list[Report],
    options: Options,
    asked: str | None,
    search: Document | None,
) -> None:
    metric = asked or study.score_metric

    def shown(document: Document) -> Document:
        """The answers to --budget and --target stay."""
        return (
            without_recommendations(document)
            if search and (options.budget, options.target) == (None, None)
            else document
        )

    across = study.effects_across(metric)
    if options.as_json:
        first, *others = (
            {"task": task.task, **shown(options.document(report))}
            for task, report in zip(study.tasks, reports, strict=True)
        )
        compared = {"across_tasks": across.to_dicts(), "across_tasks_metric": metric}
        pooled = suite and options.suite_document(suite)
        print_json(
            with_search({"grid": study.grid.name, "suite": pooled, **first, "other_tasks": others, **compared}, search)
        )
        return
    if suite:
        print_suite(shown(options.suite_document(suite)), suite.scale, study.grid.name)
    else:
        for task, report in zip(study.tasks, reports, strict=True):
            print_report(shown(options.summary(report)), f"{study.grid.name} on {task.task}")
    if across.height and (not suite or across["clear"].any()):
        print_across_tasks(across.filter("clear") if suite else across, metric)
    if across.height and (said := study.sentences_across(asked)):
        print_sentences(said)
    if search:
        print_search(search, study.grid.name)
    if suite:
        say("\n--task NAME shows one task alone, and `agentlab report` writes a page to hand on.")


def _only(reports: list[Report]) -> Report:
    if len(reports) > 1:
        raise BadInputError("Each task has its own recommendation, so --confirm needs a --task.")
    return reports[0]


def _chosen(found: Suite | Report, options: Options) -> Row | None:
    if options.budget is not None and options.target is not None:
        raise BadInputError("--confirm writes a grid for one choice, so give either --budget or --target.")
    if isinstance(found, Report):
        if options.target is not None:
            return cheapest_reaching(found.recommendations, options.target)
        return best_within(found.recommendations, float("inf") if options.budget is None else options.budget)
    if options.target is not None:
        return found.cheapest_reaching(options.target)
    return found.recommendation if options.budget is None else found.best_within(options.budget)


def _cells_to_confirm(study: Study, suite: Suite | None, reports: list[Report], options: Options) -> list[str]:
    grid = study.grid
    found = suite or _only(reports)
    if (row := _chosen(found, options)) is None:
        cause = "is recommended" if (options.budget, options.target) == (None, None) else "meets that budget or target"
        raise AgentLabError(f"Nothing {cause}, so there is nothing to confirm.")
    if isinstance(found, Suite):
        labels = found.results.experiment.labels_of(row["cell_id"])
        return [cell_id for cell_id in grid.members if configuration_of(grid, cell_id) == labels]
    return [row["cell_id"]]


def _write_confirming_grid(study: Study, cell_ids: list[str], path: Path, tasks: Sequence[str] = ()) -> None:
    trials = pl.concat(task.experiment.trials.select("cell_id", "repeat") for task in study.tasks)
    text = confirming_grid(study.grid, study.search.trials if study.search else trials, *cell_ids, tasks=tasks)
    made = set(_cell_ids(text))
    if not (made >= set(cell_ids) if tasks else made == set(cell_ids)):
        raise AgentLabError("The task or the grid's files have changed since that cell ran, so no grid gives it now.")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from None


def _cell_ids(grid_text: str) -> list[str]:
    from agentlab_pipeline.grid.plan import plan_grid
    from agentlab_pipeline.pipeline.planning.history import History

    with TemporaryDirectory() as folder:
        path = Path(folder, "confirm.yaml")
        path.write_text(grid_text, encoding="utf-8")
        return [cell.id for cell in plan_grid(path, History()).cells]
