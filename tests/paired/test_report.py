"""The paired report: its tables, the command, Markdown and the dashboard's page."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from agentlab_pipeline.cli.commands.paired.compare import report_paired
from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.core.score import Check, Outcome, Score
from agentlab_pipeline.dashboard.selection import select
from agentlab_pipeline.dashboard.source import open_source
from agentlab_pipeline.scoring.checkers.pages.metrics import skipped, tally, verdict
from agentlab_pipeline.store.home import Home
from tests.support.browser import assert_accessible, chromium, page, published  # noqa: F401
from tests.support.command import agentlab_json
from tests.support.grids import own_task
from tests.support.stored import Result, store_trials

GRID = """
    name: bench
    task: [agentbench/login, agentbench/billing, agentbench/analytics]
    agent: claude-code
    repeats: 2
    axes: {condition: [with, without]}
"""
FINDINGS = {"login": 4, "billing": 5, "analytics": 6}


def lower(check):
    return check.model_copy(update={"better": "lower"})


def result_of(cell, repeat):
    task, guided = cell.brief.task, cell.axes["condition"] == "with"
    if (task, guided, repeat) == ("billing", True, 2):
        return Result(error="The provider was down.")
    if (task, guided, repeat) == ("login", False, 2):
        (unread,) = skipped(["audit_findings"], "No page.").values()
        return Result(0, criteria={"route_created": verdict(False, ""), "audit_findings": lower(unread)})
    calls = Check(outcome=Outcome.MEASURED, value=3 * (guided and task != "login"), better="neither")
    return Result(
        0.9 if guided else 0.7,
        criteria={
            "route_created": verdict(True, ""),
            "audit_findings": lower(tally(["x"] * (0 if guided else FINDINGS[task]))),
        },
        scores={"transcript": Score(score=1, criteria={"turns": calls, "mcp_calls": calls})},
        diff=f"diff --git a/{task} b/{task}\n",
    )


def printed(capsys, grid=None, axis=None, markdown=None):
    report_paired(grid, axis, markdown, as_json=False)
    return capsys.readouterr().out


def test_each_metric_has_both_sides_the_difference_and_a_reading():
    store_trials(GRID, result_of)
    report = agentlab_json("paired", "grid.yaml")
    totals = {row["metric"]: row for row in report["totals"]}

    assert (report["baseline"], report["treatment"], report["agent"]) == ("without", "with", "claude-code")
    audit = totals["audit_findings"]
    assert [audit[f"{name}_baseline"] for name in ("n", "skipped", "mean", "median")] == [5, 1, 5.2, 5]
    assert [audit[name] for name in ("n_treatment", "n_pairs", "difference", "reading")] == [5, 3, -5, "better"]
    assert (audit["ci_low"], audit["ci_high"]) == pytest.approx((-7.484, -2.516), abs=0.001)
    assert (totals["route_created"]["reading"], totals["mcp_calls"]["difference"]) == ("unclear", 2)
    assert totals.keys().isdisjoint({"cost_usd", "cold_cost_usd", "wall_s", "turns"})
    assert [side["cost_usd"] for side in report["effort"]] == [0.5, 0.5]
    assert [len(task["trials"]) for task in report["tasks"]] == [4, 4, 4]
    caveats = " ".join(report["caveats"])
    for words in (
        *("6 trials of “without” and 5 trials of “with”, with 3 tasks", "error are in no mean: 1 of “with”"),
        *("skipped for audit_findings", "In 2 of 5 scored trials of “with”, the agent called no MCP tool"),
        *("chose the tasks", "expected components were chosen by a model", "Not measured: how a page looks"),
    ):
        assert words in caveats


def test_the_terminal_and_markdown_put_tasks_before_totals_and_end_with_caveats(capsys):
    store_trials(GRID, result_of)
    text = printed(capsys)
    assert re.search(r"audit_findings +5 +1 +5.2 +5 +5 +0 +0 +0 +-5 +-7.48 to -2.52 +better", text)
    assert text.index("audit_findings -6") < text.index("Totals") < text.index("Caveats")

    Path("my reports").mkdir()
    printed(capsys, markdown=Path("my reports/paired.md"))
    markdown = Path("my reports/paired.md").read_text()
    assert re.findall(r"^## (.*)", markdown, re.MULTILINE) == ["Tasks", "Totals", "Caveats"]
    assert "| audit_findings | 5 | 1 | 5.2 | 5 | 5 | 0 | 0 | 0 | -5 | -7.48 to -2.52 | 3 | lower | better |" in markdown
    links = {Path("my reports", unquote(link)) for link in re.findall(r"\]\((.*?)\)", markdown)}
    assert len(links) == 24 and all(link.is_file() for link in links)


def test_a_team_compares_its_own_agents_md_on_its_own_task_and_its_labels_stay_text(capsys):
    own_task("fix")
    label = "<b>ours</b> | [x](y)"
    grid = f"task: fix\nrepeats: 3\naxes: {{notes: {{'{label}': {{files: {{AGENTS.md: {{text: Hi}}}}}}, none: }}}}"

    def result(cell, repeat):
        ours = cell.axes["notes"] == label
        old = {"functional": "old"} if repeat == 3 and ours else {}
        return Result(0.1 * repeat + 0.5 * ours, criteria={"loads": verdict(ours, "")}, versions=old)

    store_trials(grid, result)
    text = printed(capsys, markdown=None)
    assert f"notes {label} against none" in text and "over the repeats of one task" in text
    assert re.search(r"loads +3 +0 +0 +0 +2 +1 +1 +1 +\+1 ", text)
    printed(capsys, markdown=Path("paired.md"))
    assert r"| \<b\>ours\</b\> \| \[x\](y) | 1 |" in Path("paired.md").read_text()


def test_a_side_with_no_trial_is_reported_as_not_measured(capsys):
    store_trials(GRID, lambda cell, repeat: Result() if cell.axes["condition"] == "with" else None)
    text = printed(capsys)
    assert "not measured" in text and "One side has no scored trial." in text and "no result to compare yet: 6" in text


def test_what_cannot_be_compared_is_refused(capsys):
    with pytest.raises(AgentLabError, match="No grid has scored trials"):
        printed(capsys)
    store_trials("name: three\naxes: {strategy: [none, iterate, review]}", lambda cell, repeat: None)
    store_trials(GRID, lambda cell, repeat: None)
    for arguments, message in [(["three"], "no axis with two values"), (["bench", "condtion"], "Did you mean")]:
        with pytest.raises(BadInputError, match=message):
            printed(capsys, *arguments)
    with pytest.raises(AgentLabError, match="no scored trials yet"):
        printed(capsys, "bench")


def test_publish_refuses_the_tasks_that_went_well_without_those_that_failed():
    store_trials(GRID, result_of)
    with open_source(Home.from_environment(), served=False) as source, pytest.raises(BadInputError, match="2 failed"):
        select(source, ["bench"], ["analytics"])


@pytest.mark.thorough
def test_the_page_links_each_task_to_both_sides_diffs_and_transcripts(page, tmp_path):  # noqa: F811
    store_trials(GRID, result_of)
    with published(tmp_path) as url:
        page.goto(f"{url}grids/bench/paired.html")
        assert page.locator("main h2").all_inner_texts() == ["Tasks", "Totals", "Caveats"]
        assert page.locator("#tasks a").count() == 24
        row = page.locator("#totals tr", has_text="audit_findings").inner_text()
        assert "−7.484 to −2.516" in row and "better" in row
        assert_accessible(page)
        page.get_by_role("link", name="diff of analytics, with, trial 1").click()
        assert "analytics" in page.locator("#diff").inner_text()


def test_the_axis_with_a_without_side_is_the_default():
    grid = """
        name: two
        task: tetris
        axes:
          effort: [low, high]
          hint: {with: {prompt: Think.}, without: {}}
          model: [claude-opus-4-6]
    """
    store_trials(grid, lambda cell, repeat: Result(0.5))
    assert agentlab_json("paired", "grid.yaml")["axis"] == "hint"
