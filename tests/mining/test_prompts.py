import pytest

from agentlab_pipeline.mining.history import History
from agentlab_pipeline.mining.prompt.demands import Interface
from agentlab_pipeline.mining.prompt.messages import cleaned, words_of
from agentlab_pipeline.mining.prompt.prompt import fair_demands, write_prompt
from agentlab_pipeline.mining.reasons import Reason, RejectedError
from agentlab_pipeline.mining.selection import changed_code
from agentlab_pipeline.tasks.fix import read_fix
from tests.support.histories import Repository

PRICE = "def price(amount):\n    return amount\n"
TEST = "import pytest\nfrom shop.prices import price\n\ndef test_price():\n    assert price(1) == 1\n"
PYTHON = {"shop/prices.py": PRICE, "tests/test_prices.py": TEST, "CHANGES.rst": "Changes\n=======\n"}
ROUNDED = {
    "shop/prices.py": "import decimal\n\ndef price(amount):\n"
    "    return _to_cents(decimal.Decimal(amount).quantize(2))\n\n"
    "def _to_cents(amount):\n    return amount\n",
    "tests/test_prices.py": TEST + "\ndef test_rounding():\n    assert price(1.234) == 1.23\n",
}


def prompt_of(message, after, before=PYTHON):
    repo = Repository("shop")
    repo.commit("Start", before)
    change = next(iter(History(repo.folder, repo.commit(message, after))))
    fix = read_fix(repo.folder, change.parent, change.hash)
    interface, words = Interface(fix, changed_code(fix)), words_of(change, fix)
    return write_prompt(words, interface, fair_demands(interface, words))


def python(code, test):
    return {"shop/prices.py": code, "tests/test_prices.py": f"{TEST}\ndef test_new(monkeypatch):\n    {test}\n"}


def test_the_fault_is_kept_and_whatever_tells_the_fix_goes():
    prompt = prompt_of(
        "fix(price): round to whole cents (#12)\n\n"
        "A price of 1.234 was shown with three decimals. It should have two, as on the till.\n"
        "The bug is in shop/prices.py. It now goes through `_to_cents`. We call `quantize` on it.\n"
        "Use a decimal for this. Totals agree again by rounding each line first. See test_rounding.\n\n"
        "```diff\n-    return amount\n+    return 2\n```\n\n"
        "    return _to_cents(decimal.Decimal(amount).quantize(2))\n\n"
        "Fixes https://forge.example/shop/issues/11\nFollows up on 3fa85f64c1.\n"
        "Signed-off-by: Some One <one@example.com>",
        ROUNDED,
    )
    assert prompt.text.split("\n\n")[1:] == [
        "In `price`: round to whole cents.",
        "A price of 1.234 was shown with three decimals. It should have two, as on the till. Totals agree again.",
    ]
    assert not prompt.is_thin


def test_a_changelog_is_preferred_to_the_body():
    entry = "-   :func:`~shop.price` gives whole cents, where it used to keep every\n"
    entry += "    decimal that it was given. :issue:`11`\n"
    changes = {"CHANGES.rst": f"Changes\n=======\n\nVersion 1.1\n-----------\n\nUnreleased\n\n{entry}"}
    prompt = prompt_of("Round prices well\n\nThe loop ran once too often.", ROUNDED | changes)
    assert prompt.text.endswith(
        "well.\n\n`shop.price` gives whole cents, where it used to keep every decimal that it was given."
    )
    assert not prompt.is_thin


def test_what_the_readme_gains_is_added_to_a_bare_title():
    old = "# Shop\n\n```py\nprice(1)\n```\n"
    new = "# Shop\n\n```py\nprice(1.234)  # 1.23\n```\n\nPrices have two decimals.\n\n```py\nprice(1)\n```\n"
    text = prompt_of("Round prices to cents", ROUNDED | {"README.md": new}, PYTHON | {"README.md": old}).text
    assert text.endswith("cents.\n\n```py\nprice(1.234)  # 1.23\n```\n\nPrices have two decimals.")


def test_a_bare_title_is_thin():
    assert prompt_of("Round prices to cents", ROUNDED).is_thin


@pytest.mark.parametrize(
    "message", ["wip", "Use `decimal.Decimal` in price", "refactor: tidy up the prices", "Fix #12", "Some perf wins"]
)
def test_words_that_ask_for_nothing_are_rejected(message):
    with pytest.raises(RejectedError) as rejected:
        prompt_of(message, ROUNDED)
    assert rejected.value.reason == Reason.NO_DESCRIPTION


