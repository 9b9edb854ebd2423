"""Small submissions for the scorers that read code."""

import tempfile
from pathlib import Path

from agentlab_pipeline.core.transcript import Reply, ToolCall
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.tasks.task import load_task

# One major bug on its second line, and four smells.
FAULTY = """function settle(piece) {
  piece.row = piece.row;
  var spare = 7;
  return piece.x ? 1 : piece.y ? 2 : 3;
}
"""


def clean_code(functions=20, prefix="step"):
    """Three lines a function, with no finding and no duplicate."""
    return "".join(f"function {prefix}Number{n}(value) {{\n  return value + {n};\n}}\n" for n in range(functions))


def page(*scripts):
    return "<!doctype html>\n<title>Game</title>\n" + "".join(f"<script>\n{script}</script>\n" for script in scripts)


def write_files(files):
    """Into a new folder under the test's working folder."""
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def submission(files, baseline=None, from_scratch=True, **fields):
    return Submission(
        task=load_task("tetris").model_copy(update={"from_scratch": from_scratch}),
        result_tree=write_files(files),
        evidence=write_files({}),
        start_tree=None if baseline is None else write_files(baseline),
        **fields,
    )


def turn(name, **arguments):
    return Reply(tool_calls=(ToolCall(id="call", name=name, arguments=arguments),))


def values(score):
    return {name: check.value for name, check in score.criteria.items()}
