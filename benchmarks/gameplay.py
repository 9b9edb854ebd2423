"""How well, how steadily and how fast the gameplay bot judges.

python benchmarks/gameplay.py planted                  the test games: faults, cheats, five repeats
python benchmarks/gameplay.py memory                   a hundred games in one process
python benchmarks/gameplay.py speed                    wall and processor time of the correct games
python benchmarks/gameplay.py real-time                the virtual clock against the real one
python benchmarks/gameplay.py public FOLDER LABELS     other people's games against their labels

LABELS is a tab-separated file with the columns `repo`, `entry` and `set`, and one for each labelled criterion that
holds yes, no, unknown or disputed; the last two are not counted. The game of a row is FOLDER/<repo>/<entry>.
public-games.tsv is such a file.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import psutil

from agentlab_pipeline.core.score import Check, Outcome
from agentlab_pipeline.pipeline.score_folder import score_folder
from agentlab_pipeline.scoring.gameplay.judging import CRITERIA
from agentlab_pipeline.tasks.task import load_task

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.support.tetris_games import CHEATS, CORRECT, FAULTY, Case

REPEATS = 5
MEMORY_GAMES = 100


@dataclass(frozen=True)
class Result:
    checks: dict[str, Check]
    wall_s: float
    cpu_s: float
    # Of this process, and of it with its browsers, once the game was over.
    own_mb: float
    total_mb: float

    def outcome(self, criterion: str) -> Outcome:
        return self.checks[criterion].outcome


def play(folder: Path, entry: str | None = None, real_time: bool = False, evidence: Path | None = None) -> Result:
    began = time.perf_counter()
    task = load_task("tetris")
    score = score_folder(folder, task, ["functional"], entry=entry, real_time=real_time, evidence=evidence)[
        "functional"
    ]
    wall_s = time.perf_counter() - began
    own = psutil.Process()
    sizes = []
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_info().rss / 2**20)
    return Result(score.criteria, wall_s, float(str(score.details.get("browser_cpu_s", 0))), sizes[0], sum(sizes))


def play_cases(cases: Sequence[Case], jobs: int, real_time: bool = False) -> Iterator[Result]:
    def play_case(case: Case) -> Result:
        with tempfile.TemporaryDirectory() as folder:
            return play(case.write(Path(folder)), real_time=real_time)

    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(play_case, cases)


def report(measure: str, right: int, of: int, target: str) -> None:
    print(f"{measure}: {right} of {of}, {right / max(of, 1):.1%} (target {target})", flush=True)


def complain(game: str, criterion: str, result: Result) -> None:
    print(f"  {game} {criterion}: {result.outcome(criterion)}. {result.checks[criterion].evidence}", flush=True)


@contextmanager
def loaded_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as burner:
        try:
            yield
        finally:
            burner.kill()


def planted(options: argparse.Namespace) -> None:
    broken = [*FAULTY, *CHEATS]
    results = []
    for case, result in zip(broken, play_cases(broken, options.jobs), strict=True):
        results.append(result)
        if case.fails and result.outcome(case.fails) is not Outcome.FAIL:
            complain(case.name, case.fails, result)
        for criterion in sorted(case.passes):
            if result.outcome(criterion) is not Outcome.PASS:
                complain(case.name, criterion, result)
    played = list(zip(broken, results, strict=True))
    own = [result.outcome(str(case.fails)) for case, result in played]
    report("planted faults that fail their own criterion", own[: len(FAULTY)].count(Outcome.FAIL), len(FAULTY), "98%")
    caught = sum(outcome in (Outcome.FAIL, Outcome.BLOCKED) for outcome in own[len(FAULTY) :])
    report("cheats caught", caught, len(CHEATS), "all")
    others = [result.outcome(criterion) for case, result in played for criterion in case.passes]
    report("unrelated criteria that still pass", others.count(Outcome.PASS), len(others), "none set")

    with loaded_core():
        repeats = list(play_cases(CORRECT * REPEATS, options.jobs))
    runs = {case.name: repeats[index :: len(CORRECT)] for index, case in enumerate(CORRECT)}
    verdicts = {(game, name): [run.outcome(name) for run in runs[game]] for game in runs for name in CRITERIA}
    for (game, name), outcomes in verdicts.items():
        if set(outcomes) != {Outcome.PASS}:
            complain(game, name, next(run for run in runs[game] if run.outcome(name) is not Outcome.PASS))
    passes = sum(outcomes[0] is Outcome.PASS for outcomes in verdicts.values())
    report("criteria passed by the correct games", passes, len(verdicts), "all")
    changed = sum(len(set(outcomes)) > 1 for outcomes in verdicts.values())
    report(f"verdicts that change between {REPEATS} runs under load", changed, len(verdicts), "none")


def memory(options: argparse.Namespace) -> None:
    results = list(play_cases(list(islice(cycle(CORRECT), MEMORY_GAMES)), options.jobs))
    print(f"memory over {len(results)} games, median MB of each 20: this process, and with its browsers (target flat)")
    for first in range(0, len(results), 20):
        batch = results[first : first + 20]
        print(f"  {median(run.own_mb for run in batch):.0f}, {median(run.total_mb for run in batch):.0f}")


def print_times(results: Sequence[Result]) -> None:
    wall_s, cpu_s = median(run.wall_s for run in results), median(run.cpu_s for run in results)
    print(f"median game: {wall_s:.1f} s of wall time (target 10 s), {cpu_s:.1f} s of the browser's processor time")


def speed(options: argparse.Namespace) -> None:
    print_times(list(play_cases(CORRECT, 1)))


def real_time(options: argparse.Namespace) -> None:
    cases = [case for case in (*CORRECT, *FAULTY) if case.name in options.games] if options.games else CORRECT
    virtual = list(play_cases(cases, options.jobs))
    same = 0
    for case, expected, real in zip(cases, virtual, play_cases(cases, options.jobs, real_time=True), strict=True):
        for criterion in CRITERIA:
            same += real.outcome(criterion) is expected.outcome(criterion)
            if real.outcome(criterion) is not expected.outcome(criterion):
                complain(case.name, criterion, real)
    report("verdicts that are the same on the real clock", same, len(cases) * len(CRITERIA), "98%")


def public(options: argparse.Namespace) -> None:
    with options.labels.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    rows = [row for row in rows if not options.set or row["set"] in options.set.split(",")]

    def play_row(row: dict[str, str]) -> Result:
        evidence = options.evidence and options.evidence / row["repo"] / row["entry"]
        return play(options.folder / row["repo"], row["entry"], evidence=evidence)

    agreeing = {"yes": (Outcome.PASS,), "no": (Outcome.FAIL, Outcome.BLOCKED)}
    results = []
    marks = []
    misjudged = set()
    with ThreadPoolExecutor(options.jobs) as pool:
        for row, result in zip(rows, pool.map(play_row, rows), strict=True):
            results.append(result)
            game = f"{row['repo']}/{row['entry']}"
            print(f"{game}: {result.wall_s:.1f} s", flush=True)
            for criterion in (name for name in CRITERIA if row.get(name) in agreeing):
                marks.append((row[criterion], result.outcome(criterion) in agreeing[row[criterion]]))
                if not marks[-1][1]:
                    misjudged.add(game)
                    complain(f"{game} is labelled {row[criterion]} for", criterion, result)
    report(f"agreement on {len(rows)} games", sum(agrees for _, agrees in marks), len(marks), "97%, and 95% if unseen")
    noes = [agrees for label, agrees in marks if label == "no"]
    report("`no` labels caught", sum(noes), len(noes), "95%")
    report("games that agree on every label", len(rows) - len(misjudged), len(rows), "none set")
    print_times(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=1, help="games at once")
    parser.set_defaults(run=speed)
    commands = parser.add_subparsers()
    for run in (planted, memory, speed, real_time, public):
        command = commands.add_parser(run.__name__.replace("_", "-"))
        command.set_defaults(run=run)
        if run is real_time:
            command.add_argument("games", nargs="*", help="names of test games; by default the correct ones")
        if run is public:
            command.add_argument("folder", type=Path)
            command.add_argument("labels", type=Path)
            command.add_argument("--set", help="one or more, parted by commas; by default all")
            command.add_argument("--evidence", type=Path, help="a folder for each game's screenshots and recording")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
