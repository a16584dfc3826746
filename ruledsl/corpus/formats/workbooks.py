"""The cells of a spreadsheet workbook, as the text that they show."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any

from ruledsl import limits
from ruledsl.corpus.formats.cell_formats import shown_moment, shown_number
from ruledsl.corpus.streams import check_expansion
from ruledsl.errors import LimitError, RuledslError

Row = tuple[int, list[str]]  # the line on which a row starts, and its cells

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,9})(\d{1,12})"[^<>]*(?<!/)>')


class Number(str):
    """A number as its cell shows it, which may be rounded."""

    stored: str


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_sheets(data: bytes, file: object) -> dict[str, list[Row]]:
    """Each sheet's rows that are not empty, by the sheet's name."""
    import openpyxl

    try:
        _check_size(data, file)
        # Its warnings are of what would be lost on saving.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheets = {sheet.title: list(_rows(sheet, file)) for sheet in book.worksheets}
    except RuledslError:
        raise
    except Exception:  # A damaged archive or XML part can fail in any way.
        sheets = {}
    if not sheets:
        raise RuledslError("this is not a readable workbook", file, hint="save it as .xlsx or CSV")
    return {name: rows for name, rows in sheets.items() if rows}


def _rows(sheet: Any, file: object) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record the wrong ones.
    seen = 0
    for line, row in enumerate(sheet.iter_rows(), 1):
        seen += max(len(row), 1)
        if seen > limits.SHEET_CELLS:
            raise _too_large(file, "delete the empty rows and columns that have formatting")
        cells = ["" if cell.value is None else _shown(cell) for cell in row]
        if any(cells):
            yield line, cells


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value, code = cell.value, cell.number_format
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, date | time | timedelta):
        return shown_moment(value, code)
    stored = f"{value:.15g}" if isinstance(value, float) else str(value)  # Spreadsheets keep 15 digits.
    number = Number(shown_number(stored, code))
    number.stored = stored
    return number


def _too_large(file: object, hint: str) -> LimitError:
    return LimitError(f"a sheet spans more than {limits.SHEET_CELLS:,} cells", file, hint=hint)


def _check_size(data: bytes, file: object) -> None:
    """Rows are padded up to their last cell, so stray cells far to the right could use up the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_expansion(len(data), sum(part.file_size for part in archive.infolist()), str(file))
        for name in archive.namelist():
            if cells := _FILLED_CELL.findall(archive.read(name)):
                column = max((len(letters), letters) for letters, _ in cells)[1]
                row = max(int(number) for _, number in cells)
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(column)))
                if width * row > limits.SHEET_CELLS:
                    hint = f"it reaches column {column.decode()} and row {row}; delete the stray cells"
                    raise _too_large(file, hint)
