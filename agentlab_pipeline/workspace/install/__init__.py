"""Builds a task's environment in the sandbox. See docs/environments.md."""
