"""The structural checks, and the offline build that the bot's page comes from."""

import json
import os
from dataclasses import replace

import pytest

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.scoring.structural import StructuralScorer
from agentlab_pipeline.scoring.web import builder, recent_builds
from agentlab_pipeline.scoring.web.build import built_site
from agentlab_pipeline.scoring.web.install import substitute
from agentlab_pipeline.scoring.web.project import Manifest
from agentlab_pipeline.toolchain.offline_npm import offline_packages
from tests.support.static_code import submission, write_files

TYPED = "const rows: number = 20;\ndocument.title = `rows ${rows}`;\n"
MISTYPED = TYPED.replace("number", "string")
TSCONFIG = json.dumps({"compilerOptions": {"strict": True, "lib": ["es5", "dom"], "types": []}, "include": ["src"]})


def html(script):
    return f'<!doctype html>\n<title>Game</title>\n<script type="module" src="{script}"></script>\n'


def manifest(build=None, **packages):
    return json.dumps({"name": "game", "scripts": {"build": build} if build else {}, "devDependencies": packages})


def vite_project(source=TYPED, **packages):
    return {
        "index.html": html("/src/main.ts"),
        "src/main.ts": source,
        "tsconfig.json": TSCONFIG,
        "package.json": manifest("tsc --noEmit && vite build", **{"vite": "^7.0.0", "typescript": "^5.4.0"} | packages),
    }


def judge(files, **fields):
    """The score, the outcomes of the four checks in order, and all their evidence."""
    result = StructuralScorer().score(submission(files, **fields))
    checks = result.criteria.values()
    return result.score, " ".join(check.outcome for check in checks), "\n".join(check.evidence for check in checks)


def served_scripts(site):
    return "".join(script.read_text() for script in (site.root / site.entry).parent.rglob("*.js"))


@pytest.mark.parametrize(
    ("files", "score", "outcomes"),
    [
        ({}, 0, "fail fail"),
        ({"index.html": ""}, 0.5, "pass fail"),
        ({"tetris.html": "", "package.json": "{}"}, 0.5, "fail pass"),
        ({"game/index.html": "", "game/package.json": "\ufeff{}"}, 1, "pass pass"),
        ({"coverage/index.html": "", "package.json": "{}"}, 0.5, "fail pass"),
        ({"index.html": "", "package.json": "{name: game}"}, 0.5, "pass fail"),
        ({"index.html": "", "package.json": "[]"}, 0.5, "pass fail"),
    ],
)
def test_checks_that_do_not_apply_are_out_of_the_score(files, score, outcomes):
    assert judge(files)[:2] == (score, f"{outcomes} skipped skipped")


def test_a_task_with_no_page_and_no_node_has_no_structural_score(tmp_path):
    given = submission({"main.py": "print(1)"})
    task = given.task.model_copy(update={"checker": "junit", "folder": tmp_path})
    result = StructuralScorer().score(replace(given, task=task))
    assert result.score is None and result.skipped


def test_a_static_page_is_served_as_it_is_and_from_the_folder_that_its_links_need(monkeypatch):
    monkeypatch.delattr(recent_builds, "build_project")
    for script, entry in (("/game.js", "index.html"), ("../shared.js", "public/index.html")):
        given = submission({"public/index.html": html(script), "public/game.js": "", "shared.js": ""})
        with built_site(given) as site:
            assert site.entry == entry and site.root / entry == given.files / "public/index.html"


@pytest.mark.parametrize("entry", ["absent.html", "../index.html", "/index.html"])
def test_an_entry_that_is_not_in_the_folder_is_bad_input(entry):
    with pytest.raises(BadInputError, match=r"Its pages: index\.html"):
        judge({"index.html": ""}, entry=entry)


@pytest.mark.thorough
def test_a_vite_project_is_built_offline_once_for_both_scorers(monkeypatch):
    files = vite_project() | {"vite.config.js": 'export default { base: "/tetris/" };'}
    assert judge(files)[:2] == (1, "pass pass pass pass")
    monkeypatch.delattr(recent_builds, "build_project")
    given = submission(files)
    with built_site(given) as site:
        assert (site.entry, site.skipped) == ("tetris/index.html", None) and "rows " in served_scripts(site)
    assert not (given.files / "dist").exists()


def test_a_type_error_fails_both_checks_and_the_game_is_still_built():
    files = vite_project(MISTYPED, typescript="5.0.1")
    score, outcomes, evidence = judge(files)
    assert (score, outcomes) == (0.5, "pass pass fail fail") and "TS2322" in evidence and "in for 5.0.1" in evidence
    with built_site(submission(files)) as site:
        assert "built by vite build" in site.note and "rows " in served_scripts(site)


def test_typescript_with_no_tools_of_its_own_gets_ours():
    files = {"index.html": html("src/main.js"), "src/main.ts": TYPED, "tsconfig.json": TSCONFIG}
    assert judge(files)[1] == "pass fail skipped pass"
    with built_site(submission(files)) as site:
        assert "compiled by tsc" in site.note and "rows = 20" in served_scripts(site)


def test_a_package_that_the_cache_lacks_is_not_held_against_the_agent():
    files = {"index.html": html("dist/game.js"), "package.json": manifest("rare-bundler", **{"rare-bundler": "1.0.0"})}
    assert judge(files)[:2] == (1, "pass pass skipped skipped")
    with built_site(submission(files)) as site:
        assert "rare-bundler is not available offline" in site.skipped


def test_a_build_runs_in_the_sandbox_and_what_it_leaves_is_not_trusted():
    secret = write_files({"secret.js": "of the host"}) / "secret.js"
    script = f"cat {secret} > copy.js; ln -s {secret} link.js; mkfifo pipe.js; echo built > game.js"
    with built_site(submission({"index.html": html("game.js"), "package.json": manifest(script)})) as site:
        assert served_scripts(site) == "built\n"


def test_a_build_that_never_ends_fails(monkeypatch):
    monkeypatch.setattr(builder, "STEP_TIMEOUT_S", 0.5)
    _, outcomes, evidence = judge({"index.html": "", "package.json": manifest("sleep 500")})
    assert outcomes == "pass pass fail skipped" and "took over" in evidence


def test_a_busy_machine_does_not_fail_a_build(monkeypatch):
    monkeypatch.setattr(builder, "STEP_TIMEOUT_S", 2)
    monkeypatch.setattr(os, "getloadavg", lambda: (1000.0,) * 3)
    assert judge({"index.html": "", "package.json": manifest("sleep 2.1")})[1] == "pass pass pass skipped"


def test_a_stand_in_keeps_the_major_version_where_it_can():
    result = substitute(Manifest(dependencies={"vite": "5.0.0", "react": "^16", "ours": "file:lib", "rare": "1"}))
    newest_5 = [version for version in offline_packages()["vite"] if version.startswith("5.")][-1]
    assert (result.packages["vite"], result.packages["ours"]) == (newest_5, "file:lib")
    assert (result.other_major, result.absent) == (["react"], ["rare"])
