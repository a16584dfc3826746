"""The rows of CSV and TSV, read as a stream."""

from __future__ import annotations

import csv
from collections import deque
from collections.abc import Iterator
from itertools import chain

from ruledsl import limits
from ruledsl.corpus.batching import sized
from ruledsl.corpus.formats.workbooks import Row
from ruledsl.corpus.skipping import OnFault, refuse
from ruledsl.errors import RuledslError

_SAMPLE_CHARACTERS = 4_000_000  # from a TSV file's first quote mark, to tell whether its cells are quoted


def cells_of(line: str, mark: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    return next(csv.reader([line], delimiter=mark, skipinitialspace=True))


def delimited_rows(
    lines: Iterator[str], line: int, mark: str, width: int, file: object, fault: OnFault
) -> Iterator[Row]:
    """The rows under a header of `width` cells. `line` is the number of the first of `lines`."""
    if mark == "\t":
        return _tabbed(lines, line, width, file, fault)
    return _quoted(lines, line, mark, file, fault)


def _tabbed(lines: Iterator[str], line: int, width: int, file: object, fault: OnFault) -> Iterator[Row]:
    """A spreadsheet quotes the cells of a TSV file, while most programs leave quote marks as text."""
    decided = False
    while (text := next(lines, None)) is not None:
        if not decided and '"' in text:
            decided, seen = True, list[str]()
            is_quoted = _is_quoted(_recorded(chain([text], lines), seen), seen, width)
            lines = chain(seen[1:], lines)
            if is_quoted:
                yield from _quoted(chain([text], lines), line, "\t", file, fault)
                return
        yield line, text.rstrip("\r\n").split("\t")
        line += 1


def _recorded(lines: Iterator[str], seen: list[str]) -> Iterator[str]:
    for text in lines:
        seen.append(text)
        yield text


def _is_quoted(lines: Iterator[str], seen: list[str], width: int) -> bool:
    rows = (row for _, row in _quoted(lines, 1, "\t", None, refuse))
    try:
        cells = [*chain.from_iterable(next(sized(rows, lambda row: len(str(row)), _SAMPLE_CHARACTERS)))]
    except RuledslError:
        return False
    # Whatever quotes cells also doubles the marks inside them, and never quotes a whole row.
    undoubled = not any('""' in text for text in seen) and any('"' in cell for cell in cells)
    return not undoubled and all(cell.count("\t") < max(width - 1, 1) for cell in cells)


def _quoted(lines: Iterator[str], line: int, mark: str, file: object, fault: OnFault) -> Iterator[Row]:
    again: deque[str] = deque()
    held: list[str] = []  # the lines of the row in hand

    def unread() -> Iterator[str]:
        while (text := again.popleft() if again else next(lines, None)) is not None:
            held.append(text)
            yield text

    while True:
        try:
            for cells in csv.reader(unread(), delimiter=mark, skipinitialspace=True, strict=True):
                yield line, cells
                line += len(held)
                held.clear()
        except csv.Error:
            hint = 'put the whole cell in quotes and double the quote marks inside it: "a ""b"" c"'
            fault(RuledslError("a cell's opening quote is not closed at the cell's end", file, line, hint))
            again.extendleft(reversed(held[1:]))  # The open quote has swallowed these lines.
            held.clear()
            line += 1
        else:
            return
