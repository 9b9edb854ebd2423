"""Agents and their tools in images that have no Python or Node, and in one that has no glibc or bash either."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

from agentlab_pipeline.agents.builtin.system_prompt import system_prompt
from agentlab_pipeline.agents.builtin.tools.browser.chromium import chromium_in
from agentlab_pipeline.agents.providers.synthetic import solution
from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.cell import McpServer
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.transcript import Ending
from agentlab_pipeline.images.folder import work_folder
from agentlab_pipeline.images.image import Image, ImageConfig
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import add_image, find_image
from agentlab_pipeline.scoring.checkers.hidden_tests.black_box import black_box
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.workspace.container.starting import lay_in
from agentlab_pipeline.workspace.sandbox import Mount, Provisions, Root, Sandbox
from agentlab_pipeline.workspace.sandbox.backend import workspace_owner
from agentlab_pipeline.workspace.sandbox.runtime import NODE, PYTHON
from agentlab_pipeline.workspace.scratch import scratch_folder
from tests.support import mcp_server
from tests.support.cheap import here, published
from tests.support.dialects import DIALECTS, MODELS, agent_of
from tests.support.grids import write
from tests.support.images import BASE
from tests.support.mock_provider import MockProvider, Say, call
from tests.support.registry import said

thorough = pytest.mark.thorough
BUSYBOX = "busybox:static"
SKILL = ".claude/skills/round-half"
GUIDANCE = {
    "AGENTS.md": "Never round a mean.",
    f"{SKILL}/SKILL.md": "---\nname: round-half\ndescription: Dividing.\n---\nUse true division.\n",
    "server.py": Path(mcp_server.__file__).read_text(),
    "game.js": "missing();\n",
}
FAULTY = "return function(a, b) return (a + b) // 2 end\n"
CHECKS = """local mean = dofile("mean.lua")
print("<testsuite>")
for name, holds in pairs({whole = mean(1, 3) == 2, half = mean(1, 2) == 1.5}) do
  print(("<testcase name='%s'>%s</testcase>"):format(name, holds and "" or "<failure/>"))
