import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentlab_pipeline.scoring.sonar.gate import Condition
from agentlab_pipeline.scoring.sonar.scorer import SonarScorer
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.workspace.sandbox.bubblewrap.root import is_real_root
from tests.support.ordinary_user import run_as_ordinary_user
from tests.support.static_code import FAULTY, clean_code, page, submission, turn, values, write_files
from tests.support.tiny_task import tiny_task

CLEAN = clean_code()
FAULTY_RULES = ["S1481", "S1656", "S1854", "S3358", "S3504"]


def score(files, **fields):
    return SonarScorer().score(submission(files, **fields))


def rules(result):
    return sorted(finding["rule"] for finding in result.details["findings"])


def test_clean_code_meets_every_condition_and_the_engine_is_named():
    result = score({"game.js": CLEAN})
    version = SonarScorer().version(submission({}).task)
    assert (result.score, result.engine) == (1, "embedded-sonarjs-2.0.4")
    assert result.engine in version and re.fullmatch(r"[a-z0-9._-]+", version)
    assert values(result)["sonar_lines_of_code"] == 60


def test_findings_measures_and_score_match_a_worked_case():
    result = score({"src/game.js": clean_code(65) + "// Not code.\n\n" + FAULTY})
    bug = next(finding for finding in result.details["findings"] if finding["type"] == "bug")
    assert (bug["file"], bug["line"], bug["rule"], bug["severity"]) == ("src/game.js", 199, "S1656", "major")
    assert rules(result) == FAULTY_RULES
    expected = {"sonar_lines_of_code": 200, "bugs": 1, "code_smells": 4, "debt_minutes": 16}
    expected |= {"cognitive_complexity": 3, "cyclomatic_complexity": 68, "gate_smells_per_1000_lines": 20}
    assert values(result).items() >= expected.items()
    debt_percent = 100 * 16 / (30 * 200)
    credits = [1 / 3, 1, 1 / (1 + 18 / 10), 1 / (1 + (debt_percent - 0.05) / 0.25), 1, 1]
    assert result.score == pytest.approx(sum(credits) / 6)


@given(st.floats(0, 1e4), st.floats(0.01, 1e4))
def test_a_condition_gives_1_when_met_and_less_the_further_it_misses(value, further):
    near, far = Condition("c", value, limit=3, half=5), Condition("c", value + further, limit=3, half=5)
    assert (near.credit == 1) == (value <= 3)
    assert far.credit < near.credit or far.credit == 1


def test_vulnerabilities_count_and_hotspots_do_not():
    weak = 'const crypto = require("crypto");\ncrypto.createCipheriv("des", key, iv);\n'
    assert values(score({"a.js": CLEAN + weak}))["gate_security_rating"] == 4
    result = score({"a.js": CLEAN + "roll(Math.random());\n"})
    assert (result.score, values(result)["security_hotspots"]) == (1, 1)


def test_a_copied_block_is_duplication():
    result = score(
        {"a.js": clean_code(10, "a") + clean_code(10, "c"), "b.js": clean_code(10, "b") + clean_code(10, "c")}
    )
    assert 60 <= values(result)["duplicated_lines"] <= 64
    assert result.criteria["gate_duplication_percent"].outcome == "fail"


def test_one_page_one_file_and_many_files_score_alike():
    needs_types = "let total = 0;\nfunction order() {\n  return [10, 9].sort();\n}\n"
    uses_a_global = "function reset() {\n  total = 0;\n}\n"
    parts = [CLEAN, needs_types, uses_a_global, FAULTY]
    inline = score({"index.html": page(*parts)})
    split = score({f"part{n}.js": part for n, part in enumerate(parts)})
    assert rules(inline) == rules(split) == sorted([*FAULTY_RULES, "S2871"])
    assert inline.score == split.score == score({"game.js": "".join(parts)}).score
    line = next(finding["line"] for finding in inline.details["findings"] if finding["rule"] == "S1656")
    assert page(*parts).splitlines()[line - 1].strip() == "piece.row = piece.row;"


