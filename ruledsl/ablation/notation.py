"""Sets of rules, shares and tables of counts, as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.arrays import Ints
from ruledsl.errors import LimitError, RuledslError

# Anything between separators and brackets. A stray full stop stays in the word, where it is noticed.
WORD = r"""[^\s,;+|{}\[\]()"'∅]+"""


def rule_names(given: str | Iterable[str]) -> list[str]:
    """The distinct names in a set of rules.

    >>> rule_names("{r3, r5}"), rule_names(["r3,r5", "r3"])
    (['r3', 'r5'], ['r3', 'r5'])
    """
    return list(dict.fromkeys(re.findall(WORD, given if isinstance(given, str) else ",".join(given))))


def shares(texts: pl.Series) -> pl.Series:
    """Read numbers, with null for anything that is not one from 0 to 1.

    >>> shares(pl.Series(["0.2", "0,2", "20 %", "18/90", "20", "n/a"])).to_list()
    [0.2, 0.2, 0.2, 0.2, None, None]
    """
    text = pl.col("text").str.strip_chars().str.replace(",", ".", literal=True)
    parts = text.str.replace("%$", "/100").str.splitn("/", 2).struct
    above, below = (
        part.str.strip_chars().cast(pl.Float64, strict=False) for part in (parts[0], parts[1].fill_null("1"))
    )
    share = above / below
    return texts.to_frame("text").select(pl.when(share.is_between(0, 1)).then(share)).to_series()


def counts(given: str | Sequence[Sequence[int]]) -> Ints:
    """A table with a row for the subsets with T and one for those without.

    >>> counts("8,5,7,9 / 8,7,12,10").tolist()
    [[8, 5, 7, 9], [8, 7, 12, 10]]
    """
    if isinstance(given, str):
        rows = [re.split(r"\s*[,;]\s*|\s+", row.strip()) for row in given.split("/")]
    else:
        rows = [[str(count) for count in row] for row in given]
    hint = "give the counts with T, a slash, and the counts without T: 8,5,7,9/8,7,12,10"
    if len(rows) != 2:
        raise RuledslError(f"--table needs 2 rows, not {len(rows)}", hint=hint)
    for cell in (*rows[0], *rows[1]):
        if not re.fullmatch(r"\d+(\.0)?", cell):
            cause = f"`{cell}` is not a count" if cell else "a count is missing"
            raise RuledslError(f"--table: {cause}", hint=hint)
    if len(rows[0]) != len(rows[1]):
        raise RuledslError(f"--table: the rows have {len(rows[0])} and {len(rows[1])} counts", hint=hint)
    table = np.array([[float(cell) for cell in row] for row in rows])
    if not table.any():
        raise RuledslError("--table: every count is 0", hint=hint)
    if table.sum() > limits.SUBSETS:
        raise LimitError(f"--table counts more than {limits.SUBSETS:,} subsets")
    return table.astype(np.int64)
