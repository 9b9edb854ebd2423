import io
import json
import re
import unicodedata
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from agentlab_pipeline.analysis.document import details, summary
from agentlab_pipeline.analysis.table_file import sheet, workbook
from agentlab_pipeline.analysis.table_file.read import Columns, read_table, report_on
from agentlab_pipeline.cli.output import console
from agentlab_pipeline.cli.report import print_report
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.text import decode
from tests.support.command import agentlab

CLEAN = """\
model,effort,score,cost
señor,high,0.25,1.5
señor,max,0.5,2.5
señor,max,0.75,3.5
large,high,0.75,1200.5
large,max,1,4
"""
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
CELLS = {
    ("señor", "high"): (0.25, 1.5),
    ("señor", "max"): (0.625, 3),
    ("large", "high"): (0.75, 1200.5),
    ("large", "max"): (1, 4),
}


def read(content, axes=("model", "effort"), metric="score", cost="cost", **hints):
    Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return report_on(read_table(Path("t.csv"), Columns(axes, metric, cost), sheet.Hints(**hints)), "t.csv")


def cells(report):
    return {tuple(cell["axes"].values()): (cell["score"], cell["cost"]) for cell in details(report)["cells"]}


SPELLINGS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows-1252": CLEAN.replace("2.5", "€2.5").encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": GERMAN.replace("1200,5", "1.200,50 €"),
    "sep line": "sep=;\n" + GERMAN,
    "title": "Results, May\n,,,\n\n" + CLEAN,
    "header in capitals": CLEAN.replace("model,effort,score", "Model , EFFORT,Score"),
    "units row": CLEAN.replace("cost\n", "cost\n,,points,$\n"),
    "empty rows": CLEAN.replace("large,high", ",,,\n  \nlarge,high") + ",,,\n",
    "totals": CLEAN + "Total,,3.25,1212\n",
    "repeated header": CLEAN.replace("large,high", "model,effort,score,cost\nlarge,high"),
    "money and percent": CLEAN.replace("0.75,1200.5", '75%,"$1,200.50"'),
    "labels in two spellings": CLEAN.replace("señor,max,0.75", " SEÑOR ,Max.,0.75"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "full-width digits": CLEAN.replace("0.25", "０．２５"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_cells(name):
    assert cells(read(SPELLINGS[name])) == CELLS


def excel(**sheets):
    """Written by another library than the one that reads it."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"strings_to_numbers": True}) as book:
        for name, text in sheets.items():
            page = book.add_worksheet(name)
            for number, row in enumerate(text.splitlines()):
                page.write_row(number, 1, row.split(","))
            page.write("XFD1048576" if name == "far" else "K40", "a remark")
            if name == "hidden":
                page.hide()
    return content.getvalue()


@pytest.mark.parametrize("name", ["clean", "title", "units row", "empty rows", "totals", "repeated header"])
def test_a_workbook_gives_the_same_cells(name):
    assert cells(read(excel(notes="About,this\nmodel,x", data=SPELLINGS[name], hidden=CLEAN))) == CELLS


def test_a_cell_in_a_workbooks_far_corner_changes_nothing():
    assert cells(read(excel(far=CLEAN))) == CELLS


def test_an_option_settles_the_sheet():
    content = excel(May=CLEAN.replace("large", "old"), June=CLEAN)
    with pytest.raises(BadInputError, match="'May' and 'June' have these columns"):
        read(content)
    with pytest.raises(BadInputError, match="Choose from: May, June"):
        read(content, sheet="July")
    assert cells(read(content, sheet="june")) == CELLS


def test_a_workbook_that_unpacks_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(BadInputError, match="too large"):
        read(excel(data=CLEAN))


@pytest.mark.parametrize(("encoding", "label"), [("cp1251", "высокий"), ("cp1250", "Łatwy")])
def test_another_code_page_is_never_garbled_in_silence(encoding, label):
    Path("t.csv").write_bytes(CLEAN.replace("señor", label).encode(encoding))
    arguments = ("analyze", "t.csv", "--axes", "model,effort", "--metric", "score")
    assert "--encoding" in agentlab(*arguments).stderr
    settled = agentlab(*arguments, "--encoding", encoding)
    assert label in settled.stdout and not settled.stderr


def test_a_header_in_another_code_page_names_the_cause():
    content = CLEAN.replace("señor", "a").replace("model", "модель").encode("cp1251")
    with pytest.raises(BadInputError, match="--encoding cp1251"):
        read(content, ["модель"])
    with pytest.raises(BadInputError, match="this is not utf-8 text"):
        read(content, ["модель"], encoding="utf-8")
    assert read(content, ["модель"], encoding="Windows-1251").n_trials == 5


@given(st.text("a,\n é€Ã©→高🙂да", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
def test_unicode_is_never_taken_for_a_code_page(text, encoding, is_named):
    assert decode(text.encode(encoding), encoding if is_named else None).text == text


def test_parquet_gives_the_same_cells():
    table = pl.read_csv(CLEAN.encode()).with_columns(pl.col("model").cast(pl.Categorical), extra=pl.lit([1]))
    table.write_parquet("t.parquet")
    assert cells(read(Path("t.parquet").read_bytes())) == CELLS


@pytest.mark.parametrize("blank", ["", "NA", "n/a", "#DIV/0!", "NaN", "-"])
def test_rows_with_no_metric_or_cost_are_counted_and_left_out(blank):
    report = read(CLEAN + f"large,max,{blank},9\nlarge,max,0,{blank}\nother,max,0.1,{blank}\n")
    assert cells(report) == CELLS
    assert (report.rows_without, report.n_trials) == ({"metric": 1, "cost": 2}, 5)
    assert report.grand_mean == approx(0.65625)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "the file is empty"),
        ("model,effort,score,cost\n", "no row has a value for score"),
        ("model,effort,score,cost\na,b,1,\n", "no row has both score and cost"),
        (CLEAN.replace("score", "scor"), "Did you mean 'scor'"),
        (CLEAN.replace("cost", "cost,score"), "2 columns are named 'score'"),
        (CLEAN.replace("0.25", "about 0.25"), "t.csv:2: score is 'about 0.25'"),
        (CLEAN.replace("0.25", "1e999"), "t.csv:2: score is '1e999', which is not below"),
        (CLEAN.replace("0.25", "0,25"), "t.csv:2: 5 fields under a header of 4"),
        (CLEAN.replace("0.5,", '"0,5",'), "t.csv:3: score is '0,5'"),
        (CLEAN.replace("large,max", ",max"), "t.csv:6: model is empty"),
        (CLEAN.replace("large,high", '"large,high'), "line 5 is never closed"),
        ("model;effort;score;cost\na;b;1;1,250\n", "t.csv:2: cost is '1,250', which may be 1250 or 1.25"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (b"\xd0\xcf\x11\xe0", "an .xls workbook"),
        pytest.param(excel(data=CLEAN)[:-200], "a damaged one", id="a cut workbook"),
        pytest.param(excel(data=CLEAN.replace("0.25", "x")), "t.csv:2: score is 'x'", id="a word in a workbook"),
        (b"PAR1 and no more", "t.csv: "),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(content, words):
    with pytest.raises(BadInputError) as caught:
        read(content)
    assert words in str(caught.value)


def test_an_option_settles_the_decimal_mark():
    content = "model;effort;score;cost\na;b;1;1,250\n"
    assert [cells(read(content, decimal_mark=mark))["a", "b"][1] for mark in ".,"] == [1250, 1.25]


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(sheet, "MAX_ROWS", 4)
    with pytest.raises(BadInputError, match="the limit is 4 rows"):
        read(CLEAN)


@pytest.mark.parametrize(
    "names",
    ["value axis cost score", "cell_id n_trials mean works", "a.* [b] y(%) c$", "a b model task", "works epoch y c"],
)
def test_any_name_can_be_a_columns(names):
    first, second, metric, cost = names.split()
    report = read(CLEAN.replace("model,effort,score,cost", ",".join(names.split())), [first, second], metric, cost)
    assert cells(report) == CELLS
    assert summary(report)["frontier"][-1]["axes"] == {first: "large", second: "max"}


def test_a_name_that_is_a_pattern_is_refused():
    with pytest.raises(BadInputError, match="cannot be named"):
        read(CLEAN.replace("model", "^m.*$"), ["^m.*$"])


def test_one_column_can_be_both_metric_and_cost():
    assert len(summary(read(CLEAN, cost="score"))["frontier"]) == 4


def test_labels_are_text():
    report = read("v,score\n3.1,1\n3.10,2\n1,3\n1.0,3\nnone,4\nNA,5\n", ["v"], cost=None)
    assert report.effects["value"].to_list() == ["NA", "none", "1.0", "3.10", "3.1"]


def test_unlike_rows_are_not_averaged_silently():
    report = read("task,model,score\na,m,1\nb,m,0\n", ["model"], cost=None)
    assert report.notes == (
        "Rows that differ in task are averaged together. Give --task-column task to pair them by task.",
    )


NUMBERS = st.sampled_from(["", "0", "1", "1", "0.5", "-3", "1e-9", "1e90"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=30)
@given(st.lists(st.tuples(*map(st.sampled_from, ["abc", "xy", "mn"]), NUMBERS, NUMBERS), max_size=16))
def test_any_small_table_gives_a_sound_report(rows):
    rows = [("a", "x", "m", "1", "1"), *rows]
    report = read("\n".join(map(",".join, [("effort", "q", "r", "score", "cost"), *rows])), ["effort", "q", "r"])
    found = summary(report, budget=1, target=0.5)
    json.dumps(found | details(report), allow_nan=False)
    print_report(found, "t")
    assert found["n_trials"] + sum(found["rows_without"].values()) == len(rows)
    for value in (value for axis in found["axes"] for value in axis["values"]):
        assert (value["ci_low"] is None) == (value["caveat"] is not None)
        assert value["ci_low"] is None or value["ci_low"] <= value["adjusted"] <= value["ci_high"]


def test_the_command_gives_the_public_names_and_keeps_labels_inert():
    Path("t.csv").write_text(CLEAN.replace("large", "[red]\x1b[2J"))
    arguments = ("analyze", "t.csv", "--axes", "model,effort", "--metric", "score", "--cost", "cost", "--budget", 3)
    found = json.loads(agentlab(*arguments, "--json").stdout)
    assert (found["grand_mean"], found["axes"][0]["axis"], found["axes"][0]["spread"]) == (0.65625, "model", 0.4375)
    assert {"value", "effect", "adjusted", "ci_low", "ci_high", "n_cells", "low_n"} <= set(
        found["axes"][0]["values"][0]
    )
    assert [(p["score"], p["cost"], p["tie_beaten"]) for p in found["frontier"]] == [
        (0.25, 1.5, False),
        (0.625, 3, False),
        (1, 4, False),
    ]
    assert found["best_within_budget"]["axes"] == found["frontier"][1]["axes"] == {"model": "señor", "effort": "max"}
    shown = agentlab(*arguments).stdout
    assert "[red] [2J" in shown
    assert "The best cell that costs at most 3.000 a trial is model=señor, effort=max." in shown


def test_an_interval_stays_on_one_line_of_a_narrow_terminal(capsys, monkeypatch):
    monkeypatch.setattr(console, "_width", 80)
    rows = [
        f"synthetic-{size},{n % 2},{base + n / 50},1" for size, base in [("small", 0), ("large", 0.5)] for n in range(4)
    ]
    print_report(summary(read("\n".join(["model,human_language,score,cost", *rows]), ["model", "human_language"])), "t")
    assert len(re.findall(r"[+-]0\.\d+ to [+-]0\.\d+", capsys.readouterr().out.partition("The frontier")[0])) == 4


def test_bytes_in_no_named_encoding_are_not_guessed_at():
    assert decode(b"\x81\xff") is None
