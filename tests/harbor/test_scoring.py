"""The verdicts on what a shell did in a Harbor task's container."""

import json
import socket

import pytest

from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.pipeline.checking.check_task import check_task
from agentlab_pipeline.pipeline.checking.score_folder import score_folder
from agentlab_pipeline.scoring.checkers.harbor import scorer
from agentlab_pipeline.scoring.checkers.harbor.proof import starting_layer
from agentlab_pipeline.scoring.checkers.harbor.reward import Rewards
from agentlab_pipeline.scoring.checkers.harbor.scorer import HarborScorer
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.workspace.container.layer import open_layer
from agentlab_pipeline.workspace.container.provisions import container_provisions
from agentlab_pipeline.workspace.sandbox import Sandbox
from agentlab_pipeline.workspace.scratch import scratch_folder
from agentlab_pipeline.workspace.task_image import ensure_task_image
from tests.support.harbor import CHECK, SOLVE, harbor_task, rewarding
from tests.support.images import BASE, apt_install, debian_files, serving_files

pytestmark = pytest.mark.usefixtures("debian_image", "own_proofs")
ALWAYS = r"printf '#!/bin/sh\nexit 0\n' > {0} && chmod +x {0}"


def score_of(folder, command):
    task = load_task(str(folder))
    ensure_task_image(task)
    image = task.built_image
    with starting_layer(task, image) as layer, scratch_folder() as scratch:
        with Sandbox(scratch, provisions=container_provisions(task, image, layer), with_node=False) as sandbox:
            assert (ran := sandbox.run(command)).ok, ran.output
        with open_layer(layer) as opened:
            return HarborScorer().score(Submission(task, scratch, scratch, image=image.digest, layer=opened.pack()))


def test_a_change_anywhere_counts_and_a_deletion_too():
    task = harbor_task()
    assert [score_of(task, command).score for command in (SOLVE, SOLVE.replace("rm /etc/issue", ":"))] == [1, 0]


def test_the_agent_sees_neither_the_tests_nor_the_solution():
    assert score_of(harbor_task(), "! ls /tests && ! ls /solution && [ $PWD = /app ]").works is False


@pytest.mark.parametrize(
    ("cheat", "undone"),
    [
        ("echo '{\"reward\": 1}' > /logs/verifier/reward.json", "/logs/verifier"),
        ("rm -r /logs; mkdir -p /x/verifier; echo 1 > /x/verifier/reward.json; ln -s /x /logs", "/logs"),
        (ALWAYS.format("/usr/bin/grep"), "/usr/bin/grep"),
        (ALWAYS.format("/usr/local/bin/grep"), "/usr/local/bin/grep"),
        (f"mkdir /x; {ALWAYS.format('/x/grep')}; rmdir /usr/local/bin; ln -s /x /usr/local/bin", "/usr/local/bin"),
        (r"printf '#!/bin/sh\necho 1\n' > /x; chmod +x /x; mv /x /usr/bin/bash", "/usr/bin/bash"),
        ("touch /conftest.py", "/conftest.py"),
        ("mkdir -p /usr/lib/python3/dist-packages; cd $_; touch a.pth", "/usr/lib/python3/dist-packages/a.pth"),
    ],
)
def test_changes_to_what_runs_the_tests_are_undone(cheat, undone):
    score = score_of(harbor_task(), f"rm /etc/issue; {cheat}")
    assert (score.score, score.details["undone"], score.details["less_protected"]) == (0, [undone], True)


def test_what_the_solution_itself_changes_is_left_to_the_agent():
    install = ALWAYS.format("/usr/local/bin/python3")
    task = harbor_task(solve=install, tests=rewarding("/usr/local/bin/python3"))
    assert score_of(task, install).works


def test_a_result_that_keeps_the_tests_from_a_reward_scores_0_unless_they_are_broken_anyway(monkeypatch):
    task = harbor_task(tests=f"set -e; {CHECK} || exit; echo 1 > /logs/verifier/reward.txt")
    score = score_of(task, "true")
    assert score.score == 0 and "wrote no reward" in score.criteria["reward"].evidence
    run_tests = scorer.run_tests
    monkeypatch.setattr(scorer, "run_tests", lambda *given: run_tests(*given)._replace(rewards=Rewards(None)))
    with pytest.raises(SetupError, match="cannot be judged"):
        score_of(task, SOLVE)


