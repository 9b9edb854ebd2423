"""Every table of findings. Each is also a Dagster asset, downstream of the warehouse."""

from agentlab_pipeline.findings.across_tasks import EFFECTS_ACROSS_TASKS
from agentlab_pipeline.findings.effects import AXIS_GRIP, INTERACTION_EFFECTS, INTERACTIONS, MAIN_EFFECTS
from agentlab_pipeline.findings.frontier import CELL_RESULTS, PARETO_FRONTIER, RECOMMENDATIONS
from agentlab_pipeline.findings.notes import FINDING_NOTES
from agentlab_pipeline.findings.paired.tables import PAIRED_EFFECTS, PAIRED_TASKS
from agentlab_pipeline.findings.search.tables import SEARCH_STANDING, SEARCH_TRIALS, SEARCHES
from agentlab_pipeline.findings.suite import LEADERBOARD, SUITE_EFFECTS

FINDINGS = (
    SEARCHES,
    SEARCH_STANDING,
    SEARCH_TRIALS,
    LEADERBOARD,
    SUITE_EFFECTS,
    MAIN_EFFECTS,
    INTERACTIONS,
    INTERACTION_EFFECTS,
    AXIS_GRIP,
    CELL_RESULTS,
    PARETO_FRONTIER,
    RECOMMENDATIONS,
    EFFECTS_ACROSS_TASKS,
    PAIRED_EFFECTS,
    PAIRED_TASKS,
    FINDING_NOTES,
)
