"""Python projects: uv, pip and Poetry."""
