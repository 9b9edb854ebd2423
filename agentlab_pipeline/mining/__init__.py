"""A git history, made into checked tasks."""
