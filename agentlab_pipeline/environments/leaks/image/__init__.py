"""Searches a task's image for its answer. A project's Dockerfile mostly copies a later commit in, and builds it."""
