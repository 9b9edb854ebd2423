"""The processes of `agentlab ui`. They start without Dagster's commands, which copy `.env` into the environment."""
