"""The processes of `agentlab ui`. None copies `.env` into its environment, as Dagster's own commands do."""
