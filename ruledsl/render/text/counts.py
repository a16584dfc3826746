"""Counts of matches as text: a list, or for two keys a cross table."""

from __future__ import annotations

import polars as pl

from ruledsl.render.text.prose import table
from ruledsl.render.text.styles import safe

# The most values of the second key that get a column each.
COLUMNS = 8


def counts_text(counts: pl.DataFrame, limit: int | None) -> str:
    """`counts` has the keys and `count`, the commonest first. `limit` is the most rows to show."""
    *keys, _ = counts.columns
    total = int(counts["count"].sum())
    # With two open-ended keys, such as lemmas, nearly all of a cross table would be "other".
    if len(keys) == 2 and total and 2 * _totals(counts, keys[1])["count"][:COLUMNS].sum() >= total:
        return _cross_table(counts, limit)
    rows = [
        (f"{count:,}", f"{count / total:.1%}", *map(_shown, values))
        for *values, count in counts[:limit].iter_rows()
    ]
    return table([("count", "share", *keys), *rows], ">>" + "<" * len(keys))


def _shown(value: object) -> str:
    return "-" if value in (None, "") else safe(str(value))


def _totals(counts: pl.DataFrame, key: str) -> pl.DataFrame:
    totals = counts.group_by(key).agg(pl.col("count").sum())
    return totals.sort("count", key, descending=[True, False], nulls_last=True)


def _cross_table(counts: pl.DataFrame, limit: int | None) -> str:
    """A row for each value of the first key and a column for each of the second, with shares of the row."""
    down, across, _ = counts.columns
    rows, columns = _totals(counts, down)[:limit], _totals(counts, across)
    other = len(columns) > COLUMNS
    rows, columns = (
        each.sort(each.columns[0], nulls_last=True) if each.dtypes[0].is_numeric() else each
        for each in (rows, columns[:COLUMNS])
    )
    cells = {(row, column): count for row, column, count in counts.iter_rows()}

    def line(name: str, numbers: list[int], total: int) -> list[str]:
        numbers = [*numbers, *[total - sum(numbers)] * other]
        return [name, *(f"{n:,} {n / total:6.1%}" for n in numbers), f"{total:,}"]

    values = columns[across].to_list()
    lines = [
        [f"{down} \\ {across}", *map(_shown, values), *["other"] * other, "total"],
        *(line(_shown(row), [cells.get((row, v), 0) for v in values], total) for row, total in rows.rows()),
        line("total", columns["count"].to_list(), int(counts["count"].sum())),
    ]
    return table(lines, "<" + ">" * (len(lines[0]) - 1))
