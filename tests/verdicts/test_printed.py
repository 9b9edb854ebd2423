"""Results that runners print, and the tests of languages that are not parsed."""

import json

import pytest

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.scoring.checkers.hidden_tests.printed import read_output
from agentlab_pipeline.scoring.checkers.hidden_tests.report import UnreadableReportError
from agentlab_pipeline.tasks.fix import read_fix
from agentlab_pipeline.tasks.project.roles import Roles
from tests.support.histories import Repository
from tests.support.runners import checked_task, expected_of, score, verdict

PROVE = """t/a.t ....... 
ok 1 - adds
not ok 2 - rounds \\# up

#   Failed test 'rounds'
# Subtest: group
    not ok 1 - inner
    1..1
ok 3 - group
not ok 4 - later # TODO not yet
ok 5 # skip no network
okay, that is all
1..5
Failed 1/5 subtests 
t/deep/b.t .. 
1..1
ok 1
ok
t/c.t ....... skipped: no database
"""  # noqa: W291
CARGO = """     Running unittests src/lib.rs (target/debug/deps/shop-0123456789abcdef)

running 2 tests
test cart::tests::panics - should panic ... ok
test cart::tests::slow ... ignored, takes long
     Running tests/cart.rs (target/debug/deps/cart-fedcba9876543210)

running 2 tests
test prints ... a line of its own
ok
test adds ... FAILED

failures:

---- adds stdout ----
thread 'adds' panicked at 'too few'
note: run with `RUST_BACKTRACE=1`
   Doc-tests shop

running 1 test
test src/lib.rs - total (line 3) ... ok
"""
MINITEST = """# Running:

CartTest#test_adds = printed
0.01 s = .
Cart::when empty#test_0002_has no total = 0.00 s = F
CartTest#test_later = 0.00 s = S

  1) Failure:
Cart::when empty#test_0002_has no total [test/cart_test.rb:9]:
Expected: 0

"""
EXAMPLES = [
    {"full_description": "Cart is #<Cart:0x000055d0c0ffee>", "status": "passed", "file_path": "./spec/a_spec.rb"},
    {
        "full_description": "Cart adds",
        "status": "failed",
        "file_path": "./spec/a_spec.rb",
        "exception": {"message": "No."},
    },
]
RSPEC = "printed" + json.dumps({"version": "3.12.0", "examples": EXAMPLES}, separators=(",", ":")) + "Coverage: 9%"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("output", "cases", "message"),
    [
        (
            PROVE,
            {"t/a.t::adds": "passed", "t/a.t::rounds \\# up": "failed", "t/a.t::group": "passed"}
            | {"t/a.t::later": "skipped", "t/a.t::test 5": "skipped", "t/deep/b.t::test 1": "passed"},
            "Failed test 'rounds'",
        ),
        (
            CARGO,
            {"unittests src/lib.rs (shop)::cart::tests::panics": "passed"}
            | {"unittests src/lib.rs (shop)::cart::tests::slow": "skipped"}
            | {"tests/cart.rs (cart)::prints": "passed", "tests/cart.rs (cart)::adds": "failed"},
            "too few",
        ),
        (
            MINITEST,
            {
                "CartTest::test_adds": "passed",
                "Cart::when empty::has no total": "failed",
                "CartTest::test_later": "skipped",
            },
            "Expected: 0",
        ),
        (RSPEC, {"spec/a_spec.rb::Cart is #<Cart:0x>": "passed", "spec/a_spec.rb::Cart adds": "failed"}, "No."),
    ],
    ids=["tap", "cargo", "minitest", "rspec"],
)
def test_each_format_gives_its_tests(output, cases, message, line_end):
    found = read_output(output.replace("\n", line_end).encode())
    assert {case.name: case.status for case in found} == cases and len(found) == len(cases)
    assert [message in case.message for case in found if case.status == "failed"] == [True]


@pytest.mark.parametrize("output", [b"", b"ok, done\nok 200\n", b"t/a.t .. ok\nAll tests successful.\n", b"\xff\0"])
def test_other_output_is_no_result(output):
    with pytest.raises(UnreadableReportError):
        read_output(output)


def test_rusts_tests_beside_the_fix_are_not_asked_of_a_result():
    """The command plays cargo: each test passes where the source has its name."""
    command = (
        "echo 'Running unittests src/lib.rs (shop-0123456789abcdef)'; echo running 2 tests"
        "; sed -n 's/.*#.test. fn \\(\\w*\\).*/test tests::\\1 ... ok/p' src/*.rs"
        "; echo 'Running tests/it.rs (it-0123456789abcdef)'"
        "; grep -q fixed src/lib.rs && r=ok; echo test it ... ${r-FAILED}"
    )
    before = {"src/lib.rs": "#[test] fn old() {}\n", "src/other.rs": "#[test] fn other() {}\n"}
    fix = {"src/lib.rs": "fn fixed() {}\n#[test] fn new() {}\n", "tests/it.rs": "#[test] fn it() {}\n"}
    task = checked_task(".", before, fix, checks={"command": command, "from_output": True})
    expected = expected_of(task)
    assert expected["must_fix"] == ["tests/it.rs (it)::it"]
    assert expected["must_keep"] == ["unittests src/lib.rs (shop)::tests::other"]
    assert verdict(score(task, {"src/lib.rs": "fn fixed() {}\n"})) == (1, True)


TESTS = {
    "t/cart.t": "",
    "t/lib/Helper.pm": "",
    "crates/shop/tests/cart.rs": "#[test]\nfn adds() {}",
    "crates/shop/tests/common/mod.rs": "",
    "core/src/test/java/shop/CartIT.java": "@Test void adds() {}",
    "Shop.Tests/Carts.cs": "[Fact]",
    "Tests/Fixtures/a.json": "",
    "Tests/CartTest.php": "",
    "spec/cart_spec.lua": "",
    "spec/spec_helper.rb": "",
}
PRODUCT = ["lib/Test/Cart.pm", "lib/Shop/PathSpec.pm", "core/src/main/java/shop/RequestSpec.java", "src/t/a.c", "a.t"]


def test_each_language_keeps_its_tests_in_its_own_places():
    files = TESTS | dict.fromkeys(PRODUCT, "") | {".proverc": "", "Gemfile": ""}
    roles = Roles({path: File(text.encode()) for path, text in files.items()})
    assert roles.for_the_tests(files) == {*TESTS, ".proverc"} and roles.is_setting("Gemfile")


@pytest.mark.parametrize(("new_source", "side"), [({}, "hidden"), ({"src/new.c": ""}, "reference")])
def test_a_build_file_that_lists_a_new_test_goes_with_the_tests_unless_the_fix_may_need_it(new_source, side):
    repo = Repository("shop")
    parent = repo.commit("Start", {"CMakeLists.txt": "project(shop)\n", "src/cart.c": "1"})
    files = {
        "CMakeLists.txt": "project(shop)\nadd_test(tests/test_cart.c)\n",
        "src/cart.c": "2",
        "tests/test_cart.c": "",
    }
    fix = read_fix(repo.folder, parent, repo.commit("Mend the cart", files | new_source))
    assert f"{side}/CMakeLists.txt" in fix.files
