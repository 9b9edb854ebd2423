"""What it costs to search an image for the answers of the tasks that share it.

    python benchmarks/image_search.py SUITE

SUITE was mined with an image. Nothing that is cached is used.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from agentlab_pipeline.environments.leaks.answer import read_answer
from agentlab_pipeline.environments.leaks.image.contents import contents_of
from agentlab_pipeline.environments.leaks.search import Search
from agentlab_pipeline.environments.visible import image_leaks
from agentlab_pipeline.tasks.task import Task, load_task


def search_s(task: Task) -> float:
    search = Search(read_answer(task))
    began = time.process_time()
    image_leaks(task, search)
    return time.process_time() - began


def main(suite: Path) -> None:
    tasks = [load_task(str(file.parent.resolve())) for file in sorted(suite.glob("*/task.yaml"))]
    image = tasks[0].built_image
    assert image
    began = time.process_time()
    contents = contents_of(image)
    contents.likely_to_hold(b"word")
    once_s, files = time.process_time() - began, contents.folder.files
    own = sum(size for path, (_, size, _) in files.items() if path not in contents.of_the_system)
    print(f"{sum(size for _, size, _ in files.values()) / 1e6:.0f} MB, {own / 1e6:.0f} MB of no system package")
    print(f"Listing and indexing: {once_s:.1f} s of CPU")
    for label in ("A task's first search", "A later one"):
        times = list(map(search_s, tasks))
        print(f"{label}: median {statistics.median(times):.3f} s, most {max(times):.3f} s, of {len(times)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["AGENTLAB_CACHE"] = cache
        main(Path(sys.argv[1]))
