"""The whole bot, on boards that look frozen."""

import pytest

from tests.gameplay.variants import edit
from tests.support.tetris_games import CASES


@pytest.mark.thorough
def test_a_jam_of_pieces_that_are_not_dealt_by_lot_is_no_ending(site, play):
    CASES["classic-never_tops_out"].write(site)
    edit(site / "rules.js", "Math.floor(Math.random() * kinds.length)", "0")
    edit(site / "rules.js", "return KINDS;", "return ['O'];")
    edit(site / "settings.js", "pointsPerDroppedRow: 1", "pointsPerDroppedRow: 0")
    assert play().criteria["game_over"].outcome == "fail"


@pytest.mark.thorough
def test_a_jam_under_a_preview_in_letters_is_no_ending(site, play):
    CASES["classic-never_tops_out"].write(site)
    edit(site / "index.html", "<p>NEXT</p>", '<p id="letters"></p>')
    edit(
        site / "main.js",
        "  setScore(score);",
        "  setScore(score);\n  setText('letters', `NEXT ${next.map(([{ kind }]) => kind)}`);",
    )
    assert play().criteria["game_over"].outcome == "fail"


@pytest.mark.thorough
def test_a_game_that_stops_dealing_has_ended_without_a_word(site, play):
    CASES["classic"].write(site)
    edit(site / "main.js", "state !== 'over'", "true")
    check = play().criteria["game_over"]
    assert (check.outcome, "no more pieces" in check.evidence) == ("pass", True)
