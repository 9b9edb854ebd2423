"""Finds the named columns in a file, and gives them as text."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from agentlab_pipeline.analysis.wording import listed
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import MistakeError, fold, pick, quoted
from agentlab_pipeline.core.text import WINDOWS, decode

log = logging.getLogger(__name__)

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
HEADER_WITHIN_ROWS = 100
SEPARATORS = ",;\t|"
# No name that was asked for can be this, since those are stripped.
LINE = " line"
_ZIP, _OLD_OFFICE, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_NAME_THE_ENCODING = "Name the file's encoding, as in `--encoding cp1251`, or save it as UTF-8."


@dataclass(frozen=True)
class Hints:
    """What the user says of a file, where it does not show."""

    decimal_mark: str | None = None
    encoding: str | None = None
    sheet: str | None = None


class _Columns(NamedTuple):
    required: Sequence[str]
    optional: Sequence[str]


@dataclass(frozen=True)
class Sheet:
    path: Path
    # LINE, and a stripped text column under each name that was asked for.
    rows: pl.DataFrame
    # None for Parquet and workbooks.
    separator: str | None = None

    def error(self, line: int, message: str) -> BadInputError:
        return BadInputError(f"{self.path}:{line}: {message}")


def read_sheet(path: Path, required: Sequence[str], optional: Sequence[str], hints: Hints) -> Sheet:
    try:
        if not path.is_file():
            raise MistakeError("this is a folder, not a file" if path.is_dir() else "no such file")
        if path.stat().st_size > MAX_BYTES:
            raise MistakeError(f"too large: the limit is {MAX_BYTES // 10**6} MB")
        sheet = _read(path, path.read_bytes(), _Columns(required, optional), hints)
    except (MistakeError, OSError, csv.Error, pl.exceptions.PolarsError) as error:
        raise BadInputError(f"{path}: {error}") from None
    tidy = pl.col(pl.String).fill_null("").str.strip_chars().str.normalize("NFC")
    return replace(sheet, rows=sheet.rows.with_columns(tidy))


def _read(path: Path, content: bytes, columns: _Columns, hints: Hints) -> Sheet:
    if content.startswith(_OLD_OFFICE):
        raise MistakeError("this is an .xls workbook, or one with a password. Save it as .xlsx or CSV, with none.")
    if content.startswith(_ZIP):
        if hints.decimal_mark == ",":
            raise MistakeError("a workbook holds its numbers as numbers, so leave out `--decimal`.")
        return Sheet(path, _workbook(content, columns, hints.sheet))
    if hints.sheet:
        raise MistakeError("this is no workbook, so leave out `--sheet`.")
    if content.startswith(_PARQUET):
        return Sheet(path, _parquet(content, columns))
    return _csv(path, content, columns, hints.encoding)


def _positions(header: Sequence[str], columns: _Columns) -> dict[str, int]:
    positions = {}
    for name in [*columns.required, *columns.optional]:
        found = [index for index, title in enumerate(header) if title.strip() == name]
        found = found or [index for index, title in enumerate(header) if fold(title) == fold(name)]
        if len(found) == 1:
            positions[name] = found[0]
        elif name in columns.required:
            if found:
                raise MistakeError(f"{len(found)} columns are named {quoted(name)}. Rename all but one.")
            positions[name] = header.index(pick(name, [title for title in header if title], "a column"))
    return positions


def _check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise MistakeError(f"too large: the limit is {MAX_ROWS:,} rows")


def _parquet(content: bytes, columns: _Columns) -> pl.DataFrame:
    table = pl.scan_parquet(io.BytesIO(content))
    _check_rows(table.select(pl.len()).collect().item())
    positions = _positions(table.collect_schema().names(), columns)
    texts = [pl.nth(index).cast(pl.String).alias(name) for name, index in positions.items()]
    return table.select(texts).with_row_index(LINE, offset=1).collect()


def _csv(path: Path, content: bytes, columns: _Columns, encoding: str | None) -> Sheet:
    decoded = decode(content, encoding)
    if decoded is None:
        cause = f"this is not {encoding} text." if encoding else "this is not text in UTF-8, UTF-16 or Windows-1252."
        raise MistakeError(f"{cause} {_NAME_THE_ENCODING}")
    text = decoded.text
    doubt = f"It is not UTF-8, so it was read as Windows-1252, which may garble its names. {_NAME_THE_ENCODING}"
    is_assumed = decoded.encoding == WINDOWS and not encoding
    separator, header_line, header = _find_header(text, columns.required)
    try:
        positions = _positions(header, columns)
    except MistakeError as mistake:
        raise MistakeError(f"{mistake} {doubt}") if is_assumed else mistake from None

    def records() -> Iterator[tuple[int, list[str]]]:
        for line, fields in _records(text, separator):
            if line > header_line and "".join(fields[len(header) :]).strip():
                raise BadInputError(
                    f"{path}:{line}: {len(fields)} fields under a header of {len(header)}."
                    f" A value that holds {quoted(separator)} needs quotes around it."
                )
            yield line, fields

    rows = _under_header(records(), header_line, header, positions)
    if is_assumed and any(rows[name].str.contains(r"[^\x00-\x7f]").any() for name in positions):
        log.warning("%s: %s", path, doubt)
    return Sheet(path, rows, separator)


def _workbook(content: bytes, columns: _Columns, name: str | None) -> pl.DataFrame:
    from agentlab_pipeline.analysis.table_file.workbook import Workbook

    workbook, wanted = Workbook(content), {fold(column) for column in columns.required}
    headers = {
        sheet: max(filled, key=lambda row: (len(wanted & {*map(fold, row[1])}), -row[0]))
        for sheet in ([pick(name, workbook.names, "a sheet")] if name else workbook.visible)
        if (filled := [row for row in islice(workbook.rows(sheet), HEADER_WITHIN_ROWS) if any(row[1])])
    }
    if not headers:
        raise MistakeError("the sheet is empty")
    found = {sheet: len(wanted & {*map(fold, header)}) for sheet, (_, header) in headers.items()}
    if len(whole := [sheet for sheet in found if found[sheet] == len(wanted)]) > 1:
        raise MistakeError(f"the sheets {listed(map(quoted, whole))} have these columns. Choose one with `--sheet`.")
    sheet = max(found, key=found.__getitem__)
    line, header = headers[sheet]
    return _under_header(workbook.rows(sheet), line, header, _positions(header, columns))


def _under_header(
    records: Iterable[tuple[int, list[str]]], header_line: int, header: Sequence[str], positions: dict[str, int]
) -> pl.DataFrame:
    """Without empty rows, and without the header where it is repeated."""
    titles = [fold(title) for title in header]
    rows = []
    for line, fields in records:
        if line <= header_line or not "".join(fields).strip():
            continue
        if fold(fields[0]) == titles[0] and [fold(field) for field in fields] == titles:
            continue
        rows.append((line, *(fields[index] if index < len(fields) else "" for index in positions.values())))
        _check_rows(len(rows))
    return pl.DataFrame(rows, {LINE: pl.Int64} | dict.fromkeys(positions, pl.String), orient="row")


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each with the line that it starts on."""
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    for fields in reader:
        # A quote that is never closed swallows the rest of the file without a word from the reader.
        if reader.line_num > start and fields[-1].endswith(text[-2:]) and text.count('"') % 2:
            raise MistakeError(f"a quote that opens in the row at line {start} is never closed")
        yield start, fields
        start = reader.line_num + 1


def _find_header(text: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The early row and the separator that give the most of the names. A title may stand above it."""
    wanted = {fold(name) for name in required}
    start = text[:1_000_000].splitlines()
    candidates = [
        (separator, line, next(csv.reader([row[:100_000]], delimiter=separator, skipinitialspace=True)))
        for separator in SEPARATORS
        for line, row in enumerate(islice(start, HEADER_WITHIN_ROWS), start=1)
        if row.strip()
    ]
    if not candidates:
        raise MistakeError("the file is empty")
    return max(candidates, key=lambda found: (len(wanted & {*map(fold, found[2])}), len(found[2]), -found[1]))
