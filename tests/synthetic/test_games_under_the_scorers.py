"""What is planted is what the real scorers find."""

import pytest

from agentlab_pipeline.agents.providers.synthetic.effects import BREAKAGES, BUGS, OMISSIONS, SMELLS
from agentlab_pipeline.agents.providers.synthetic.features import RENDERERS
from agentlab_pipeline.agents.providers.synthetic.game import Design, game_files
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.scoring.sonar.scorer import SonarScorer
from agentlab_pipeline.scoring.structural import StructuralScorer
from agentlab_pipeline.tasks.task import load_task
from tests.support.synthetic import write_files

FAULTS = frozenset(BREAKAGES + BUGS + OMISSIONS)


def score(scorer, folder, design):
    (folder / "evidence").mkdir(parents=True)
    files = write_files(folder / "files", game_files(design))
    return scorer.score(Submission(load_task("tetris"), files, folder / "evidence"))


@pytest.mark.thorough
def test_each_smell_costs_sonar_score_and_nothing_else_does(tmp_path):
    sonar = SonarScorer()
    for smell in SMELLS:
        assert score(sonar, tmp_path / smell, Design(smells=frozenset({smell}))).score < 0.95, smell
    clean = [Design(renderer=renderer, typescript=True) for renderer in RENDERERS]
    clean += [Design(modules=False, spanish=True), Design(faults=FAULTS)]
    for index, design in enumerate(clean):
        assert score(sonar, tmp_path / str(index), design).score == 1, design


def test_a_typescript_game_compiles_with_every_fault_and_smell(tmp_path):
    design = Design(faults=FAULTS, smells=frozenset(SMELLS), renderer="svg", typescript=True)
    result = score(StructuralScorer(), tmp_path, design)
    assert result.score == 1, result.criteria
