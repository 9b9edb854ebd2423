"""The git repository of one commit that a task with `git_init` puts in its workspaces."""
