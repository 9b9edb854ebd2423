"""The report: one page that needs no other file, for whoever signs the bill."""

from agentlab_pipeline.analysis.wording import cell_name
from agentlab_pipeline.dashboard.frontier_chart import frontier_chart
from agentlab_pipeline.dashboard.narrowing_chart import narrowing_chart
from agentlab_pipeline.dashboard.rendering import STATIC, render
from agentlab_pipeline.dashboard.wording import days, dollars
from agentlab_pipeline.findings.decision import Decision, GridDecision
from agentlab_pipeline.findings.markdown import plain, table
from agentlab_pipeline.findings.search.answer import SearchAnswer

_SHEETS = ("tokens", "frame", "parts", "charts", "leaderboard", "report")
_BAR_LENGTH = 10


def _subtitle(decision: Decision) -> str:
    if not isinstance(decision, GridDecision):
        return ""
    bill = f"{dollars(decision.spent_usd)}{' in pretend dollars' * decision.suite.synthetic}"
    return f"The trials ran on {days(*decision.period)}, and cost {bill}."


def report_html(decision: Decision) -> str:
    styles = "".join((STATIC / f"css/{name}.css").read_text(encoding="utf-8") for name in _SHEETS)
    variables = {"chart": frontier_chart(decision.rows), "subtitle": _subtitle(decision), "styles": styles}
    narrowing = narrowing_chart(decision.search.narrowing) if decision.search else None
    return render("report.html", {"decision": decision, "narrowing": narrowing, **variables})


def _field(search: SearchAnswer) -> list[str]:
    rows = (
        [
            plain(cell_name(search.search.configurations[entry.configuration])),
            entry.state,
            plain(search.chance(entry.probability)),
            plain(search.scale.level(entry.score)),
            plain(dollars(entry.cost)),
            f"{entry.n_trials:,}",
        ]
        for entry in search.likeliest
    )
    return ["## The field", table(["Configuration", "State", "Chance", "Estimate", "Cost a trial", "Trials"], rows)]


def report_markdown(decision: Decision) -> str:
    def section(title: str, sentences: list[str]) -> list[str]:
        return [f"## {title}", "\n".join(f"- {plain(sentence)}" for sentence in sentences)] if sentences else []

    def bar(score: float) -> str:
        return ("█" * round(_BAR_LENGTH * score)).ljust(_BAR_LENGTH, "░")

    headline, *reasons = decision.said("recommendation")
    rows = (
        [str(row["rank"]), plain(row["configuration"]), bar(row["score"])]
        + [plain(row["text"][key]) for key in decision.headings]
        + [", ".join(row["marks"])]
        for row in decision.rows
    )
    blocks = [
        f"# Which configuration to use: {plain(decision.name)}",
        plain(" ".join([*decision.said("overview"), _subtitle(decision)])),
        f"**{plain(headline)}** {plain(' '.join(reasons))}".strip(),
        *(_field(decision.search) if decision.search and decision.search.standing else ()),
        f"## {decision.board_title}",
        table(["Rank", "Configuration", "", *decision.headings.values(), ""], rows),
        *[f"{decision.rows_not_shown:,} more rank lower."] * bool(decision.rows_not_shown),
        *section("What is sure", decision.said("effect", "interaction") or ["Nothing stands out from the noise yet."]),
        *section("What is not", decision.said("unclear")),
        *section("Method", decision.method),
        *section("Limits", decision.limits),
    ]
    return "\n\n".join(blocks) + "\n"
