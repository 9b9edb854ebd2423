"""What a later commit leaves in an image, and what a sandbox shows in its place."""

import io
import json
import random
import zipfile
from pathlib import Path

import pytest

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.environments.leaks.image.contents import contents_of
from agentlab_pipeline.environments.visible import seen_image
from agentlab_pipeline.images.folder import work_folder
from agentlab_pipeline.images.image import ImageConfig
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import add_image
from agentlab_pipeline.mining.image import setup_for
from agentlab_pipeline.pipeline.checking.leak_warnings import leak_warnings
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.workspace.covers.mounts import covers_of
from agentlab_pipeline.workspace.sandbox import Provisions, Root, Sandbox
from tests.support.projects import write_all

BEFORE = """# Licensed under the terms that every other file has too.
module Shop
  def self.total(lines, currency)
    amounts = lines.map { |line| line.quantity * line.unit_price }
    subtotal = amounts.inject(0) { |sum, amount| sum + amount }
    shipping = subtotal > FREE_SHIPPING_FROM ? 0 : SHIPPING_FEE
    Money.new(subtotal + shipping, currency)
  end
end
"""
FIXED = BEFORE.replace("subtotal > FREE_SHIPPING_FROM", "lines.empty? || subtotal >= threshold_for(currency)")
# It has the fix, and none of its text.
LATER = BEFORE.replace("subtotal > FREE_SHIPPING_FROM ? 0 : SHIPPING_FEE", "Delivery.fee(subtotal)")
STARTER = {"README.md": "A shop.", "shop.gemspec": 's.name = "web-shop"', "lib/shop/total.rb": BEFORE, "bin/run": ""}
PROJECT = STARTER | {"lib/shop/total.rb": LATER, "lib/shop/delivery.rb": "later", "spec/total_spec.rb": "hidden"}
PROGRAM = b"\x7fELF\0 compiled"


