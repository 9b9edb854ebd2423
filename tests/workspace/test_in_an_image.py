"""What is particular to a sandbox in an image. The tests of isolation and limits run in one too."""

import pytest

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.images.image import ImageConfig
from agentlab_pipeline.workspace.container.layer import open_layer
from agentlab_pipeline.workspace.sandbox import Mount, Provisions, Root, Sandbox
from agentlab_pipeline.workspace.sandbox.bubblewrap.launch import Bubblewrap
from agentlab_pipeline.workspace.scratch import scratch_folder
from tests.support.processes import eventually

MIB = 2**20


def run_in(root, command, **options):
    with scratch_folder() as folder, Sandbox(folder, provisions=Provisions(root=root), **options) as sandbox:
        return sandbox.run(command)


def test_the_hosts_programs_are_not_there(debian_image):
    found = run_in(Root(debian_image), "ls /usr/bin").output.split()
    assert sorted(found) == sorted(path.name for path in (debian_image.root / "usr/bin").iterdir())
    assert "git" not in found


def test_writes_go_to_a_layer_that_no_other_sandbox_sees(debian_image):
    before = (debian_image.root / "etc/debian_version").read_text()
    change = "echo mine > /etc/debian_version && rm /usr/bin/yes && touch /tmp/left && cat /etc/debian_version"
    assert run_in(Root(debian_image), change).output == "mine\n"
    assert run_in(Root(debian_image), "cat /etc/debian_version; ls /usr/bin/yes /tmp").output.split() == [
        before.strip(),
        "/usr/bin/yes",
        "/tmp:",
    ]


def test_the_images_user_and_variables_apply(debian_image):
    config = ImageConfig(env={"PATH": "/usr/bin", "GEM_HOME": "/gems"}, user="www-data")
    said = run_in(Root(debian_image.model_copy(update={"config": config})), "id -un; echo $HOME $GEM_HOME; touch ~/a b")
    assert said.ok and said.output == "www-data\n/var/www /gems\n"


def test_root_in_an_image_cannot_leave_it_or_reach_the_supervisor(debian_image):
    tries = ["chroot / true", "unshare -U true", "unshare -m true", "ls /proc/1/root/"]
    tries += ["touch /opt/sandbox/new", *(f"ls /proc/1/fd/{number}/" for number in range(3, 9))]
    script = "\n".join(f"{one} >/dev/null 2>&1; echo $?" for one in tries)
    assert not {"0", "127"} & set(run_in(Root(debian_image), script).output.split())


def test_the_disk_limit_counts_the_whole_layer(debian_image, open_sandbox):
    sandbox = open_sandbox(limits={"disk_bytes": 8 * MIB}, provisions=Provisions(root=Root(debian_image)))
    result = sandbox.run("for n in $(seq 400); do head -c 1M /dev/zero > /var/$n || exit 1; sleep 0.05; done")
    assert not result.ok and "disk limit of 8 MiB" in result.output
    assert sandbox.run("rm /var/[0-9]*").ok and eventually(lambda: sandbox.run("echo text > /var/small").ok)


def test_a_link_in_a_layer_leads_no_mount_out_of_the_image(debian_image, tmp_path):
    (tmp_path / "given").mkdir()
    with scratch_folder() as layer:
        root = Root(debian_image, layer=layer)
        assert run_in(root, f"ln -s ../../..{tmp_path} /place").ok
        seen = run_in(root, f"ls {tmp_path}", mounts=[Mount(tmp_path / "given", "/place/made")])
    assert seen.output == "made\n" and [path.name for path in tmp_path.iterdir()] == ["given"]


def test_a_packed_layer_comes_back_whole(debian_image):
    change = r"""set -e
        rm /usr/bin/yes; rm -r /etc/apt; mkdir /etc/apt /empty /locked; echo new > /etc/apt/only
        echo secret > /locked/file; chmod 0 /locked/file /locked; chmod 4711 /usr/bin/tac; mkfifo /pipe
        ln /etc/apt/only /hard; ln -s /etc/passwd /link; echo odd > $'/new\nline \xff'; truncate -s 1G /sparse
        touch -d 2001-01-01 /hard"""
    look = r"""find / -xdev -path /opt -prune -o -type d -printf '%p %m\n' -o -printf '%p %y %m %s %n %l %Ts\n' \
        | grep -av '^/etc/host\|^/home/agent\|99one-user' | sort | md5sum; cat /locked/file; ls -A /etc/apt"""
    with scratch_folder() as first, scratch_folder() as second:
        assert run_in(Root(debian_image, layer=first), change).ok
        with open_layer(first) as packed, open_layer(second) as unpacked:
            unpacked.unpack(archive := packed.pack())
            assert archive.stat().st_size < MIB
        before, after = (run_in(Root(debian_image, layer=layer), look).output for layer in (first, second))
    assert before == after and after.endswith("secret\nonly\n")


def test_a_back_end_that_knows_no_images_is_refused(debian_image, monkeypatch):
    monkeypatch.delattr(Bubblewrap, "runs_images")
    with pytest.raises(SetupError, match="cannot run"):
        run_in(Root(debian_image), "true")