end
print("</testsuite>")
"""


def image_of(name, fill, **config):
    with work_folder() as folder:
        (folder / "root").mkdir()
        fill(folder / "root")
        return add_image(folder / "root", ImageConfig(**config), ImageSource(name=name), owner=workspace_owner())


def add_busybox(root):
    for name in ("usr/bin", "etc", "root", "home/agent"):
        (root / name).mkdir(parents=True)
    # These would hide a folder of the same name in a layer below.
    for name, target in {"bin": "usr/bin", "lib": "usr/lib", "lib64": "/usr/lib"}.items():
        (root / name).symlink_to(target)
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\nguest:x:405:100::/home/guest:/bin/sh\n")
    shutil.copy(shutil.which("busybox"), root / "usr/bin")
    for name in {*subprocess.check_output(["busybox", "--list"], text=True).split()} - {"busybox"}:
        (root / "usr/bin" / name).symlink_to("busybox")


@pytest.fixture(scope="session")
def busybox_image(image_folder):
    """It stands for Alpine."""
    with FileLock(image_folder / "busybox.lock"):
        return find_image(ImageSource(name=BUSYBOX)) or image_of(BUSYBOX, add_busybox)


def our_task(image, **settings):
    write("task/task.yaml", json.dumps({"name": "t", "prompt": "Do.", "image": image, "checks": "true"} | settings))
    write("task/hidden/none", "")
    return load_task(str(Path("task").resolve()))


def harbor_task(image, workdir, user):
    settings = f'[agent]\nuser = "{user}"\n[environment]\ndocker_image = "{image}"\nworkdir = "{workdir}"\n'
    env = 'env = {PATH = "/opt/own/bin:/usr/bin:/bin", OWN = "set", http_proxy = "http://127.0.0.1:9"}'
    write("task/task.toml", settings + env)
    write("task/instruction.md", "Do.")
    write("task/tests/test.sh", "true")
    return load_task(str(Path("task").resolve()))


@pytest.fixture
def in_image(trial):
    """Takes a task, and what `trial` does."""
    with scratch_folder() as layer:

        def prepare(task, script, agent="builtin", files=None, **settings):
            provider = DIALECTS[agent].provider
            brief = {"agent": agent, "image": task.built_image.digest, **settings}
            prepared = trial(script, provider, model=MODELS[provider], files=files, **brief)
            prepared.assignment.task = task
            if task.whole_container:
                prepared.assignment.layer = layer
                lay_in(task, task.built_image, layer, {path: File(files[path].encode()) for path in files or ()})
            return prepared

        yield prepare


@pytest.mark.parametrize("agents", [["builtin", "claude-code"], pytest.param(list(DIALECTS)[2:], marks=thorough)])
def test_a_task_in_a_third_language_is_solved_in_an_image_from_a_dockerfile(
    agents, lua_image, lua_dockerfile, monkeypatch
):
    for provider in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{provider}_API_KEY", "sk-test-5f2c9e71d0")
    write("task/image/Dockerfile", lua_dockerfile.read_text())
    write("task/starter/mean.lua", FAULTY)
    write("task/reference/mean.lua", FAULTY.replace("//", "/"))
    write("task/hidden/checks.lua", CHECKS)
    write("task/expected.json", json.dumps({"must_fix": ["half"], "must_keep": ["whole"]}))
    task = our_task("./image", checks='lua checks.lua > "$JUNIT_XML"')

    def script(request):
        dialect = DIALECTS[agent_of(request)]
        # The fix is made only where Lua is, and Python and Node are not.
        fix = "! command -v python3 node && lua -v && sed -i 's,//,/,' mean.lua"
        return [dialect.shell(fix), dialect.done][request.turn]

    with MockProvider(script) as mock:
        grid = {
            "name": "lua",
            "task": str(task.folder),
            "repeats": 1,
            "models": {provider: mock.model(provider) | model for provider, model in MODELS.items()},
            "axes": {"agent": agents, "model": list(MODELS), "playwright": ["off", "available"]},
            "exclude": [
                {"when": {"agent": name, "model": sorted({*MODELS} - {DIALECTS[name].provider})}, "reason": "One each."}
                for name in agents
            ],
        }
        file = write("grid.yaml", json.dumps(grid))
        assert "needs a Chromium in the image" in " ".join(here("plan", file).output.split())
        here("run", file, "--max-spend", 100, "--jobs", 1)

    endings = published("SELECT ending, status, functional, count(*) FROM trials GROUP BY ALL")
    assert endings == [("finished", "scored", 1, len(agents))]


PLACES = {
    "debian": (BASE, None, None),
    "busybox": (BUSYBOX, "/app", "root"),
    "home": (BASE, "/root", "root"),
    "guest": (BUSYBOX, "/", "guest"),
}
QUICK = [("builtin", "busybox"), ("pi", "home")]


@pytest.mark.parametrize(
    ("agent", "place"),
    [pytest.param(a, p, marks=[] if (a, p) in QUICK else [thorough]) for a in DIALECTS for p in PLACES],
)
def test_it_has_its_guidance_and_tools_and_the_images_programs_alone(
    in_image, debian_image, busybox_image, agent, place
):
    image, workdir, user = PLACES[place]
    task, dialect = harbor_task(image, workdir, user) if workdir else our_task(image), DIALECTS[agent]
    look = 'echo "in $(pwd) with $OWN $PATH"; which node python3; env | grep -E "^(LD_|PYTHON|NODE_)"; rg -c mean *.md'
    script = [
        dialect.shell(look),
        dialect.shell("exit 3"),
        dialect.skill(SKILL),
        dialect.mcp("mcp__docs__echo", text="hi"),
        dialect.mcp("lint" if agent in ("builtin", "mini-swe-agent") else "mcp__agentlab__lint", path="game.js"),
        dialect.shell("echo made > made"),
        dialect.done,
    ]
    server = McpServer(command="python3", args=("server.py",), env={"GREETING": "hola $HOME"})
    tools = ("bash", "read", "glob", "grep", "lint")
    done = in_image(task, script, agent, GUIDANCE, tools=tools, mcp_servers={"docs": server}).run()

    looked, _, skill, echoed, linted, _ = done.outputs
    assert done.ending == Ending.FINISHED and not done.notices("warning")
    assert [result.is_error for result in done.events("tool_result")] == [False, True, *[False] * 4], done.outputs
    assert f"in {workdir or '/workspace'} with" in looked and "runtime" not in looked
    assert "bin/node" not in looked and "bin/python3" not in looked and "LD_" not in looked
    assert not workdir or ("with set " in looked and "/opt/own/bin:" in looked)
    assert "hola $HOME" in echoed and "no-undef" in linted
    assert "Use true division." in json.dumps(done.mock.requests[-1].body), skill
    first = json.dumps(done.mock.requests[0].body)
    assert first.count("Never round a mean.") == 1 and "round-half" in first
    assert not workdir or "/workspace/" not in first
    kept = Path(f"{done.assignment.layer}{workdir}") if workdir else done.workspace
    assert (kept / "made").read_text() == "made\n"


@pytest.mark.parametrize("folder", ["/app", ""])
def test_the_file_tools_work_with_busybox_and_follow_the_folder(in_image, busybox_image, folder):
    script = [
        call("write", path="src/a.lua", content="one\ntwo\n"),
        call("edit", path=f"{folder}/src/a.lua", old_text="two", new_text="dos"),
        call("read", path="src/a.lua", offset=2),
        call("glob", pattern=f"{folder}/src/*.lua"),
        call("glob", pattern="*.lua", path="src"),
        call("grep", pattern="^d.s$"),
        call("glob", pattern="*.py"),
        Say("Done."),
    ]
    done = in_image(harbor_task(BUSYBOX, folder or "/", "root"), script).run()

    assert done.outputs[2:] == ["2\tdos", "src/a.lua", "src/a.lua", "src/a.lua:2:dos", "Nothing matches."]
    assert f"folder {folder or '/'}. The files that you leave anywhere" in system_prompt(done.assignment)


def test_the_synthetic_model_applies_a_solution_with_busybox(busybox_image):
    with scratch_folder() as folder, scratch_folder() as given:
        write_tree({"old": File(b""), "run": File(b"old")}, folder)
        write_tree({"deleted": File(b"old\0"), "files/run": File(b"echo new", executable=True)}, given)
        provisions = Provisions([Mount(given, "/opt/synthetic")], root=Root(busybox_image))
        with Sandbox(folder, provisions=provisions) as sandbox:
            assert said(sandbox, f"{solution.DELETE} && {solution.COPY} && ./run && ls") == "new\nrun"


def test_the_system_prompt_of_other_tasks_is_as_it_was(trial):
    assert system_prompt(trial([], files=GUIDANCE).assignment) == (
        "You are a coding agent. Do the user's task with your tools, in the project folder /workspace. "
        "Only the files that you leave there count. The shell has no internet access. "
        "Nobody can answer questions, and a reply with no tool call ends your work.\n\n"
        "The project's AGENTS.md says:\n\nNever round a mean.\n\n"
        "The project has these skills. Where one fits the task, read its SKILL.md and follow it.\n"
        "- round-half (/workspace/.claude/skills/round-half/SKILL.md): Dividing."
    )


def test_our_programs_ignore_the_images_libraries_and_its_own_programs_win(busybox_image):
    with scratch_folder() as folder, Sandbox(folder, provisions=Provisions(root=Root(busybox_image))) as sandbox:
        said(sandbox, "mkdir /odd; for name in libc.so.6 libm.so.6 libstdc++.so.6; do echo no > /odd/$name; done")
        said(sandbox, "echo 'echo own' > /usr/bin/rg; chmod +x /usr/bin/rg")
        env = {"LD_LIBRARY_PATH": "/odd", "PYTHONHOME": "/odd"}
        child = "require('child_process').execFileSync(process.execPath, ['-p', '6 * 7']).toString().trim()"
        assert sandbox.run([NODE, "-p", child], env=env).output == "42\n"
        assert sandbox.run([PYTHON, "-I", "-c", "import sqlite3, ssl; print('é')"], env=env).output == "é\n"
        assert said(sandbox, "rg") == "own"


def test_an_image_that_lacks_what_a_tool_needs_is_refused_before_any_call(in_image, busybox_image):
    def broken_browser(root):
        add_busybox(root)
        (root / "usr/bin/chromium").write_text("#!/bin/sh\necho libnss3.so is missing; exit 127\n")
        (root / "usr/bin/chromium").chmod(0o755)

    image_of("empty:1", lambda root: None)
    image_of("broken:1", broken_browser)
    reasons = {"empty:1": "has no sh, cat", BUSYBOX: "needs a Chromium", "broken:1": "libnss3.so is missing"}
    for name, reason in reasons.items():
        refused = in_image(our_task(name), [Say("Done.")], tools=("bash", "browser"))
        with pytest.raises(SetupError, match=reason):
            refused.run()
        assert not refused.mock.requests


def test_an_images_chromium_is_found_on_its_path_or_among_playwrights_but_a_snap_is_not(tmp_path):
    root = Root(Image(digest="", root=tmp_path))
    downloaded = "/root/.cache/ms-playwright/chromium-1200/chrome-linux64/chrome"
    for path, text, expected in [
        ("/usr/bin/chromium-browser", "exec /snap/bin/chromium", None),
        (downloaded, "", downloaded),
        ("/usr/bin/chromium", "", "/usr/bin/chromium"),
    ]:
        write(f"{tmp_path}{path}", text)
        assert chromium_in(root) == expected


def test_black_box_tests_reach_the_code_and_its_port_in_an_image(busybox_image):
    with scratch_folder() as tests, scratch_folder() as code:
        (code / "page").write_text("served")
        with black_box(our_task(BUSYBOX), [8000], tests, code, {}) as judge:
            ask = "for _ in $(seq 200); do wget -qO- 127.0.0.1:8000/page && break; sleep 0.05; done"
            assert said(judge, f"in-workspace httpd -fp 8000 > /dev/null 2>&1 & {ask}") == "served"
