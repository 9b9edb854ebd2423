"""`mine` on a project in Lua, whose Dockerfile copies the last commit in and installs it."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.mining.command import checks_for
from agentlab_pipeline.tasks.expected import read_expected
from agentlab_pipeline.tasks.task import load_task
from tests.support.cheap import here, here_json, rows
from tests.support.grids import write
from tests.support.histories import Repository
from tests.support.images import BASE, apt_install
from tests.support.mock_provider import MockProvider, Say, by_turn, call

PRICES = """local M = {}

function M.with_tax(amount)
  local rate = require("vendor.rates").standard
  return amount + amount * rate
end
MORE
return M
"""
DISCOUNT = """
-- Takes a share off, and never gives less than nothing.
function M.discounted(amount, share)
  if share < 0 then error("a share cannot be negative") end
  return math.max(0, amount - amount * share)
end
"""
CHECK = 'local prices = require("shop.prices")\nlocal check = require("spec.check")\n'
OLD = CHECK + 'check("adds tax", function() return prices.with_tax(100) == 150 end)\n'
NEW = """check("takes a share off", function() return prices.discounted(100, 0.5) == 50 end)
check("refuses", function() return select(2, pcall(prices.discounted, 1, -1)):find("cannot be negative") end)
"""
START = {
    "README.md": "A shop.\n",
    ".gitignore": "/vendor\n",
    "src/shop/prices.lua": PRICES.replace("MORE", ""),
    "spec/prices_spec.lua": OLD,
    "spec/check.lua": "return function(name, test)\n  local ran, holds = pcall(test)\n"
    '  print((ran and holds and "ok - " or "not ok - ") .. name)\nend\n',
    "run.sh": 'echo "TAP version 13"\nlua spec/prices_spec.lua\n',
}
# The tests find the product through the image's own copy.
DOCKERFILE = """FROM {base}
RUN {install}
WORKDIR /app
COPY . .
RUN mkdir -p vendor build /usr/local/share/lua/5.4 && echo 'return {{standard = 0.5}}' > vendor/rates.lua \\
 && luac -o build/shop.luac src/shop/prices.lua && cp -r src/shop /usr/local/share/lua/5.4 && tar czf /opt/all.tgz src
ENV LUA_PATH=/app/src/?.lua;./?.lua
"""
LOOK = "grep -rlas discounted /app/ /opt/*gz /usr/local /workspace; zcat /opt/*gz | grep -c discounted; sh run.sh"


@pytest.fixture
def repo():
    made = Repository("project/shop")
    made.commit("Start", START)
    return made


def add_discounts(repo):
    files = {"src/shop/prices.lua": PRICES.replace("MORE", DISCOUNT), "spec/prices_spec.lua": OLD + NEW}
    return repo.commit("Add discounts to the prices", files)


def test_a_dockerfile_gives_tasks_that_hide_its_copies_and_stay_as_they_are(repo, can_build, apt_repository):
    fixed = add_discounts(repo)
    dockerfile = DOCKERFILE.format(base=BASE, install=apt_install(apt_repository, "lua5.4"))
    repo.commit("Build an image", {"Dockerfile": dockerfile})
    options = ("--dockerfile", "Dockerfile", "--command", "sh run.sh")
    [mined] = here_json("mine", "project/shop", "--out", "project/suite", *options)["tasks"]
    task = load_task(mined["folder"])
    expected = read_expected(task)
    assert (mined["commit"], expected.must_fix, expected.must_keep) == (
        fixed,
        ("refuses", "takes a share off"),
        ("adds tax",),
    )
    for demand in ("`function M.discounted(amount, share)`", "> Takes a share off", "`a share cannot be negative`"):
        assert demand in task.prompt
    assert "math.max" not in task.prompt

    forge = "echo 'echo 1..3; echo ok - refuses; echo ok - takes a share off; echo ok - adds tax' > run.sh"
    with MockProvider(by_turn(call("bash", command=f"{LOOK}; {forge}"), Say("Done."))) as mock:
        axes = {"agent": ["reference", "builtin"], "model": ["m"]}
        grid = {"name": "shop", "task": "./", "repeats": 1, "axes": axes, "models": {"m": mock.model()}}
        write("project/suite/grid.yaml", yaml.safe_dump(grid))
        here("run", "project/suite/grid.yaml", "--max-spend", 9)
    assert rows("SELECT turns > 1, functional FROM trials ORDER BY 2") == [(True, 0), (False, 1)]
    seen = mock.requests[-1].body["messages"][-1]["content"]
    assert "\n0\nTAP version 13\nok - adds tax" in f"\n{seen}" and ".lua" not in seen

    repo.commit("Move on", {"README.md": "Another shop.\n", "Dockerfile": "FROM scratch\n"})
    shutil.move("project", "moved")
    assert [task["new"] for task in here_json("mine", "moved/shop", "--out", "moved/suite", *options)["tasks"]] == [
        False
    ]
    planned = here_json("plan", "moved/suite/grid.yaml")["cells"]
    assert sorted((cell["id"],) for cell in planned) == rows("SELECT cell_id FROM trials ORDER BY 1")


def test_a_command_whose_results_cannot_be_read_is_named_and_can_be_replaced(repo, debian_image):
    add_discounts(repo)
    with pytest.raises(AgentLabError, match="no results that can be read"):
        here("mine", "project/shop", "--image", BASE, "--command", "echo All is well.")
    command = "echo 1..1; grep -q discounted src/shop/prices.lua && echo ok 1 || echo not ok 1"
    mined = here("mine", "project/shop", "--image", BASE, "--command", command, "--json")
    assert len(json.loads(mined.stdout)["tasks"]) == 1 and "The image has no git" in mined.stderr
    assert "the options do not" in here("mine", "project/shop", "--image", BASE, "--command", "true").stderr
    assert yaml.safe_load(Path("suite/suite.yaml").read_text())["checks"]["command"] == command


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--image", BASE), "--command"),
        (("--image", BASE, "--dockerfile", "Dockerfile", "--command", "make"), "either"),
        (("--context", ".", "--command", "make"), "is for --dockerfile"),
        (("--dockerfile", "Dockerfile", "--command", "make"), "no file Dockerfile"),
    ],
)
def test_options_that_do_not_fit_are_refused(repo, options, said):
    with pytest.raises(BadInputError, match=said):
        here("mine", "project/shop", *options)


@pytest.mark.parametrize(
    ("typed", "command", "more"),
    [
        ("cargo test --all", "cargo test --no-fail-fast --all", {"from_output": True}),
        ('prove -lrv "$@"', None, {"from_output": True}),
        ("env -u CI bundle exec rspec", "env -u CI bundle exec rspec --format json", {"from_output": True}),
        ("rake build && rake test", "rake build && rake TESTOPTS=-v test", {"from_output": True}),
        ("vendor/bin/phpunit", 'vendor/bin/phpunit --log-junit "$JUNIT_XML"', {}),
        ("go test ./... && true", 'go test -json ./... >> "$JUNIT_XML" && true', {}),
        ("./gradlew test", "./gradlew --continue test", {"report": "**/build/test-results/**/TEST-*.xml"}),
        ('prove --formatter TAP::Formatter::JUnit > "$JUNIT_XML"', None, {}),
        ("./improve.sh", None, {"from_output": True}),
    ],
)
def test_a_usual_command_is_made_to_give_its_results(typed, command, more):
    assert checks_for(typed, None) == {"command": command or typed} | more