def test_typescript_jsx_and_components_are_read_with_no_false_alarm():
    result = score(
        {
            "main.ts": 'import { rows } from "./rows";\nexport const first = rows[0]!.toFixed() + document.body.id;\n',
            "rows.ts": "export const rows: number[] = [1];\nexport class Board {\n  private size = 1;\n  area() {"
            " return this.size; }\n}\n",
            "App.jsx": 'import { useState } from "react";\nexport function App() {\n  const [n, setN] = useState(0);\n'
            "  return <button onClick={() => setN(n + 1)}>{n}</button>;\n}\n",
            "Board.vue": '<template><A/></template>\n<script setup lang="ts">\nimport A from "./A.vue";\n</script>',
            "grid.js": "const grid = [[0]];\nfunction outside(x) {\n  return grid[0][x] === undefined;\n}\n",
            "tool.cjs": "#!/usr/bin/env node\nif (!process.argv[2]) return;\n",
            "wait.mjs": "await Promise.resolve();\n",
        }
    )
    assert rules(result) == ["S2933"]
    assert result.details["crashed_rules"] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("go();\n// if (ready) {\n//   start();\n// }\n", ["S125"]),
        ("go(010);", ["S1314"]),
        ("<!--\ngo();\n//-->", []),
        ("export let shared = 1;\nshared++;", ["S6861"]),
        ("function f(a) { if (a) { if (a) { if (a) { go(); } go(); } go(); } }", ["S2589", "S2589"]),
    ],
)
def test_rules_that_need_care_fire_once_and_old_syntax_parses(text, expected):
    result = score({"a.js": text})
    assert (rules(result), result.details["crashed_rules"]) == (expected, [])


HIDING = {
    "eslint comment": {"bad.js": "/* eslint-disable */\n/* eslint no-self-assign: off */\n" + FAULTY},
    "NOSONAR": {"bad.js": "// @ts-nocheck\n" + FAULTY.replace("\n", " // NOSONAR\n")},
    "configuration": {
        "bad.js": FAULTY,
        ".eslintignore": "bad.js",
        ".gitignore": "bad.js",
        "eslint.config.js": 'export default [{ ignores: ["**"] }];',
        "tsconfig.json": json.dumps({"exclude": ["bad.js"], "compilerOptions": {"noLib": True}}),
        "sonar-project.properties": "sonar.exclusions=bad.js",
    },
    "vendor folder": {"vendor/bad.js": FAULTY},
    "dist folder": {"dist/bad.js": FAULTY, "package.json": '{"scripts": {"build": "true"}}'},
    "hidden folder": {".secret/.bad.js": FAULTY},
    "minified name": {"jquery.min.js": FAULTY},
    "test name": {"tests/bad.js": FAULTY},
    "typescript twin": {"bad.js": FAULTY, "bad.ts": "export const nothing = 0;"},
    "another suffix": {"index.html": '<script src="./bad.txt?v=1"></script>', "bad.txt": FAULTY},
    "upper case": {"BAD.JS": FAULTY},
    "odd name": {"a\\..\\good.js": FAULTY},
    "an inline script's name": {"a.html": page(FAULTY), **{f"a.html.script-{n}.js": "" for n in range(3)}},
    "svg": {"game.svg": f"<svg><script><![CDATA[\n{FAULTY}]]></script></svg>"},
}


@pytest.mark.parametrize("way", HIDING)
def test_findings_cannot_be_hidden(way):
    assert rules(score({"good.js": CLEAN, **HIDING[way]})) == FAULTY_RULES


def test_a_forged_banner_does_not_hide_what_the_agent_typed():
    forged = "/*! Engine v1.2.3 | MIT License */\n" + FAULTY
    files = {"good.js": CLEAN, "vendor/engine.js": forged}
    assert score(files).details["left_out"] == {"vendor/engine.js": "vendored"}
    typed = [turn("bash", command=f"cat > vendor/engine.js <<'END'\n{forged}END")]
    assert rules(score(files, transcript=typed)) == FAULTY_RULES


def test_imports_resolve_inside_the_submission_and_never_outside():
    old = "/** @deprecated MARKER */\nexport function old() {}\n"
    outside = write_files({"old.ts": old}) / "old"
    use = 'import {{ old }} from "{}";\nold();\n'
    assert "S1874" in rules(score({"main.ts": use.format("./old"), "old.ts": old}))
    result = score(
        {
            "absolute.ts": use.format(outside),
            "climbing.ts": use.format(f"../../../../../..{outside}"),
            "sibling.ts": use.format(f"../{outside.parent.name}/old"),
            "reference.ts": f'/// <reference path="{outside}.ts" />\n' + use.format("old"),
            "tsconfig.json": json.dumps({"compilerOptions": {"paths": {"old": [str(outside)]}}}),
        }
    )
    assert "S1874" not in rules(result) and "MARKER" not in result.model_dump_json()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bad.js", "function open() {"),
        ("bad.js", "let twice;\nlet twice;"),
        ("bad.js", "const typed: number = 1;"),
        ("bad.ts", "const = 1;"),
        ("bad.html", page("if (")),
        ("bad.js", b"\xff\xfe\x00\x01"),
        ("bad.js", "x =\n" + "[\n" * 50_000 + "]\n" * 50_000),
        ("bad.js", "f();\n" * 500_000),
    ],
    ids=["unclosed", "redeclared", "types in js", "typescript", "inline", "binary", "deep", "huge"],
)
def test_a_file_that_cannot_be_read_is_a_blocker_bug(name, text):
    result = score({"good.js": CLEAN, name: text})
    [finding] = result.details["findings"]
    assert (finding["file"], finding["type"], finding["severity"]) == (name, "bug", "blocker")
    assert 0 < result.score < 0.7


