"""What a functional score left out of its verdict, as the terminal and the dashboard name it."""

from agentlab_pipeline.core.score import Score

# By key of a score's `details`. Each holds a list of names, or a mapping of name to reason.
_HEADINGS = {
    "undone": "Changes that were undone, as tests or runner settings",
    "dropped": "Files that did not reach the tests",
    "drifted": "Tests that are not held against the result, as the reference fails them too",
}


def set_aside(score: Score) -> dict[str, list[str]]:
    """By heading, a line for each file or test. A line break in a name must not pass for another line."""
    found = {}
    for key, heading in _HEADINGS.items():
        named = score.details.get(key)
        lines = [f"{name}: {why}" for name, why in named.items()] if isinstance(named, dict) else named
        if lines and isinstance(lines, list):
            found[heading] = [" ".join(str(line).splitlines()) for line in lines]
    return found
