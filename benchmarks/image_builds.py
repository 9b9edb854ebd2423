"""What an image costs to build, to keep and to find, on the tests' Debian base and loopback registries.

It needs `make test-setup`. docs/images.md has the figures.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from agentlab_pipeline.images.folder import store_folder
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import find_image, stored_images
from agentlab_pipeline.workspace.install.image.build import ensure_image
from agentlab_pipeline.workspace.scratch import scratch_folder
from tests.support.images import BASE, PATH, apt_install, debian_files, serving_files, serving_images

FINDS = 200


def cpu_s() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def megabytes(*folders: Path) -> float:
    return int(subprocess.check_output(["du", "-scB1", *folders]).split()[-2]) / 10**6


def build(label: str, folder: Path, command: str) -> ImageSource:
    folder.mkdir()
    (folder / "Dockerfile").write_text(f"FROM {BASE}\nRUN {command}\n")
    started, used = time.monotonic(), cpu_s()
    ensure_image(source := ImageSource(dockerfile=folder / "Dockerfile"))
    times = f"{time.monotonic() - started:.1f} s, {cpu_s() - used:.1f} s of CPU"
    print(f"{label}: {times}; the store takes {megabytes(store_folder()):.0f} MB")
    return source


def main() -> None:
    with (
        scratch_folder() as folder,
        serving_images(folder, folder / "registry") as registry,
        serving_files(debian_files() / "apt") as apt,
    ):
        os.environ["AGENTLAB_IMAGES"] = str(folder / "store")
        os.environ["AGENTLAB_INSTALL_HOSTS"] = apt
        os.environ["CONTAINERS_REGISTRIES_CONF"] = str(registry.settings)
        registry.push(BASE, [debian_files() / "base.tar"], Env=[f"PATH={PATH}"])
        build("First build", folder / "first", apt_install(apt, "lua5.4"))
        source = build("Further build", folder / "further", apt_install(apt, "cron-daemon-common"))
        print(f"The pulled layers take {megabytes(store_folder() / 'pulled'):.0f} MB of that")
        print("Each image alone:", ", ".join(f"{image.size_bytes / 10**6:.0f} MB" for image in stored_images()))
        used = cpu_s()
        for _ in range(FINDS):
            find_image(source)
        print(f"Finding a built image: {1000 * (cpu_s() - used) / FINDS:.2f} ms of CPU; load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
