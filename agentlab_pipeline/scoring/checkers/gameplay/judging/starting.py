"""Whether the game loads, starts and draws cleanly."""

from urllib.parse import urlsplit

from agentlab_pipeline.core.score import Check
from agentlab_pipeline.scoring.checkers.gameplay.judging.boards import cells_of
from agentlab_pipeline.scoring.checkers.gameplay.judging.case import Case, listing
from agentlab_pipeline.scoring.checkers.gameplay.recording import Recording
from agentlab_pipeline.scoring.criteria import blocked, failed, passed, skipped

# More cells than any piece has.
TRAIL_CELLS = 10


def _wanted_from_outside(seen: Recording) -> str:
    hosts = sorted({urlsplit(url if "//" in url else f"//{url}").netloc.removesuffix(":443") for url in seen.refused})
    return f" It wanted files from {listing(hosts[:3])}, and games are played offline, with no CDN." if hosts else ""


def game_loads(case: Case) -> Check:
    seen, page = case.seen, case.seen.page
    if page is None:
        interruption = seen.interruptions[0]
        return (failed if interruption.is_fault else skipped)(f"While loading, {interruption.reason}.")
    if seen.start or (seen.no_start and seen.no_start.unreadable):
        return passed("The page shows a game and its script runs.")
    if seen.no_start is None and (page.errors or page.missing_scripts) and not seen.interruptions[0].is_fault:
        return skipped(
            f"The bot could not tell whether the page's errors are harmless: {seen.interruptions[0].reason}."
        )
    if page.errors:
        return failed(f"Its script stopped while loading: {page.errors[0]}.{_wanted_from_outside(seen)}")
    if page.missing_scripts:
        script = page.missing_scripts[0].removeprefix("http://localhost/")
        return failed(f"Its script {script} did not load.{_wanted_from_outside(seen)}")
    if not page.shows_something:
        return failed(f"The page is blank.{_wanted_from_outside(seen)}")
    if not page.has_script:
        return failed("The page has no script.")
    return passed("The page shows something and its script runs without an error.")


def game_starts(case: Case) -> Check:
    seen, start = case.seen, case.seen.start
    if start is None:
        if seen.no_start is None or (seen.interruptions and seen.interruptions[0].is_fault):
            interruption = seen.interruptions[0]
            return (failed if interruption.is_fault else skipped)(f"While starting, {interruption.reason}.")
        if seen.no_start.unreadable:
            return skipped("Something answers the arrow keys, but the bot could not make out a flat board of cells.")
        error = f" The page threw: {seen.no_start.errors[0]}." if seen.no_start.errors else ""
        return failed(f"No key or button brought a piece that falls or obeys a key.{error}{_wanted_from_outside(seen)}")
    controls = seen.controls
    obeys = controls and any([controls.left, controls.right, controls.turn, controls.hard, controls.soft])
    lands = sum(drop.landing <= drop.after for drop in case.drops) > len(case.drops) / 2
    if controls and not (obeys or lands or start.obeys_keys):
        return failed("Something moves, but it obeys no key and never lands: an animation, and no game.")
    how = f"after {start.by}" if start.by else "by itself"
    return passed(f"A piece appears {how}, on a board of {start.columns} by {start.rows}.")


def rendering_clean(case: Case) -> Check:
    trail, start = case.seen.trail, case.seen.start
    if trail is None or start is None:
        return case.untested("controls", "a piece move")
    if not trail.first:
        return blocked("No piece could be seen on the board.")
    # The lowest rows hold the ghost, if there is one.
    in_the_air = [cell for cell in cells_of(trail.last, start.rows) if cell[1] < start.rows - 4]
    if len(in_the_air) >= TRAIL_CELLS and len(in_the_air) > "".join(trail.first).count("#"):
        return failed(f"After a few moves the first piece had left {len(in_the_air)} cells painted.")
    return passed("The cells that a piece leaves go back to empty.")
