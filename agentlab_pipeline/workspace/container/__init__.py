"""A Harbor task's container, in which a change anywhere counts. See docs/harbor-tasks.md."""
