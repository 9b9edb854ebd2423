"""The checks' command gets its arguments as text."""

from agentlab_pipeline.scoring.checkers.hidden_tests.run import run_tests
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.tasks.task import load_task
from tests.support.projects import write_all

TASK = """
name: listed
prompt: Fix it.
checks:
  command: printf '<%s>' "$@"; sleep 0.05
  arguments: [a b, c]
"""


def test_arguments_reach_the_command_as_they_are(tmp_path):
    suite = Suite(load_task(str(write_all(tmp_path, {"task.yaml": TASK, "starter/a.txt": "a"}))))
    assert run_tests(suite, Work()).output == "<a b><c>"
    awkward = ["-x", "$HOME", "*", "it's", "a\nb", "", *(f"tests/test_{number}.py" for number in range(2000))]
    run = run_tests(suite, Work(), arguments=awkward)
    assert run.output == "".join(f"<{one}>" for one in awkward)
    assert run.seconds >= 0.05