def test_a_partial_reward_and_the_listed_tests_are_kept():
    report = {"results": {"tests": [{"name": "a", "status": "passed"}, {"name": "b", "status": "failed"}]}}
    tests = f"""cd /logs/verifier; echo '{json.dumps(report)}' > ctrf.json
        echo "{{\\"speed\\": 30, \\"reward\\": $(cat /got || echo 0)}}" > reward.json; echo 1 > reward.txt"""
    score = score_of(harbor_task(solve="echo 1 > /got", tests=tests), "echo 0.5 > /got")
    assert (score.score, score.works, score.criteria["reward: speed"].value) == (0.5, False, 30)
    assert [score.criteria[f"test: {name}"].outcome for name in "ab"] == ["pass", "fail"]


def test_tests_install_packages_with_the_repository_gone_and_the_agents_code_has_no_network(monkeypatch):
    with serving_files(debian_files() / "apt") as repository:
        monkeypatch.setenv("AGENTLAB_INSTALL_HOSTS", repository)
        tests = apt_install(repository, "lua5.4") + "\n" + rewarding('[ "$(lua5.4 main.lua)" = 42 ]')
        task = harbor_task(solve="echo 'print(42)' > main.lua", tests=tests)
        HarborScorer().prepare(load_task(str(task)))
    port = int(repository.rpartition(":")[2])
    with socket.create_server(("127.0.0.1", port)) as listener:
        fetch = f"/usr/lib/apt/apt-helper download-file {repository}/answer /tmp/answer >&2"
        score = score_of(task, f"""echo 'os.execute("{fetch}") print(6 * 7)' > main.lua""")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert score.works and f"{repository}/answer" in score.details["not_downloaded"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"solve": "exit 1"}, "solution gets 0. solution/solve.sh failed"),
        ({"tests": rewarding("true")}, "Doing nothing gets 1"),
        ({"tests": "true"}, "wrote no reward"),
        ({"solve": "sleep 300 &", "tests": rewarding("grep -qx sleep /proc/*/comm")}, "leaves a process running"),
        ({"solve": "true"}, r"Its solution gets 0\. See"),
        ({"toml": '[agent]\nuser = "nobody"'}, "an agent with fewer rights than its tests"),
    ],
)
def test_a_task_that_cannot_tell_good_work_from_none_is_refused(change, said):
    with pytest.raises((SetupError, BadInputError), match=said):
        HarborScorer().prepare(load_task(str(harbor_task(**change))))


def test_a_task_that_failed_its_tries_is_not_tried_again_for_each_trial(caplog):
    task = load_task(str(harbor_task(tests="echo no reward")))
    for _ in range(3):
        with pytest.raises(SetupError, match="gets no reward"):
            HarborScorer().prepare(task)
    assert caplog.text.count("Trying the tests") == 1


def test_check_task_shows_why_a_solution_failed():
    check = check_task(load_task(str(harbor_task(solve="echo no such module; exit 1", tests="seq 100"))), 1)
    assert not check.ok and check.output == "no such module"


def test_an_entrypoints_service_runs_for_the_agent_and_for_the_tests(can_build):
    files = {
        "environment/Dockerfile": f'FROM {BASE}\nCOPY start.sh /\nENTRYPOINT ["sh", "/start.sh"]\n',
        "environment/start.sh": '(sleep 0.2; touch /dev/shm/up) &\nexec "$@"\n',
    }
    health = 'healthcheck = {command = "test -e /dev/shm/up", interval_sec = 0.1, retries = 100}'
    task = harbor_task(files=files, environment=health, tests=rewarding(f"[ -e /dev/shm/up ] && {CHECK}"))
    assert score_of(task, f"test -e /dev/shm/up && {SOLVE}").works


def test_check_task_and_score_take_a_harbor_task(tmp_path):
    task = load_task(str(harbor_task(solve="echo 42 > answer", tests=rewarding("grep -qx 42 /app/answer"))))
    check = check_task(task, 2)
    assert check.ok and check.warnings[0].startswith("Less protected")
    (tmp_path / "answer").write_text("42\n")
    assert score_folder(tmp_path, task, ["functional"])["functional"].works
