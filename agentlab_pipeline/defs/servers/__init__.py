"""The processes of `ui` and `worker`. None copies `.env` into its environment, as Dagster's own commands do."""

from agentlab_pipeline.core.startup import start_quickly

start_quickly()
