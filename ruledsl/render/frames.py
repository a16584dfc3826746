"""The first rows of a table, for a console or a notebook."""

from __future__ import annotations

from html import escape

import polars as pl

from ruledsl.render.files.columns import flattened
from ruledsl.render.text.prose import counted, table

ROWS = 30
COLUMNS = 20


def _cell(value: object, width: int) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    text = "-" if value is None else str(value)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "".join(each if each.isprintable() or each == "\u200c" else "\ufffd" for each in text)


def _cells(frame: pl.DataFrame, width: int) -> tuple[list[list[str]], list[bool], str]:
    """The header and the rows, which columns are numbers, and a line on what is left out."""
    shown = flattened(frame[:ROWS, :COLUMNS])
    rows = [[_cell(value, width) for value in row] for row in (shown.columns, *shown.rows())]
    left = (frame.height - shown.height, "row"), (frame.width - shown.width, "column")
    rest = " and ".join(counted(count, f"more {noun}") for count, noun in left if count)
    return rows, [kind.is_numeric() for kind in shown.dtypes], rest and f"… {rest}"


def as_text(caption: str, frame: pl.DataFrame) -> str:
    rows, numeric, rest = _cells(frame, 50)
    align = "".join(">" if right else "<" for right in numeric)
    return "\n".join(filter(None, [caption, table(rows, align) if len(frame) else "", rest]))


def as_html(caption: str, frame: pl.DataFrame) -> str:
    rows, numeric, rest = _cells(frame, 200)

    def line(row: list[str], tag: str) -> str:
        cells = (
            f'<{tag} style="text-align:{"right" if right else "left"}">{escape(cell)}</{tag}>'
            for cell, right in zip(row, numeric, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head, body = line(rows[0], "th"), "".join(line(row, "td") for row in rows[1:])
    above, below = (
        "".join(f"<p>{escape(each)}</p>" for each in text.splitlines()) for text in (caption, rest)
    )
    # The classes keep Jupyter from typesetting what lies between two dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{above}'
        f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{below}</div>"
    )