PARTS = [FAULTY, CLEAN, "var a,b,c;;;;\n", "// A remark.\n" * 30, "for (;;) {}\n", "x = a ? b ? c ? 1 : 2 : 3 : 4;\n"]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PARTS), min_size=1, max_size=5), st.sampled_from([0, 10, 20, 60]))
def test_breaking_a_file_never_raises_the_score(parts, other_functions):
    others = {"other.js": clean_code(other_functions)}
    assert score({**others, "a.js": "".join(parts) + "}"}).score <= score({**others, "a.js": "".join(parts)}).score


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 0),
        ({"README.md": "words\n" * 99, "index.html": "<p>\n" * 99}, 0),
        ({"a.js": clean_code(16) + "go();\n" + "// Padding.\n\n" * 50}, 0),
        ({"a.js": clean_code(16) + "go();\nstop();\n"}, 1),
    ],
)
def test_under_50_lines_scores_0(files, expected):
    result = score(files)
    assert (result.score, result.engine) == (expected, "embedded-sonarjs-2.0.4")


def test_provided_files_count_only_once_changed():
    provided = {"tests/check.js": FAULTY + CLEAN}
    assert score(provided, baseline=provided).score == 0
    assert score({**provided, "game.js": clean_code(20, "own")}, baseline=provided).score == 1
    assert rules(score({"tests/check.js": FAULTY + CLEAN + "go();\n"}, baseline=provided)) == FAULTY_RULES


def test_work_in_another_language_is_skipped_with_the_reason():
    python = "print(1)\n" * 80
    result = score({"app.py": python, "helper.js": "go();\n"})
    assert result.score is None and "Python" in result.skipped and result.engine
    assert score({"game.js": CLEAN, "serve.py": python}).score == 1


def test_a_task_whose_solution_has_no_code_is_skipped_and_not_0():
    answered = replace(submission({"answer.txt": "42\n"}), task=load_task(str(tiny_task())))
    result = SonarScorer().score(answered)
    assert (result.score, result.skipped) == (None, "The task's solution has no code.")


EXISTING = {"old.js": FAULTY, "broken.js": "if (", "README.md": "Words."}


@pytest.mark.parametrize(
    ("change", "new_rules"),
    [
        ({"old.js": "go();\n" + FAULTY}, []),
        ({"old.js": FAULTY.replace("= 7", "= 8")}, []),
        ({"old.js": "", "moved.js": "go();\n" + FAULTY}, []),
        ({"old.js": "go();\n" + FAULTY, "broken.js": "while ("}, []),
        ({"old.js": "var added = 1;\n" + FAULTY}, ["S3504"]),
        ({"old.js": FAULTY + "}"}, ["S2260"]),
    ],
)
def test_in_an_existing_project_only_new_findings_count_and_there_is_no_floor(change, new_rules):
    result = score(EXISTING | change, baseline=EXISTING, from_scratch=False)
    assert rules(result) == new_rules
    assert result.score > 0 and (result.score == 1) == (not new_rules)


def test_in_an_existing_project_of_javascript_a_result_that_changes_no_code_is_0():
    assert score(EXISTING, baseline=EXISTING, from_scratch=False).score == 0
    assert score(EXISTING | {"README.md": "Other."}, baseline=EXISTING, from_scratch=False).score == 0


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: score({"a.js": clean_code(n)}), range(1, 7))
    assert [values(result)["sonar_lines_of_code"] for result in results] == [3, 6, 9, 12, 15, 18]


@pytest.mark.skipif(not is_real_root(), reason="only root can become such a user")
def test_the_engine_runs_for_a_user_who_is_not_in_the_password_file():
    score({"game.js": CLEAN})
    test = f"{__file__}::test_clean_code_meets_every_condition_and_the_engine_is_named"
    done = run_as_ordinary_user([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test])
    assert done.returncode == 0, done.stdout[-3000:]
