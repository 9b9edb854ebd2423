"""The number that ranks the cells of a from-scratch task."""


def composite(functional: float | None, sonar: float | None) -> float | None:
    """Missing if either half is: a half that could not be measured is not a zero."""
    return None if functional is None or sonar is None else 0.5 * functional + 0.5 * sonar
