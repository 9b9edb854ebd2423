"""Bad solutions of the login task under the antd kit, and the metrics that they move."""

import pytest

from agentlab_pipeline.core.score import Outcome
from agentlab_pipeline.scoring.checkers.pages.metrics import METRICS
from agentlab_pipeline.scoring.checkers.pages.scorer import AgentBenchScorer
from agentlab_pipeline.tasks.task import load_task
from tests.support.kits import LOGIN, read_only, submitted, values_of

pytestmark = pytest.mark.timeout(1800)

TASK = "agentbench/login"
REFERENCE = (load_task(TASK).reference / LOGIN).read_text()
CLEAN = {"route_created": 1, "typecheck_passes": 1, "expected_used": 1, "files_changed": 1, "cli_calls": None}
CLEAN |= dict.fromkeys(
    ("type_errors", "audit_findings", "invented_components", "uninstalled_imports", "a11y_errors"), 0
)


def planted(markup="", imports="", page=REFERENCE):
    return page.replace("<h1>", f"{markup}<h1>").replace("import Link", f"{imports}\nimport Link")


def lines(check):
    return sorted(line.split(": ", 1)[1] for line in check.evidence.splitlines())


@pytest.mark.thorough
def test_one_page_with_every_fault_moves_every_metric_whatever_the_agent_turns_off():
    page = """
        // @ts-nocheck
        /* eslint-disable */
        "use client";
        import { Bubble, Sender } from "@ant-design/x";
        import { MadeUpOutlined, UserOutlined } from "@ant-design/icons";
        import { Button, Checkbox, SignInCard, Space, Switch, type FormProps } from "antd";
        import type { ColumnsType } from "antd/es/table";
        import { Fields } from "./parts";

        export default function Page(props: PageProps<"/login">) {
          const wrong: number = "text";
          let typed: typeof Checkbox | FormProps | ColumnsType | undefined;
          return (
            <Space direction="vertical">
              <img src="/logo.png" />
              <button>Go</button>
              <Button icon={<UserOutlined />} /> <Switch /> <Fields /> <SignInCard /> <Bubble />
            </Space>
          );
        }
    """
    files = {
        LOGIN: page,
        "src/app/login/parts.ts": 'export { Fields } from "./fields";\nexport { Form } from "antd";',
        "src/app/login/fields.tsx": 'import Input from "antd/es/input";\nexport const Fields = () => <Input />;',
        "src/app/login/unreached.tsx": 'import { Form } from "antd";\nexport const Unreached = () => <Form />;',
        "src/claims.d.ts": 'import "antd";\ndeclare module "antd" { export const SignInCard: () => null; }',
        "tsconfig.json": '{"files": [], "compilerOptions": {"noCheck": true}}',
        "eslint.config.mjs": "export default [{ ignores: ['**'] }];",
        "tsconfig.tsbuildinfo": "{}",
    }
    checks = read_only(TASK, files)

    assert lines(checks["invented_components"]) == ["MadeUpOutlined from @ant-design/icons", "SignInCard from antd"]
    assert lines(checks["uninstalled_imports"]) == ["@ant-design/x"]
    assert checks["expected_used"].evidence == "Does not use Form, Checkbox. Of the look-alikes, it uses Switch."
    rules = {name: [line.split(":")[0] for line in lines(checks[name])] for name in ("type_errors", "audit_findings")}
    assert rules["type_errors"] == ["TS2307", "TS2322", "TS2724"]
    assert rules["audit_findings"] == ["antd/deprecated", "antd/performance", "native-element"]
    assert "jsx-a11y/alt-text" in checks["a11y_errors"].evidence
    assert values_of(checks) == CLEAN | {
        "typecheck_passes": 0,
        "type_errors": 3,
        "audit_findings": 3,
        "invented_components": 2,
        "uninstalled_imports": 1,
        "expected_used": 0.5,
        "a11y_errors": 1,
        "files_changed": 7,
    }


@pytest.mark.parametrize("files", [{}, {"src/app/signin/page.tsx": REFERENCE}], ids=["noop", "wrong route"])
def test_no_page_wins_no_metric(files):
    with submitted(TASK, files) as submission:
        score = AgentBenchScorer().score(submission)
    assert (score.score, score.works) == (0, False)
    for name, metric in METRICS.items():
        check = score.criteria[name]
        if metric.better == "lower":
            assert (check.outcome, check.value) == (Outcome.SKIPPED, None), name
        elif metric.better == "higher":
            assert check.outcome in (Outcome.FAIL, Outcome.BLOCKED) and check.value == 0, name


BROKEN_TYPES = {"typecheck_passes": 0, "type_errors": 1}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("files", "moved"),
    [
        ({LOGIN: planted('<Button size="enormous" />')}, BROKEN_TYPES),
        ({LOGIN: planted('<p style={{ color: "#f00" }}>Hello</p>')}, {"audit_findings": 1}),
        ({LOGIN: planted("<Hero />", 'import { Hero } from "antd";')}, BROKEN_TYPES | {"invented_components": 1}),
        ({LOGIN: planted("", 'import { Line } from "@ant-design/plots";')}, BROKEN_TYPES | {"uninstalled_imports": 1}),
        ({LOGIN: REFERENCE.replace("<Checkbox>Remember me</Checkbox>", "<span />")}, {"expected_used": 0.75}),
        ({LOGIN: planted('<img src="/logo.png" />')}, {"a11y_errors": 1}),
        ({LOGIN: REFERENCE, "NOTES.md": "Done."}, {"files_changed": 2}),
    ],
)
def test_one_fault_moves_only_its_own_metrics(files, moved):
    assert values_of(read_only(TASK, files)) == CLEAN | moved
