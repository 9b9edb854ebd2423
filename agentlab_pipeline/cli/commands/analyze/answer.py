"""What `analyze` is asked, and its answer for a file."""

from dataclasses import dataclass, replace
from pathlib import Path

from agentlab_pipeline.analysis.document import Document, details, summary
from agentlab_pipeline.analysis.report import Report
from agentlab_pipeline.analysis.suite.document import suite_document
from agentlab_pipeline.analysis.suite.suite import Suite
from agentlab_pipeline.analysis.table_file.read import report_on, suite_on
from agentlab_pipeline.analysis.tables import Asked, name_of, open_table
from agentlab_pipeline.cli.output import print_json
from agentlab_pipeline.cli.report import print_report, print_suite
from agentlab_pipeline.core.errors import BadInputError


@dataclass(frozen=True)
class Options:
    axes: list[str]
    metric: str | None
    cost: str | None
    budget: float | None
    target: float | None
    as_json: bool

    def check_cost(self, cost: str | None) -> None:
        if not cost and (self.budget, self.target) != (None, None):
            raise BadInputError("--budget and --target need a score as the --metric, and a --cost.")

    def document(self, report: Report) -> Document:
        return self.summary(report) | details(report)

    def show(self, report: Report, title: str) -> None:
        print_report(self.summary(report), title)

    def suite_document(self, suite: Suite) -> Document:
        whole = suite_document(suite, budget=self.budget, target=self.target)
        return whole | {key: self._asked(whole[key]) for key in ("axes", "cost_axes")}

    def summary(self, report: Report) -> Document:
        whole = summary(report, budget=self.budget, target=self.target)
        return whole | {"axes": self._asked(whole["axes"])}

    def _asked(self, axes: list[Document]) -> list[Document]:
        """The others stay in the model, so that they still account for their part."""
        return [axis for axis in axes if not self.axes or axis["axis"] in self.axes]


def analyze_files(options: Options, paths: list[Path], asked: Asked) -> None:
    table, name = open_table(paths, asked), name_of(paths)
    options.check_cost(table.columns.cost)
    options = replace(options, axes=list(table.columns.axes))
    if table.columns.task:
        suite = suite_on(table, name)
        pooled = options.suite_document(suite)
        if options.as_json:
            print_json(
                {"metric": suite.metric, "cost": suite.cost, "rows_without": suite.rows_without, "suite": pooled}
            )
        else:
            print_suite(pooled, suite.scale, name)
    elif options.as_json:
        print_json(options.document(report_on(table, name)))
    else:
        options.show(report_on(table, name), name)
