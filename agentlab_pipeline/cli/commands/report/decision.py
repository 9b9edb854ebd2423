"""What `report` is asked about: a grid, or results from elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentlab_pipeline.analysis.suite.results import TOO_LARGE
from agentlab_pipeline.analysis.table_file.read import suite_on
from agentlab_pipeline.analysis.tables import Asked, name_of, open_table
from agentlab_pipeline.cli.study import open_study
from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.findings.decision import Decision, GridDecision
from agentlab_pipeline.store.grids import Grids
from agentlab_pipeline.store.home import Home

_RESULTS = (".csv", ".tsv", ".xlsx", ".parquet", ".eval", ".json")


@contextmanager
def open_decision(sources: list[str], asked: Asked) -> Iterator[Decision]:
    if len(sources) > 1 or (sources and _holds_results(sources[0], asked)):
        paths = [Path(source) for source in sources]
        if not (table := open_table(paths, asked)).columns.task:
            raise BadInputError("A report compares task by task, so name the table's --task-column.")
        yield Decision(suite_on(table, name_of(paths)), name_of(paths))
        return
    if asked != Asked():
        raise BadInputError("--axes, --metric, --cost, --task-column and --out-of are for a table, jobs or logs.")
    with open_study(next(iter(sources), None)) as study:
        if study.suite.results.too_large:
            raise AgentLabError(f"The grid is too large for a report. {TOO_LARGE}")
        if not study.suite.n_trials:
            raise AgentLabError(f"No trial of {study.grid.name} has a value for {study.suite.metric}.")
        yield GridDecision(study)


def _holds_results(source: str, asked: Asked) -> bool:
    """A grid often has the name of its tasks' folder, and then the grid is meant."""
    path = Path(source)
    if source in Grids(Home.from_environment()).names() or not path.exists():
        return False
    if path.suffix.lower() == ".json" and path.name != "result.json" and asked == Asked():
        # A grid file may be JSON too.
        return b'"eval"' in path.read_bytes()[:4096]
    return path.is_dir() or path.suffix.lower() in _RESULTS or asked != Asked()
