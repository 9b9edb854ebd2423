"""The checker of Harbor's tasks, whose reward is the functional score. See docs/harbor-tasks.md."""
