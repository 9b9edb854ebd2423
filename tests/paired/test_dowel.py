"""The dowel kit, against a stand-in with the commands of a built Dowel checkout."""

import json
from dataclasses import replace

import pytest

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.score import Outcome
from agentlab_pipeline.scoring.checkers.pages.scorer import AgentBenchScorer
from agentlab_pipeline.scoring.transcript.scorer import TranscriptScorer
from tests.support.grids import ids, planned, refusal, write
from tests.support.kits import LOGIN, attempted, dowel_checkout, files_of, git, submitted, values_of
from tests.support.mock_provider import MockProvider, Say, by_turn, call

TASK = "agentbench/login@dowel"
GRID = "kit: dowel\ntask: agentbench/login\nrepeats: 1\naxes:\n  condition: [without, with]\n"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.setenv("DOWEL_CHECKOUT", str(tmp_path / "dowel"))
    return dowel_checkout(tmp_path / "dowel")


def test_both_conditions_get_the_checkouts_project_and_only_with_gets_its_guidance(checkout):
    look = call("bash", command="cat .dowel/components.md; ls /opt/checkout/packages node_modules")

    def script(request):
        ask = [call("mcp__dowel__list")] if "mcp__dowel__list" in request.tool_names else []
        return by_turn(look, *ask, Say("Done."))(request)

    with MockProvider(script) as mock:
        trials = attempted(f"{GRID}  linter: [off]\n  model: [m]\nmodels: {json.dumps({'m': mock.model()})}")
    (without, _), (guided, _) = trials["without"], trials["with"]

    project = files_of(without)
    assert json.loads(project["package.json"])["dependencies"] == {"clsx": "2.1.1"}
    assert "resolved" not in project["package-lock.json"]
    installed = json.loads(project["components.json"])["installed"]
    assert set(installed) == {"button", "card", "badge", "input", "label", "checkbox", "form", "separator"}
    added = {path.split("/")[0] for path, _ in files_of(guided).items() - project.items()}
    assert added == {"AGENTS.md", ".dowel", ".claude", ".cursor", ".mcp.json"}
    assert guided.attempt.cell.brief.kit.startswith(f"dowel@{git(checkout, 'rev-parse', 'HEAD')} with ")

    (unaided,), (looked, listed) = (
        [event.output for event in trial.folder.read_transcript() if event.type == "tool_result"]
        for trial in (without, guided)
    )
    assert "clsx" in unaided and "Installed:" not in unaided and "registry" not in unaided
    assert "Installed: button" in looked and "registry" in looked and "agentbench" not in looked
    assert "@/components/ui/slider" in listed
    with submitted(TASK, {}) as submission:
        counted = TranscriptScorer().score(replace(submission, transcript=guided.folder.read_transcript())).criteria
    assert (counted["agent_file_reads"].value, counted["mcp_calls"].value) == (1, 1)


@pytest.mark.thorough
def test_imports_are_held_against_the_checkouts_registry_and_its_audit_cannot_be_disarmed(checkout):
    page = """
        import { Checkbox } from "@/components/ui/checkbox";
        import { Form } from "../../components/ui/form";
        import { Slider } from "@/components/ui/slider";
        import { Kanban } from "@/components/blocks/kanban";
        import { Hero, HeroTitle } from "@/components/ui/hero";
        import { Logo } from "@/components/logo";
        const Input = dynamic(() => import("@/components/ui/input"));
        export default () => <Form><Input /><Slider /><Kanban /><Hero /><Logo /><button>Go</button></Form>;
    """
    own = {"src/components/ui/hero.tsx": "export const Hero = 1;", "components.json": '{"installed": {}}'}
    with submitted(TASK, {LOGIN: page, **own}) as submission:
        checks = AgentBenchScorer().score(submission).criteria
    assert checks["expected_used"].evidence.startswith("Does not use button, checkbox.")
    assert checks["audit_findings"].evidence == f"{LOGIN}:1: dowel/native-element: <button>"
    assert {"invented_components": 1, "uninstalled_imports": 2, "expected_used": 0.5}.items() <= values_of(
        checks
    ).items()
    assert checks["typecheck_passes"].outcome == checks["build_passes"].outcome == Outcome.SKIPPED


def test_another_commit_or_another_build_makes_new_cells_and_does_not_score_the_old(checkout):
    old = planned(GRID).cells
    write(checkout / "packages/mcp/dist/extra.js", "")
    rebuilt = ids(GRID)
    git(checkout, "commit", "-q", "--allow-empty", "-m", "Later")
    assert len({*(cell.id for cell in old), *rebuilt, *ids(GRID)}) == 6
    with submitted(TASK, {}) as submission, pytest.raises(SetupError, match="was made with dowel@"):
        AgentBenchScorer().score(replace(submission, kit=old[0].brief.kit))


def test_a_checkout_that_is_unnamed_or_unbuilt_is_refused(checkout, monkeypatch):
    (checkout / "packages/cli/dist").rename(checkout / "packages/cli/src")
    assert "lacks packages/cli/dist. Build it first" in refusal(GRID)
    monkeypatch.delenv("DOWEL_CHECKOUT")
    assert "set $DOWEL_CHECKOUT to its folder" in refusal(GRID)