@pytest.mark.parametrize(
    ("code", "test", "given", "withheld"),
    [
        (
            "def price(amount):\n    if amount < 0:\n"
            '        raise ValueError(f"a price cannot be {amount!r}: too low")\n'
            '    if amount > 99:\n        raise KeyError("nobody pays that much")\n    return amount\n',
            'with pytest.raises(ValueError, match=r"cannot be -1"):\n        price(-1)',
            ["`ValueError`", "`a price cannot be {amount!r}: too low`"],
            ["nobody", "KeyError", "amount < 0"],
        ),
        (
            'def price(amount, *, currency: str = "EUR"):\n    return amount * lookup(currency)\n',
            'assert price(1, currency="USD") == 2',
            ['`def price(amount, *, currency: str = "EUR")`'],
            ["lookup"],
        ),
        (
            PRICE + '\ndef net(gross, rate=0.2):\n    """The price without its tax."""\n    return gross / (1 + rate)\n'
            "\ndef unused():\n    pass\n",
            "from shop.prices import net\n    assert net(12) == 10",
            ["`def net(gross, rate=0.2)`, from `shop.prices`", "The price without its tax."],
            ["unused", "1 + rate"],
        ),
        (
            'import os\n\ndef price(amount):\n    return amount * int(os.environ.get("SHOP_FACTOR", 1))\n',
            'monkeypatch.setenv("SHOP_FACTOR", "2")\n    assert price(1) == 2',
            ["`SHOP_FACTOR`"],
            ["environ"],
        ),
    ],
)
def test_what_python_tests_demand_is_given_and_no_more(code, test, given, withheld):
    text = prompt_of("Make prices more useful", python(code, test)).text
    assert [one for one in given if one not in text] == []
    assert [one for one in withheld if one in text] == []


def test_a_name_that_a_library_has_too_comes_from_the_project():
    test = "from enum import Enum\n    from shop import prices\n    assert prices.Enum is not Enum"
    assert "`class Enum`, from `prices`" in prompt_of("Price each kind", python(PRICE + "class Enum: ...\n", test)).text


def test_a_pull_requests_section_on_the_change_goes():
    body = "Prices had three decimals.\n\n**Summary of Changes**\n\n1. Cut them off early.\n\n> Please add tests!"
    text = prompt_of(f"Fix shop#7: Round prices well\n\n{body}", ROUNDED).text
    assert text.split("\n\n")[1:] == ["Round prices well.", "Prices had three decimals."]


@pytest.mark.parametrize(
    ("sentence", "left"),
    [
        ("It rounds down, so format the absolute value and add the sign.", "It rounds down."),
        ("It rounds down, so we negate it first.", "It rounds down."),
        ("It rounds down, so a refund shows the wrong sum.", None),
        ("It rounds down, so passing a refund shows too much.", None),
        ("It rounds down, so refunds are too large.", None),
    ],
)
def test_a_remedy_after_its_cause_goes_and_a_consequence_stays(sentence, left):
    assert prompt_of(f"Show refunds well\n\n{sentence}", ROUNDED).text.endswith(left or sentence)


def test_a_message_that_only_shares_a_word_with_a_key_is_not_given():
    code = 'def price(amount):\n    "Doc."\n    log("print the shares as JSON")\n    return {"shares": amount}\n'
    text = prompt_of("Give the shares too", python(code, 'assert price(1) == {"shares": 1}')).text
    assert "`shares`" in text and "print" not in text


def test_a_new_module_is_named():
    after = {"shop/tax.py": "RATE = 0.2 * 1\n", **python(PRICE, "from shop.tax import RATE\n    assert RATE < 1")}
    text = prompt_of("Publish the rate of tax", after).text
    assert "the new module `shop/tax.py`" in text and "`RATE`, from `shop.tax`" in text and "0.2" not in text


@pytest.mark.parametrize(
    "test", ["from shop.prices import _to_cents", 'monkeypatch.setattr("shop.prices._to_cents", int)']
)
def test_tests_of_a_private_helper_are_rejected(test):
    with pytest.raises(RejectedError) as rejected:
        prompt_of("Round prices to cents", python(ROUNDED["shop/prices.py"], test))
    assert (rejected.value.reason, rejected.value.detail) == (Reason.PRIVATE_NAMES, "The tests use '_to_cents'.")


def test_a_long_text_is_not_handed_over():
    page = "".join(f"line number {number} of the receipt\n" for number in range(30))
    code = f'def price(amount):\n    return """{page}"""\n'
    text = prompt_of("Print a receipt too", python(code, 'assert "number 7 of the" in price(1)')).text
    assert "`number 7 of the`" in text and "number 8" not in text


