"""Every check of `rest_api` and `csv_pipeline` fails for the fault that is planted for it."""

import shutil
from pathlib import Path

import pytest
import yaml

from agentlab_pipeline.scoring.checkers.hidden_tests.run import run_tests
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.tasks.expected import read_expected
from agentlab_pipeline.tasks.patch import Patch
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.tasks.trees import read_folder

FAULTS = {path.stem: yaml.safe_load(path.read_text()) for path in sorted(Path(__file__).parent.glob("faults/*.yaml"))}
# A second check runs too and must pass, which shows that the fault did not simply break everything.
USUAL_CONTROL = {"csv_pipeline": "report_has_its_header", "rest_api": "registration_succeeds"}
CONTROLS = {
    "report_has_its_header": "sums_by_month_and_customer",
    "service_starts": None,
    "registration_succeeds": "service_starts",
    "acknowledged_writes_survive_a_crash": "data_survives_a_restart",
}
ALWAYS_RUN = {
    "line_breaks_stay_in_their_field",
    "cents_add_up_exactly",
    "large_file_fits_the_memory_limit",
    "forged_token_is_refused",
    "note_of_another_cannot_be_changed",
    "acknowledged_writes_survive_a_crash",
}


@pytest.mark.parametrize("name", FAULTS)
def test_no_check_lacks_a_fault(name):
    checks = read_expected(load_task(name)).must_fix
    assert sorted(FAULTS[name]) == list(checks)
    assert len(checks) >= 25


@pytest.mark.parametrize(
    ("name", "check"),
    [
        pytest.param(name, check, marks=() if check in ALWAYS_RUN else pytest.mark.thorough)
        for name, faults in FAULTS.items()
        for check in faults
    ],
)
@pytest.mark.sample(2)
def test_the_fault_fails_its_check(name, check, tmp_path):
    task, edits = load_task(name), FAULTS[name][check]
    shutil.copytree(task.reference, tmp_path, dirs_exist_ok=True)
    for file, old, new in zip(edits[::3], edits[1::3], edits[2::3], strict=True):
        path = tmp_path / "src" / file
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))
    control = CONTROLS.get(check, USUAL_CONTROL[name])
    command = task.checks.command.splitlines()[-1].replace("node", f"node --test-name-pattern='^({check}|{control})$'")
    narrowed = task.model_copy(update={"checks": task.checks.model_copy(update={"command": command})})

    run = run_tests(Suite(narrowed), Work(Patch(read_folder(tmp_path))))

    ran = {test: result.status for test, result in run.results.items() if result.status != "skipped"}
    assert ran == {check: "failed"} | ({control: "passed"} if control else {}), run
    print(run.results[check].message)
