"""What a suite holds and what was left out of it, as a document and as a page to review."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.findings.markdown import plain, table
from agentlab_pipeline.mining.reasons import NO_CANDIDATE, Reason
from agentlab_pipeline.mining.records import Outcome
from agentlab_pipeline.mining.suite_folder import SuiteFolder
from agentlab_pipeline.scoring.criteria import first_few
from agentlab_pipeline.tasks.expected import read_expected
from agentlab_pipeline.tasks.task import load_task


@dataclass(frozen=True)
class Summary:
    # Both newest first.
    tasks: list[dict[str, Any]]
    rejected: list[Outcome]

    @property
    def reasons(self) -> Counter[Reason]:
        return Counter(outcome.reason for outcome in self.rejected if outcome.reason)

    @property
    def candidates(self) -> int:
        return len(self.tasks) + sum(count for reason, count in self.reasons.items() if reason not in NO_CANDIDATE)

    @property
    def headline(self) -> str:
        thin, count = sum(task["thin"] for task in self.tasks), len(self.tasks)
        commits = "commit that changes" if self.candidates == 1 else "commits that change"
        return (
            f"{count:,} task{'s' * (count != 1)} from the {self.candidates:,} {commits} both code and tests,"
            f" of {count + len(self.rejected):,} in all." + f" Thin prompts: {thin:,}." * bool(thin)
        )

    @property
    def why_empty(self) -> str:
        if self.candidates:
            advice = "A project that cannot be installed can be mined with --dockerfile or --image, and --command."
            return advice * bool(self.reasons.get(Reason.NO_ENVIRONMENT))
        if not self.rejected:
            return "No commit is as new as --since."
        if len(self.rejected) == self.reasons[Reason.FIRST_COMMIT]:
            return "There is only one. If the clone is shallow, run `git fetch --unshallow`."
        return "None changes both code and tests. A subfolder must hold both, and a shallow clone may lack them."

    def markdown(self) -> str:
        return "\n\n".join(self._blocks()) + "\n"

    def _blocks(self) -> Iterator[str]:
        yield from ("# Mined tasks", self.headline)
        yield (
            "Read the prompts. Delete the folder of a task that you do not want: it does not come back. A thin prompt"
            " has few words, and may leave out behaviour that the tests check."
        )
        headings = ["Task", "Date", "Files", "Lines", "Tests to fix", "Left out", "Test time", "Notes"]
        yield table(headings, map(_row, self.tasks))
        yield "## Prompts"
        for task in self.tasks:
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", task["prompt"])), default=0))
            yield from (f"### {task['name']}", f"From {task['commit'][:12]}: {plain(task['title'])}")
            yield f"{fence}text\n{task['prompt']}\n{fence}"
            if task["left_out"]:
                yield f"Tests left out, as failing or flaky: {plain(first_few(task['left_out'], 20))}."
        yield "## Rejected"
        yield table(["The commit", "Count"], ([reason, f"{count:,}"] for reason, count in self.reasons.most_common()))
        rows = (
            [one.commit[:12], f"{one.date:%Y-%m-%d}", plain(one.title), f"{one.reason}. {plain(one.detail)}".strip()]
            for one in self.rejected
            if one.reason not in NO_CANDIDATE
        )
        yield table(["Commit", "Date", "Title", "It"], rows)


def summary_of(suite: SuiteFolder, outcomes: Iterable[Outcome]) -> Summary:
    ordered = sorted(outcomes, key=lambda outcome: outcome.date, reverse=True)
    tasks = [_task(suite.root / one.task.name, one) for one in ordered if one.task and suite.has_task(one.task.name)]
    return Summary(tasks, [outcome for outcome in ordered if outcome.reason])


def _task(folder: Path, outcome: Outcome) -> dict[str, Any]:
    """The prompt and the tests are read from the folder, which the user may have edited."""
    assert outcome.task
    found = {"commit": outcome.commit, "folder": str(folder), "date": outcome.date.isoformat(), "title": outcome.title}
    now: dict[str, Any] = {"prompt": "", "must_fix": None, "left_out": []}
    with suppress(AgentLabError):
        task = load_task(str(folder))
        now |= {"prompt": task.prompt or "", "left_out": list(task.checks.ignore if task.checks else ())}
        now["must_fix"] = len(read_expected(task).must_fix)
    return outcome.task.model_dump() | found | now


def _row(task: dict[str, Any]) -> list[str]:
    kind = ", ".join(filter(None, ["**thin** prompt" * task["thin"], task["writer"] and f"by {plain(task['writer'])}"]))
    counts = (task["files"], task["lines"], task["must_fix"], len(task["left_out"]))
    link = f"[{task['name']}](#{task['name'].lower()})"
    return [link, task["date"][:10], *map(str, counts), f"{task['test_s']:.1f} s", kind]