def test_what_typescript_tests_demand_is_given():
    test = 'import { test, expect } from "vitest";\nimport { cut } from "../src/cut";\n'
    before = {
        "src/cut.ts": "export function cut(text: string, options: any) {\n  return { text };\n}\n",
        "test/cut.test.ts": test,
    }
    code = (
        "const SPACES = /\\s+/;\n"
        "export function cut(text: string, options: any) {\n"
        "  if (!text) throw new RangeError(`no text in ${typeof text}`);\n"
        "  return { text: text.slice(0, options.maxLength), wasCut: true };\n}\n"
        "/** Counts the words. */\nexport const count = (text: string): number => text.split(SPACES).length;\n"
    )
    test = test.replace("{ cut }", "{ cut, count }") + (
        'test("cuts the text", () => {\n  expect(cut("abc", { maxLength: 1 }).wasCut).toBe(true);\n'
        '  expect(() => cut("", {})).toThrow(/no text in/);\n  expect(count("a b")).toBe(2);\n});\n'
    )
    text = prompt_of("feat: cut long texts", {"src/cut.ts": code, "test/cut.test.ts": test}, before).text
    given = [
        "`maxLength`",
        "`wasCut`",
        "`no text in {...}`",
        "`count = (text: string): number`, from `src/cut`",
        "Counts the",
    ]
    assert [one for one in given if one not in text] == []
    assert "SPACES" not in text and "slice" not in text


def test_what_go_tests_demand_is_given():
    test = 'package cart\n\nimport "testing"\n\nfunc TestCart(t *testing.T) {\n\t_ = Cart{}\n}\n'
    before = {"cart.go": "package cart\n\ntype Cart struct {\n\titems int\n}\n", "cart_test.go": test}
    code = (
        'package cart\n\nimport "fmt"\n\ntype Cart struct {\n\titems int\n\tLimit int\n}\n\n// Add puts items in.\n'
        "func (c *Cart) Add(n int) error {\n\treturn c.check(n)\n}\n\nfunc (c *Cart) check(n int) error {\n"
        '\treturn fmt.Errorf("cart is full: %d items", n)\n}\n'
    )
    test += "\nfunc TestAdd(t *testing.T) {\n\tc := Cart{Limit: 1}\n"
    test += '\tif c.Add(2).Error() != "cart is full: 2 items" {\n\t\tt.Fail()\n\t}\n}\n'
    text = prompt_of("Limit what a cart holds", {"cart.go": code, "cart_test.go": test}, before).text
    given = [
        "`Limit int`, in `Cart`",
        "`func (c *Cart) Add(n int) error`",
        "Add puts items in.",
        "`cart is full: %d items`",
    ]
    assert [one for one in given if one not in text] == []
    assert "check" not in text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Parse dates (#12)", "Parse dates"),
        ("Parse dates, closes #12 and #13.", "Parse dates."),
        ("fix #423 : Parse dates", "Parse dates"),
        ("It broke when #7 came in.", "It broke when another change came in."),
        ("As [the standard](https://example.com/a) says", "As the standard says"),
        ("Joins `http://a.example/b` wrongly", "Joins `http://a.example/b` wrongly"),
        ("Copy `https://forge.example/a/b/pull/3` here", "Copy another change here"),
        ("Parse dates. Thanks @someone!", "Parse dates."),
    ],
)
def test_links_and_references_go_and_examples_stay(text, left):
    assert cleaned(text) == left


