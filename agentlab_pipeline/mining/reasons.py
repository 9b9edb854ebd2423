"""Why a commit does not become a task."""

from enum import StrEnum


class Reason(StrEnum):
    """The values are stored, and are in `--json`."""

    FIRST_COMMIT = "has no parent"
    NO_TESTS = "changes no test"
    NO_CODE = "changes no code"
    RELEASE = "is a release"
    REVERT = "is a revert"
    REVERTED = "was reverted"
    FORMATTING = "only formats or comments"
    SWEEPING = "is a sweeping change"
    DUPLICATE = "repeats another commit"
    UNREADABLE = "cannot be read"
    LISTS_ITS_TESTS = "has tests that only its fix switches on"
    NO_DESCRIPTION = "does not say what is wanted"
    THIN = "has a thin prompt"
    PRIVATE_NAMES = "is tested through its private names"
    TOO_MANY_DEMANDS = "adds more than a prompt can list"
    NO_ENVIRONMENT = "has no environment that builds"
    NO_RESULTS = "has tests whose results cannot be read"
    PASSES_WITHOUT_FIX = "has tests that pass without it"
    REFERENCE_FAILS = "has tests that fail with it"
    FLAKY = "has only flaky tests"


# The others are candidates: they change both code and tests.
NO_CANDIDATE = (Reason.FIRST_COMMIT, Reason.NO_TESTS, Reason.NO_CODE)


class RejectedError(Exception):
    def __init__(self, reason: Reason, detail: str = "", output: str = "") -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail
        # The end of what an installer or the tests printed.
        self.output = output
