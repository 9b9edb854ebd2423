"""What git ignores, and secret files, stay out of what an agent gets."""

import json
from pathlib import Path

import pytest

from agentlab_pipeline.core.secret_files import is_secret_file
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.task import load_task
from tests.support.grids import files_of, own_task, planned, write
from tests.support.made_up import made_up, private_key
from tests.support.projects import commit, write_all

TOKEN = made_up(20)


def starter_of(folder="fix", extra=""):
    return set(load_material(load_task(str(own_task(folder, f"prompt: Fix it.\n{extra}")))).starter)


def test_ignore_files_count_outside_a_checkout():
    files = {".gitignore": "*.log\n/venv\n", "src/.gitignore": "out/\n!keep.log\n", "src/keep.log": "", "a.log": ""}
    write_all("fix/starter", files | {"src/out/a.js": "", "out/b.py": ""})
    Path("fix/starter/venv").symlink_to("/usr")
    assert starter_of() == {".gitignore", "src/.gitignore", "src/keep.log", "out/b.py"}


def test_an_enclosing_checkout_counts_and_tracked_files_stay():
    commit(".", {".gitignore": "*.log\n/fix/starter/local.py\n", "fix/starter/tracked.log": ""})
    write(".git/info/exclude", "notes.txt\n")
    write_all("fix/starter", dict.fromkeys(["new.log", "local.py", "notes.txt", "new.go"], ""))
    assert starter_of() == {"tracked.log", "new.go"}


@pytest.mark.parametrize("pattern", ["tasks/", "/tasks/**", "*", "starter"])
def test_a_task_that_is_ignored_as_a_whole_works(pattern):
    commit(".", {".gitignore": f"{pattern}\n*.log\n"})
    write_all("tasks/fix/starter", {".gitignore": "local.js\n", "local.js": "", "a.log": "", "src/tasks/a.js": ""})
    assert starter_of("tasks/fix") == {".gitignore", "src/tasks/a.js"}


def test_a_checkout_inside_the_starter_has_its_own_rules():
    commit("fix/starter/library", {"a.go": ""})
    write_all("fix/starter/library", {".git/info/exclude": "mine.txt\n", "mine.txt": ""})
    assert starter_of() == {"library/a.go"}


def test_a_link_does_not_hand_over_an_ignored_file():
    write_all("fix/starter", {".gitignore": "local.txt\n", "local.txt": "mine"})
    Path("fix/starter/settings.txt").symlink_to("local.txt")
    assert starter_of() == {".gitignore"}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".env.production", "A=1"),
        ("api/.env", "A=1"),
        ("deploy/prod.env", f"DATABASE_URL=postgres://app:{TOKEN}@db/app"),
        (".npmrc", f"//registry.invalid/:_authToken={TOKEN}"),
        (".yarnrc.yml", f"npmAuthToken: {TOKEN}"),
        (".pypirc", f"[pypi]\nusername = __token__\npassword = {TOKEN}"),
        (".docker/config.json", json.dumps({"auths": {"a": {"auth": TOKEN}}})),
        ("config/secrets.yml", f"production:\n  stripe: {TOKEN}"),
        ("config/master.key", made_up(32)),
        ("deploy_key", private_key()),
        ("account.json", json.dumps({"private_key": private_key()})),
        (".aws/credentials", "[default]"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_secret_files(path, content):
    assert is_secret_file(path, content.encode())


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".env.example", f"TOKEN={TOKEN}"),
        (".env.local.sample", "A=1"),
        (".env.d.ts", "declare const token: string"),
        (".npmrc", "save-exact=true\nalways-auth=false\n//registry.invalid/:_authToken=${NPM_TOKEN}"),
        ("src/secrets.py", f"SECRET = '{TOKEN}'"),
        ("secrets/config.json", json.dumps({"id": TOKEN})),
        ("tls_test.go", f"const key = `{private_key()}`"),
        ("locales/en/auth.json", json.dumps({"password": "Password", "token": "Enter the token"})),
        ("ca.pem", private_key().replace("PRIVATE KEY", "CERTIFICATE")),
        ("id_rsa.pub", f"ssh-rsa {made_up(60)}"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_ordinary_files(path, content):
    assert not is_secret_file(path, content.encode())


@pytest.mark.parametrize("source", ["commit", "folder"])
def test_secret_files_are_withheld_unless_named(source):
    files = {"main.go": "", ".env": "A=1", ".env.production": "A=1", "testdata/server.pem": private_key()}
    made = commit("repository", files)
    starter = f"starter: {{git: ../repository, commit: '{made}'}}" if source == "commit" else "starter: ../repository"
    assert starter_of(extra=starter) == {"main.go"}
    named = f"{starter}\ninclude_secrets: [testdata/, /.env]"
    assert starter_of(extra=named) == {"main.go", ".env", "testdata/server.pem"}


def test_an_axis_copies_neither():
    own_task()
    write_all("skill", {".gitignore": "*.log", "a.log": "", "SKILL.md": "", ".env.ci": "A=1", ".env.test": "A=1"})
    plan = planned("task: ./fix\naxes: {skill: {with: {files: {s: skill, s/.env.test: skill/.env.test}}}}")
    assert set(files_of(plan, plan.cells[0])) == {"s/.gitignore", "s/SKILL.md", "s/.env.test"}
    assert any("withheld: s/.env.ci." in note for note in plan.notes)
