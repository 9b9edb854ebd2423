"""The sheets of an Excel workbook, as rows of text."""

import io
import warnings
from collections.abc import Iterator
from datetime import datetime
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.worksheet._read_only import ReadOnlyWorksheet

from agentlab_pipeline.core.form import MistakeError

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_COLUMNS = 1000


class Workbook:
    """It is read as a stream, so one far-off cell costs nothing. A formula counts by the value that was saved."""

    def __init__(self, content: bytes) -> None:
        try:
            unpacked = sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist())
            if unpacked > MAX_UNPACKED_BYTES:
                raise MistakeError(f"too large: the limit is {MAX_UNPACKED_BYTES // 10**6:,} MB unpacked")
            # Its warnings are about styles and extensions, which hold no data.
            with warnings.catch_warnings(action="ignore"):
                sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
        except MistakeError:
            raise
        except Exception as error:
            raise _unreadable(error) from None
        self._sheets = {sheet.title: sheet for sheet in sheets if isinstance(sheet, ReadOnlyWorksheet)}
        self.visible = [name for name, sheet in self._sheets.items() if sheet.sheet_state == "visible"]
        self.names = list(self._sheets)

    def rows(self, name: str) -> Iterator[tuple[int, list[str]]]:
        """Each with its number in the sheet."""
        sheet = self._sheets[name]
        # Some programs state a wrong size, which would cut rows off.
        sheet.reset_dimensions()
        try:
            for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                yield number, [_text(value) for value in values[:MAX_COLUMNS]]
        except Exception as error:
            raise _unreadable(error) from None


def _unreadable(error: Exception) -> MistakeError:
    """openpyxl has no error of its own: a damaged file raises whatever its parsers do."""
    return MistakeError(f"this is no .xlsx workbook, or a damaged one ({error}). Save the sheet as CSV.")


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
