"""What `agentlab ui` takes when it is idle, and how long a stop takes.

python benchmarks/operating.py idle RELEASE    five idle minutes, beside the checkout of another release
python benchmarks/operating.py stop            from SIGTERM to the end of the last process, in each stage
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, chdir
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.operating.processes import Started, command_line, with_argument
from tests.operating.ui import Ui
from tests.support.cheap import SOLVE, SOLVES, cheap_grid, eventually
from tests.support.mock_provider import MockProvider, call
from tests.support.tiny_task import tiny_task

ROOT = Path(__file__).resolve().parent.parent
SETTLE_S = 60


def cpu_by_program(ui: Ui) -> dict[str, float]:
    """Children that have ended count with their parent."""
    return {f"{process.pid} {command_line(process)[-90:]}": sum(process.cpu_times()[:4]) for process in ui.processes()}


def idle(release: Path, seconds: int) -> None:
    with ExitStack() as stack:
        sides = {}
        for name, code in (("this", ROOT), ("release", release)):
            shutil.copytree(release / "grid_definitions", Path(name, "grid_definitions"))
            with chdir(name):
                sides[name] = Ui(env={"PYTHONPATH": str(code), "AGENTLAB_HOME": str(Path("home").resolve())})
            stack.callback(sides[name].kill_all)
        for ui in sides.values():
            ui.wait_for_cells(1)
            ui.wait_until_idle()
        time.sleep(SETTLE_S)
        for ui in sides.values():
            ui.wait_until_idle()
        before = {name: cpu_by_program(ui) for name, ui in sides.items()}
        time.sleep(seconds)
        used = {}
        for name, ui in sides.items():
            after = cpu_by_program(ui)
            used[name] = sum(after.values()) - sum(before[name].values())
            memory = sum(process.memory_full_info().pss for process in ui.processes())
            print(f"{name}: {used[name] / seconds:.1%} of a core, {memory / 1e9:.2f} GB")
            for program, cpu in after.items():
                print(f"  {cpu - before[name].get(program, 0):6.1f} s  {program}")
        print(f"ratio {used['this'] / used['release']:.2f} (target: at most 0.33), load {os.getloadavg()[1]:.1f}")


def stop() -> None:
    word = f"sleeper-{uuid4().hex}"
    sleep = f"bash -c 'exec -a {word} sleep 999'"

    def measure(stage: str, grid: Path, has_come: Callable[[Started], object], *, ui: bool = False) -> None:
        home = {"AGENTLAB_HOME": tempfile.mkdtemp(dir=Path.cwd())}
        started = Ui(env=home) if ui else Started("run", grid, "--max-spend", 9, env=home)
        try:
            if isinstance(started, Ui):
                started.wait_for_cells(1)
                started.launch("launch_grid", launch={"grid": grid.stem, "max_spend_usd": 9})
            eventually(lambda: has_come(started), every_s=0.05)
            began = time.monotonic()
            started.process.terminate()
            eventually(lambda: not (started.processes() or with_argument(word)), every_s=0.05)
            print(f"{'ui' if ui else 'run':4}{stage:16}{time.monotonic() - began:5.1f} s", flush=True)
        finally:
            started.kill_all()

    def below(started: Started, name: str) -> bool:
        return any(name in command_line(child) for top in started.processes() for child in top.children(recursive=True))

    with MockProvider() as mock:
        checks = tiny_task() / "hidden/checks.sh"
        grid = cheap_grid(mock, "grid_definitions/grid.yaml")
        measure("starting", grid, lambda _: time.sleep(1.5) is None)
        for ui in (False, True):
            mock.script, mock.requests = [replace(SOLVE, delay_s=999)], []
            measure("a model call", grid, lambda _: mock.requests, ui=ui)
        mock.script = [call("bash", command=sleep)]
        measure("a tool", grid, lambda _: with_argument(f"{word} 999"))
        mock.script = SOLVES
        measure("publishing", grid, lambda _: any(Path().glob("*/trials/*/*/*/*/scores/composite")))
        checks.write_text(f"{sleep}\n{checks.read_text()}")
        for ui in (False, True):
            measure("hidden tests", grid, lambda _: with_argument(f"{word} 999"), ui=ui)
    game = Path("game.yaml")
    game.write_text("task: tetris\nagent: reference\nrepeats: 2")
    measure("the gameplay bot", game, lambda started: below(started, "--type=renderer"))
    measure("Sonar", game, lambda started: below(started, "sonar/engine/main.mjs"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["idle", "stop"])
    parser.add_argument("release", nargs="?", type=lambda path: Path(path).resolve())
    parser.add_argument("--seconds", type=int, default=300)
    arguments = parser.parse_args()
    if arguments.what == "idle" and not arguments.release:
        parser.error("idle needs the folder of a release")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        idle(arguments.release, arguments.seconds) if arguments.what == "idle" else stop()


if __name__ == "__main__":
    main()
