"""A search's standing in words."""

from agentlab_pipeline.analysis.scale import Scale
from agentlab_pipeline.analysis.search.records import Search
from agentlab_pipeline.analysis.search.standing import Standing
from agentlab_pipeline.analysis.wording import cell_name, counted, percent

_MOST_NAMED = 3
_WORTH_SAYING = 0.02


def sentences(search: Search, standing: Standing, scale: Scale, *, in_dollars: bool = True) -> list[str]:
    """The pick, its score, its lead, who is in the running, and what would settle it."""
    score, lead, goal = standing.score, standing.lead, goal_of(search, scale)
    unit = "task" if len(search.tasks) > 1 else "repeat"
    said = [
        f"The pick is {_name(search, standing.winner)}. It is {percent(min(standing.probability, 0.999))} likely to be"
        f" {goal}, give or take {scale.gap(standing.close)}.",
    ]
    if standing.probability - (exactly := standing.entries[0].probability) > _WORTH_SAYING:
        # Tables, and the rivals below, show this chance.
        said[0] += f" With no such room, the chance is {percent(exactly)}."
    level = f"Its {scale.noun} is about {scale.level(score.value)}"
    if score.low is None:
        said.append(f"{level}. It has too few fresh trials for an interval.")
    else:
        how = "trials that did not help to choose it" if score.held_out else "with room for its having been chosen"
        said.append(f"{level} (95% interval {scale.levels(score.low, score.high)}; {counted(score.n, unit)}, {how}).")
    if lead and standing.runner_up is not None:
        ends = "" if lead.low is None or lead.high is None else f" (95% interval {scale.gaps(lead.low, lead.high)})"
        gap = scale.gap(lead.value, signed=True)
        said.append(f"Its lead over {_name(search, standing.runner_up)} is about {gap}{ends}.")
    if rivals := standing.in_the_running[1:]:
        named = [f"{_name(search, each.configuration)} ({percent(each.probability)})" for each in rivals[:_MOST_NAMED]]
        more = [f"and {len(rivals) - _MOST_NAMED:,} more"] * (len(rivals) > _MOST_NAMED)
        said.append(f"Still in the running: {'; '.join(named + more)}.")
    if standing.trials_to_settle:
        money = f", or ${standing.usd_to_settle:,.2f}," if in_dollars and standing.usd_to_settle else ""
        said.append(f"About {counted(standing.trials_to_settle, 'more trial')}{money} should settle it.")
    elif not standing.sure:
        said.append("Those in the running have no trials left, so only more tasks or repeats would settle it.")
    return said


def goal_of(search: Search, scale: Scale) -> str:
    margin = search.cheapest_within
    return "the best" if margin is None else f"the cheapest within {scale.gap(margin)} of the best"


def _name(search: Search, configuration: int) -> str:
    return cell_name(search.configurations[configuration])