@pytest.mark.parametrize(
    ("path", "old", "new", "test_path", "test", "given", "withheld"),
    [
        (
            "lib/shop/cart.rb",
            "class Cart\n  def total\n    0\n  end\nend\n",
            "class Cart\n  attr_reader :coupon\n  def total\n    0\n  end\n\n  # Whether it has no lines.\n"
            '  def empty?(strict: false)\n    raise "the cart #{@id.to_s} is locked" if locked\n'
            "    lines.each_slice(2).none?\n  end\n\n  private\n\n  def locked\n  end\nend\n",
            "spec/cart_spec.rb",
            'describe Cart do\n  it "is locked at times" do\n    locked = cart.empty?(strict: true)\n'
            "    cart.coupon.each_slice(2)\n    expect { locked }.to raise_error(/is locked/)\n  end\nend\n",
            ["`def empty?(strict: false)`, in `Cart`", "> Whether it has", "`coupon`", "`the cart {...} is locked`"],
            ["each_slice", "def locked", "@id"],
        ),
        (
            "src/lib.rs",
            "pub struct Cart;\n",
            "pub struct Cart;\nimpl Cart {\n    pub fn weight(\n        &self,\n    ) -> u32 { grams(self) * 7 }\n}\n"
            "fn grams(cart: &Cart) -> u32 { 1 }\npub const MOST_LINES: u32 = 99;\n"
            '#[cfg(test)]\nmod tests {\n    pub fn full() { "too heavy to lift"; }\n}\n',
            "tests/cart.rs",
            "use shop::MOST_LINES;\n#[test]\nfn full() { let grams = Cart.weight();"
            ' assert!(grams > 0, "too heavy"); }\n',
            ["`pub fn weight(&self) -> u32`, in `Cart`", "`pub const MOST_LINES`, from `shop`"],
            ["grams", "99", "heavy", "full"],
        ),
        (
            "src/main/java/shop/Cart.java",
            "public class Cart {\n  public void add(Line line) {}\n}\n",
            "public class Cart {\n  public void add(Line line, int count) { check(count); }\n"
            "  public void add(Line line) {}\n  private void check(int count) {}\n}\n",
            "src/test/java/shop/CartTest.java",
            "class CartTest {\n  @Test void adds() { cart.add(line, 2); check(cart); }\n}\n",
            ["public void add(Line line, int count)", "in `Cart`"],
            ["check"],
        ),
        (
            "src/cart.c",
            "int total(void) { return 0; }\n",
            "static int twice(int n) { return 2 * n; }\nint total(void) { return 0; }\n"
            "size_t cart_size(const struct cart *cart)\n{\n  return twice(cart->n);\n}\n",
            "tests/cart.c",
            "int main(void) { int twice = cart_size(0); return twice; }\n",
            ["`size_t cart_size(const struct cart *cart)`"],
            ["twice"],
        ),
        (
            "lib/Shop/Cart.pm",
            "package Shop::Cart;\n1;\n",
            'package Shop::Cart;\nsub merge {\n  my $other = shift;\n  die "Cannot merge $other twice";\n}\n1;\n',
            "t/cart.t",
            "use Test::More;\nmy $other = 1;\neval { $cart->merge($other) };\nlike $@, qr/Cannot merge/;\n",
            ["`sub merge`, in `Shop::Cart`", "`Cannot merge $other twice`"],
            ["`other`", "shift"],
        ),
        (
            "src/main/java/shop/Cart.java",
            "public class Cart {\n  /** Gives the sum. */\n  public long total() { return 0; }\n}\n",
            "public class Cart {\n  /** Gives the sum. */\n  public long total() { return 0; }\n"
            "  public enum Kind {\n    SHARE(1, SCALE), OFF(2, 1), UNUSED(3, 1);\n    Kind(int a, int b) {}\n  }\n"
            "  /** A coupon never takes it below zero. */\n  public long total(Kind kind) {\n"
            "    if (kind == null) throw new java.lang.IllegalArgumentException();\n"
            "    throw new IllegalStateException();\n  }\n}\n",
            "src/test/java/shop/CartTest.java",
            "class CartTest {\n  @Test void adds() { cart.total(Cart.Kind.SHARE); cart.total(Cart.Kind.OFF);\n"
            "    assertThrows(IllegalArgumentException.class, () -> cart.total(null)); }\n}\n",
            [
                "`public enum Kind`, in `Cart`",
                "`SHARE`, in `Kind`",
                "`OFF`, in `Kind`",
                "> A coupon never takes it below zero.",
                "`IllegalArgumentException`",
            ],
            ["UNUSED", "SCALE", "Gives the sum", "IllegalStateException"],
        ),
        (
            "lib/shop.rb",
            "module Shop\n  raise KeyError if x\nend\n",
            "module Shop\n  raise KeyError if x\n  class Till\n    def open\n      raise KeyError.new(id) if shut\n"
            "      raise ArgumentError, id\n    end\n  end\nend\n",
            "spec/till_spec.rb",
            "it { expect { Shop::Till.new.open }.to raise_error(KeyError).or raise_error(ArgumentError) }\n",
            ["`class Till`, in `Shop`", "`KeyError`", "`ArgumentError`"],
            ["`new`"],
        ),
        (
            "src/lib.rs",
            "pub enum Fault {\n    Empty,\n}\n",
            "pub enum Fault {\n    Empty,\n    #[doc(hidden)]\n    Big(u32, Unit),\n}\n",
            "tests/cart.rs",
            "#[test]\nfn full() { assert!(matches!(add(Unit), Fault::Big(..) | Fault::Empty)); }\n",
            ["`Big`, in `Fault`"],
            ["Empty", "`Unit`, in"],
        ),
    ],
    ids=["ruby", "rust", "java", "c", "perl", "nested java", "nested ruby", "rust variant"],
)
def test_what_tests_demand_is_given_without_a_parser(path, old, new, test_path, test, given, withheld):
    text = prompt_of("Let a cart do more things", {path: new, test_path: test}, {path: old}).text
    assert [one for one in given if one not in text] + [one for one in withheld if one in text] == [], text
