import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.images.folder import store_part, work_folder
from agentlab_pipeline.images.image import ImageConfig
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import add_image, find_image, remove_image, stored_image, stored_images

FILES = {
    "usr/bin/tool": "a program",
    "usr/bin/twin": "a program",
    "app/data.csv": "1,2",
    "etc/shadow": "worker:!:20000:0:99999:7:::\n",
    "var/log/dpkg.log": "at noon",
    "var/log/app.log": "a task's data",
    "usr/lib/__pycache__/a.pyc": "stamped",
    "root/.cache/pip/http/one": "",
}


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTLAB_IMAGES", str(tmp_path / "store"))
    return tmp_path / "store"


def added(changes=None, then=lambda _: None, config=None, time=1000, **options):
    with work_folder() as folder:
        for name, text in (FILES | (changes or {})).items():
            (folder / "root" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "root" / name).write_text(text)
            os.utime(folder / "root" / name, (time, time))
        then(folder / "root")
        return add_image(folder / "root", config or ImageConfig(), **options)


def test_times_and_the_noise_of_a_build_change_no_digest(store):
    first = added()
    noise = {
        "var/log/dpkg.log": "at night",
        "usr/lib/__pycache__/a.pyc": "stamped again",
        "root/.cache/pip/http/two": "",
        "etc/shadow": "worker:!:20001:0:99999:7:::\n",
    }
    assert added(noise, time=2000) == first == stored_image(first.digest)
    assert (first.root / "app/data.csv").stat().st_mtime == 1000
    assert stat.S_IMODE(store.stat().st_mode) == 0o700 and not list(store.glob("work/*"))


def test_all_else_does():
    others = [
        added(),
        added({"app/data.csv": "1,3"}),
        added({"var/log/app.log": "other data"}),
        added({"etc/shadow": "worker:secret:20000:0:99999:7:::\n"}),
        added({"var/lib/apt/lists/main": ""}),
        added({"var/log/dpkg.log": "to be analysed"}, copied={digest_of(b"to be analysed")}),
        added(then=lambda root: (root / "app/data.csv").chmod(0o600)),
        added(then=lambda root: (root / "app/data.csv").rename(root / "app/data.tsv")),
        added(then=lambda root: (root / "app/empty").mkdir()),
        added(then=lambda root: (root / "link").symlink_to("app")),
        added(then=lambda root: (root / "link").symlink_to("usr")),
        added(config=ImageConfig(user="worker")),
    ]
    assert len({image.digest for image in others}) == len(others) == len(stored_images())


def test_images_share_installed_files_until_the_last_is_removed(store):
    one, two = added(), added({"app/data.csv": "3"})
    assert (one.root / "usr/bin/tool").samefile(two.root / "usr/bin/tool")
    assert not (one.root / "usr/bin/tool").samefile(one.root / "usr/bin/twin")
    assert (one.root / "var/log/app.log").stat().st_nlink == 1
    later = added({"app/data.csv": "4"}, time=2000)
    assert (later.root / "usr/bin/tool").stat().st_mtime == 2000
    remove_image(one.digest)
    assert stored_image(one.digest) is None and (two.root / "usr/bin/tool").read_text() == "a program"
    remove_image(two.digest)
    remove_image(later.digest)
    assert not list(store.glob("files/*")) and not list(store.glob("unpacked/*"))


def test_odd_files_are_kept_and_no_link_is_followed(tmp_path):
    (outside := tmp_path / "outside").mkdir(mode=0o500)
    odd = os.fsdecode(b"usr/new\nline \xff")

    def oddities(root):
        (root / "usr/out").symlink_to(outside)
        os.mkfifo(root / "usr/pipe")
        (root / "usr/bin/tool").chmod(0o4111)
        (root / "usr/bin").chmod(0)

    owner = (65534, 65534) if os.geteuid() == 0 else None
    before, image = outside.stat(), added({odd: "odd"}, oddities, owner=owner)
    assert (image.root / odd).read_text() == "odd" and not (image.root / "usr/pipe").exists()
    assert stat.S_IMODE((image.root / "usr/bin").stat().st_mode) == 0
    (image.root / "usr/bin").chmod(0o100)
    assert stat.S_IMODE((image.root / "usr/bin/tool").stat().st_mode) == 0o4111
    remove_image(image.digest)
    assert not image.root.exists() and outside.stat().st_ctime_ns == before.st_ctime_ns
    assert not list(store_part("work").iterdir())


def test_a_source_gives_what_it_last_gave_and_older_images_stay():
    source = ImageSource(name="ruby")
    assert find_image(source) is None
    old, new = added(source=source), added({"app/data.csv": "3"}, source=source)
    assert find_image(ImageSource(name="docker.io/library/ruby:latest")) == new and stored_image(old.digest) == old
    remove_image(new.digest)
    assert find_image(source) is None and stored_image("../unpacked/" + old.digest) is None


def test_many_threads_add_one_image():
    with ThreadPoolExecutor(6) as pool:
        images = list(pool.map(lambda _: added(), range(6)))
    assert len(stored_images()) == 1 and all(image == images[0] for image in images)


def test_what_a_killed_process_left_is_mended(store):
    image = added()
    (image.root.parent / "image.json").write_text("{")
    (store / "work/abandoned/files").mkdir(parents=True)
    assert stored_image(image.digest) is None
    assert added() == image == stored_image(image.digest) and not list(store.glob("work/*"))


def test_a_folder_with_other_files_is_not_taken_for_the_store(store):
    (store / "work/thesis").mkdir(parents=True)
    with pytest.raises(SetupError, match="holds other files"):
        added()
    assert (store / "work/thesis").is_dir()
