"""The short report that ends a run: a search's answer, a suite's leaderboard, or a task's effects and frontier."""

from dataclasses import dataclass

from agentlab_pipeline.analysis.document import Document, summary
from agentlab_pipeline.analysis.suite.document import suite_document
from agentlab_pipeline.analysis.suite.suite import Suite
from agentlab_pipeline.cli.output import say
from agentlab_pipeline.cli.report import print_report, print_search, print_suite
from agentlab_pipeline.findings.search.document import with_search
from agentlab_pipeline.findings.study import TaskStudy, load_study
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.warehouse.connection import read_warehouse


@dataclass(frozen=True)
class Findings:
    grid: str
    # Those with a scored trial.
    tasks: list[TaskStudy]
    suite: Suite | None = None
    search: Document | None = None

    def document(self) -> Document:
        of_tasks = [{"task": task.task, **summary(task.report)} for task in self.tasks]
        suite = self.suite and suite_document(self.suite)
        return with_search({"findings": of_tasks, "suite": suite}, self.search)

    def show(self) -> None:
        if self.search:
            print_search(self.search, self.grid)
            say(f"\n`agentlab analyze --grid {self.grid}` adds each axis's effect. `agentlab report` writes a page.")
        elif self.suite:
            print_suite(suite_document(self.suite), self.suite.scale, self.grid)
            say(f"\n`agentlab report {self.grid} --out report.html` writes this as a page to hand on.")
        else:
            for task in self.tasks:
                print_report(summary(task.report), task.task)


def findings_of(lab: Lab, grid: RegisteredGrid) -> Findings:
    with read_warehouse(lab.home.warehouse) as warehouse:
        study = load_study(warehouse, grid)
        suite = study.suite if study.is_suite and study.suite.n_trials else None
        return Findings(grid.name, study.tasks, suite, study.search.document() if study.search else None)