def under(folder, files):
    return {f"{folder}/{path}".lstrip("/"): content for path, content in files.items()}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def image_with(files, name, **config):
    with work_folder() as folder:
        for path, content in files.items():
            (file := folder / "root" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return add_image(folder / "root", ImageConfig(**config), ImageSource(name=name))


def task_in(files, workdir="/", starter=STARTER, fix=None, **settings):
    name = f"answers:{random.Random(repr((files, workdir))).getrandbits(64)}"
    image_with(files, name, workdir=workdir)
    write_all(Path("task"), under("starter", starter) | under("reference", fix or {"lib/shop/total.rb": FIXED}))
    keys = {"name": "shop", "prompt": "Mend it.", "image": name, "starter": "starter", "checker": "junit"}
    write_all(Path("task"), {"task.yaml": json.dumps(keys | settings), "hidden/spec/total_spec.rb": "describe Shop"})
    return load_task(str(Path("task").resolve()))


def replaced(*arguments, **settings):
    return covers_of(task_in(*arguments, **settings)).replaced(lifted=False)


@pytest.mark.parametrize("workdir", ["/app", "/"])
def test_a_checkout_with_its_history_and_build_gives_way_to_the_workspace(workdir):
    built = {".git/HEAD": "", "target/debug/deps/total_spec-1": PROGRAM, "dist/node_modules/a/a.js": ""}
    assert replaced(under("app", PROJECT | built), workdir) == {"/app": "/workspace"}


def test_its_dependencies_stay_and_are_linked_into_the_workspace():
    installed = {"vendor/bundle/money/money.rb": "", "lib/node_modules/a/a.js": "", "my env/pyvenv.cfg": ""}
    task = task_in(under("app", PROJECT | installed | {"out/shop": PROGRAM}), "/app")
    links = {f"/app/{path}": f"/workspace/{path}" for path in ("README.md", "bin", "lib/shop", "shop.gemspec")}
    assert covers_of(task).replaced(lifted=False) == links | {"/app/out": None, "/app/spec": None}
    assert setup_for(task.built_image, STARTER).splitlines() == [
        "[ -e lib/node_modules ] || { mkdir -p lib && ln -s /app/lib/node_modules lib/node_modules; }",
        "[ -e 'my env' ] || ln -s '/app/my env' 'my env'",
        "[ -e vendor ] || ln -s /app/vendor vendor",
    ]


def test_a_checkout_in_the_home_or_at_the_top_leaves_the_rest():
    at_home = replaced(under("root", PROJECT | {".cargo/config": "", ".git/HEAD": ""}), "/root")
    assert "/root/.git" in at_home and "/root/lib" in at_home and not {"/root", "/root/.cargo"} & at_home.keys()
    at_the_top = replaced(PROJECT | {"lib/libc.so": PROGRAM, "bin/sh": PROGRAM, "data/a": ""})
    assert at_the_top.keys() == {"/README.md", "/shop.gemspec", "/spec", "/lib/shop/total.rb"}


def test_an_installed_copy_is_covered_among_other_packages():
    others = {"money.rb": BEFORE.upper(), "bank/total.rb": BEFORE.splitlines()[0], "shop/plugin.rb": "theirs"}
    copy = {"shop/total.rb": LATER, "shop/delivery.rb": "later"}
    task = task_in(under("app", PROJECT) | under("usr/local/site_ruby", copy | others), "/app")
    assert covers_of(task).replaced(lifted=False) == {
        "/app": "/workspace",
        "/usr/local/site_ruby/shop/total.rb": "/workspace/lib/shop/total.rb",
        "/usr/local/site_ruby/shop/delivery.rb": None,
    }
    assert covers_of(task).replaced(lifted=True) == {"/app": "/workspace"}
    assert "2 paths in /usr/local/site_ruby/shop (a copy of lib)" in leak_warnings(task)[0]


def test_what_was_built_or_packed_is_gone_but_for_the_systems_own():
    ours = {
        "usr/local/bin/till": PROGRAM,
        "usr/local/lib/libweb_shop.so.1": PROGRAM,
        "cache/web-shop-2.0.gem": zipped({"a": ""}),
        "usr/local/share/man/man3/Till.3pm": "How it works.",
        "opt/backup.zip": zipped({"any.txt": FIXED}),
    }
    others = {"usr/lib/libweb-shop.so": PROGRAM, "var/lib/dpkg/info/a.list": "/lib/libweb-shop.so\n"}
    others |= {
        "usr/local/lib/libweb-shopping.so": PROGRAM,
        "etc/web-shop.conf": "",
        "opt/old.zip": zipped({"a": BEFORE}),
    }
    others["root/.m2/money.jar"] = zipped({"a": ""})
    built = {"out/till": PROGRAM, "out/man3/Till.3pm": "", "out/money.jar": zipped({"a": ""})}
    found = replaced(under("app", PROJECT | built) | ours | others, "/app")
    assert found == {"/app": "/workspace"} | {f"/{path}": None for path in ours}


def test_a_jar_with_a_changed_class_is_gone():
    path, jars = "src/main/java/com/shop/Total.java", {"opt/fat.jar": "com/shop/Total$1", "opt/b.jar": "com/bank/Total"}
    files = {jar: zipped({f"{name}.class": b"\xca\xfe\0"}) for jar, name in jars.items()}
    assert replaced(files, starter={path: "class Total {}"}, fix={path: "class Total { int a; }"}) == {
        "/opt/fat.jar": None
    }


def test_the_fix_is_undone_in_a_bundle_and_a_known_package_gets_its_stand_in():
    starter = STARTER | {"package.json": '{"name": "shop", "version": "1.0.0"}'}
    package = {"package.json": '{"name": "shop", "version": "2.0.0"}', "lib/shop/total.rb": LATER}
    task = task_in(
        {"opt/all.txt": f"puts 1\n{FIXED}puts 2\n"} | under("usr/lib/node_modules/shop", package), "/", starter
    )
    assert [(cover.places, cover.leak.stand_in) for cover in covers_of(task).covers] == [
        (["/opt/all.txt"], "undone"),
        (["/usr/lib/node_modules/shop"], "node"),
    ]


def test_a_working_folder_of_other_things_and_a_projects_borrowed_file_stay():
    helper = BEFORE.replace("subtotal", "gross").replace("line", "row")
    files = {"app/README.md": "", "app/tools/a": "", "gems/other/README.md": "", "gems/other/lib/helper.rb": helper}
    task = task_in(files, "/app", STARTER | {"lib/helper.rb": helper})
    assert (covers_of(task).replaced(lifted=False), seen_image(task)) == ({}, None)


def test_what_is_covered_is_in_the_cells_id_and_can_be_shown():
    files = under("app", PROJECT | {"models/large.bin": "data"})
    covered, shown = seen_image(task_in(files, "/app")), task_in(files, "/app", show_copies=["/app/models"])
    assert covered and seen_image(shown) not in (covered, None)
    assert {"/app/lib", "/app/spec"} <= (found := covers_of(shown).replaced(lifted=False).keys())
    assert not {"/app", "/app/models"} & found


def test_a_dockerfile_that_works_in_the_workspaces_place_is_refused():
    with pytest.raises(BadInputError, match="WORKDIR"):
        setup_for(image_with({"workspace/vendor/a": ""}, "answers:workspace", workdir="/workspace"), [])


def test_the_index_finds_every_file_that_holds_a_text():
    chance = random.Random(3)
    words = ["".join(chance.choices("abcdef_", k=chance.randint(2, 7))) for _ in range(400)]
    files = {f"f{number}": " ".join(chance.choices(words, k=80)) for number in range(60)}
    contents = contents_of(image_with(files, "answers:index"))
    for name, text in files.items():
        start = chance.randrange(60)
        found = contents.likely_to_hold("(".join(text.split()[start : start + 20]).encode())
        assert name in found and len(found) < 30


def test_what_is_replaced_cannot_be_brought_back(debian_image, tmp_path):
    (workspace := tmp_path / "workspace").mkdir()
    (workspace / "a").write_text("ours\n")
    root = Root(debian_image, replaced={"/etc/apt/apt.conf.d/01autoremove": None, "/usr/share/perl5": "/workspace"})
    with Sandbox(workspace, provisions=Provisions(root=root, npm=False)) as sandbox:
        ran = sandbox.run(
            "cd /usr/share; cat perl5/a; rm perl5; mkdir perl5; ls -A perl5; stat -c %a . /etc"
            "; cd /etc/apt/apt.conf.d; touch 01autoremove; rm 01autoremove; ls | grep -c autoremove"
        )
    assert ran.output.split() == ["ours", "755", "755", "0"]
