"""Every page, in the order of the navigation bar. A grid opens on the first that it shows."""

from agentlab_pipeline.dashboard.page import Page
from agentlab_pipeline.dashboard.pages.across_tasks import ACROSS_TASKS
from agentlab_pipeline.dashboard.pages.dropped import DROPPED
from agentlab_pipeline.dashboard.pages.efficiency import EFFICIENCY
from agentlab_pipeline.dashboard.pages.epochs import EPOCHS
from agentlab_pipeline.dashboard.pages.explorer import EXPLORER
from agentlab_pipeline.dashboard.pages.insights import INSIGHTS
from agentlab_pipeline.dashboard.pages.leaderboard import LEADERBOARD
from agentlab_pipeline.dashboard.pages.loop_lab import LOOP_LAB
from agentlab_pipeline.dashboard.pages.paired import PAIRED
from agentlab_pipeline.dashboard.pages.search import SEARCH
from agentlab_pipeline.dashboard.pages.summary import SUMMARY

PAGES: tuple[Page, ...] = (
    SEARCH,
    LEADERBOARD,
    SUMMARY,
    INSIGHTS,
    EFFICIENCY,
    EXPLORER,
    ACROSS_TASKS,
    PAIRED,
    EPOCHS,
    DROPPED,
    LOOP_LAB,
)
