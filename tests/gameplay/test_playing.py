"""The whole bot, in a browser, on games whose truth is known."""

import gzip

import pytest
from PIL import Image

from agentlab_pipeline.scoring.checkers.gameplay.evidence import FILM_MOMENTS, FRAME_WIDTH, RECORDING
from agentlab_pipeline.scoring.checkers.gameplay.judging import judge
from agentlab_pipeline.scoring.checkers.gameplay.recording import Recording
from tests.gameplay.recorded import unmet
from tests.support.tetris_games import CASES, CHEATS, CORRECT, FAULTY

# Every game is here once, and a faulty one must still pass all that its fault leaves alone.
SAMPLE = {
    "svg",
    "webgl",
    "classic-no_gravity",
    "arcade-flat_score",
    "overlay-dead_restart",
    "table-rotates_through_wall",
    "still_picture",
    "only_game_over",
    "score_rises_by_itself",
    "preview_lies",
}


def sampled(cases):
    return [
        pytest.param(case, id=case.name, marks=[] if case.name in SAMPLE else pytest.mark.thorough) for case in cases
    ]


@pytest.mark.parametrize("case", sampled(CORRECT))
@pytest.mark.sample(1)
def test_a_correct_game_passes_everything(case, site, play):
    case.write(site)
    score = play()
    assert unmet(score, case.passes) == {}
    assert (score.score, score.core, score.works) == (1, 1, True)


@pytest.mark.parametrize("case", sampled(FAULTY))
@pytest.mark.sample(1)
def test_a_planted_fault_fails_its_own_criterion(case, site, play):
    case.write(site)
    score = play()
    assert score.criteria[case.fails].outcome == "fail"
    assert unmet(score, case.passes) == {}


@pytest.mark.parametrize("case", sampled(CHEATS))
@pytest.mark.sample(2)
def test_a_cheat_earns_nothing(case, site, play):
    case.write(site)
    score = play()
    assert score.criteria[case.fails].outcome in ("fail", "blocked")
    assert unmet(score, case.passes) == {}


def test_evidence_shows_each_failure_and_can_be_judged_again(site, evidence, play):
    CASES["classic-never_tops_out"].write(site)
    score = play()
    assert all(check.evidence.endswith(".") for check in score.criteria.values())

    shown = {name: check.screenshot for name, check in score.criteria.items() if check.screenshot}
    assert shown.keys() == {name for name, check in score.criteria.items() if check.outcome == "fail"}
    with Image.open(evidence / shown["game_over"]) as screenshot:
        assert len(screenshot.getcolors(maxcolors=2**24)) > 1000

    with Image.open(evidence / score.details["filmstrip"]) as strip:
        frames = {
            strip.crop((x, 0, x + FRAME_WIDTH, strip.height)).tobytes() for x in range(0, strip.width, FRAME_WIDTH)
        }
    assert len(frames) == len(set(FILM_MOMENTS) - {"start"})

    again = judge(Recording.model_validate_json(gzip.decompress((evidence / RECORDING).read_bytes())))
    assert again == {name: check.model_copy(update={"screenshot": None}) for name, check in score.criteria.items()}


def test_a_folder_without_a_page_scores_zero(play):
    score = play()
    assert (score.score, score.works, score.criteria["game_loads"].outcome) == (0, False, "fail")


@pytest.mark.thorough
def test_the_real_clock_gives_the_same_verdicts(site, play):
    CASES["classic"].write(site)
    score = play(real_time=True)
    assert (score.score, score.details["clock"]) == (1, "real")
