"""The cells of a spreadsheet workbook, as text."""

from __future__ import annotations

import io
import re
import zipfile
import zlib

import fastexcel
import polars as pl

from ruledsl import limits
from ruledsl.corpus.streams import check_expansion
from ruledsl.errors import LimitError, RuledslError

Row = tuple[int, list[str]]  # the line on which a row starts, and its cells

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,9})(\d{1,12})"[^<>]*(?<!/)>')
# What zipfile raises for an archive that is damaged or encrypted.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def read_sheets(data: bytes, file: object) -> dict[str, list[Row]]:
    """Each sheet's rows that are not empty, by the sheet's name."""
    try:
        _check_size(data, file)
        book = fastexcel.read_excel(data)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except (fastexcel.FastExcelError, *_ZIP_ERRORS):
        raise RuledslError("this is not a readable workbook", file, hint="save it as .xlsx or CSV") from None
    return {name: _rows(sheet) for name, sheet in sheets.items() if sheet.width}


def _rows(sheet: pl.DataFrame) -> list[Row]:
    cells = pl.col(sheet.columns)
    filled = sheet.with_row_index("line", 1).filter(pl.any_horizontal(cells.is_not_null()))
    return filled.select("line", pl.concat_list(cells.cast(pl.String).fill_null(""))).rows()


def _check_size(data: bytes, file: object) -> None:
    """A sheet is loaded as one rectangle, so a stray cell in a far corner could use up the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_expansion(len(data), sum(part.file_size for part in archive.infolist()), str(file))
        for name in archive.namelist():
            if cells := _FILLED_CELL.findall(archive.read(name)):
                column = max((len(letters), letters) for letters, _ in cells)[1]
                row = max(int(number) for _, number in cells)
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(column)))
                if width * row > limits.SHEET_CELLS:
                    message = f"a sheet spans more than {limits.SHEET_CELLS:,} cells"
                    hint = f"it reaches column {column.decode()} and row {row}; delete the stray cells"
                    raise LimitError(message, file, hint=hint)
