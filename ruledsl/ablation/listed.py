"""Subsets that the user lists, alone (`--subsets FILE`) or with their scores (`--ratios FILE`)."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.ablation.design import Design
from ruledsl.ablation.notation import WORD, shares
from ruledsl.arrays import Floats
from ruledsl.corpus.formats.tables import read_table
from ruledsl.errors import LimitError, RuledslError, RuledslWarning
from ruledsl.evaluation.options import Names
from ruledsl.files import StrPath, read_text
from ruledsl.syntax.spelling import nearest

_NAME = r"^\w+(?:[-:]\w+)*$"
_SUMMARIES = ("total", "sum", "mean", "average", "median")
_TABLE_HEADER = re.compile(r"""^\s*(?:.*[\t,;])?[ "]*rules[ "]*(?:[\t,;].*)?$""", re.IGNORECASE)


class SubsetListing:
    """Rows that each name a subset in `rules`, and say in `line` where they stand in `source`."""

    def __init__(self, rows: pl.DataFrame, source: object) -> None:
        self.rows = rows
        self.source = source
        if rows.is_empty():
            raise RuledslError("no subsets are listed", source)
        if len(rows) > limits.SUBSETS:
            raise LimitError(f"more than {limits.SUBSETS:,} subsets are listed", source)
        self._words = (
            rows.with_row_index("row")
            .select("row", word=pl.col("rules").str.extract_all(WORD))
            .explode("word")
            .filter(pl.col("word") != "-")
        )
        # Each distinct name, in order of appearance, with the first row that has it.
        self._first: dict[str, int] = dict(
            self._words.group_by("word", maintain_order=True).agg(pl.col("row").first()).iter_rows()
        )

    def refuse(self, row: int, message: str, hint: str) -> NoReturn:
        raise RuledslError(message, self.source, self.rows["line"][row], hint)

    def names(self) -> list[str]:
        """The rules that occur, r2 before r10. No rule file vouches for them, so odd names are refused."""
        spellings: dict[str, str] = {}
        for name, row in self._first.items():
            if not re.match(_NAME, name):
                self.refuse(
                    row,
                    f"`{name}` is not a rule name",
                    "put commas between rules; a name has letters, digits, _ and -",
                )
            if name.lower() in _SUMMARIES and row == len(self.rows) - 1:
                self.refuse(row, f"`{name}` looks like a summary and not a rule", "remove this row")
            if (other := spellings.setdefault(name.lower(), name)) != name:
                self.refuse(row, f"`{name}` is `{other}` in an earlier row", "spell each rule one way")
        if not spellings:
            raise RuledslError("no subset has a rule in it", self.source)
        if len(spellings) * len(self.rows) > limits.LISTED_CELLS:
            raise LimitError(f"subsets times rules come to more than {limits.LISTED_CELLS:,}", self.source)
        return sorted(self._first, key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(20), name))

    def design(self, names: Sequence[str]) -> Design:
        """The listed subsets as a matrix over `names`."""
        columns = {name: column for column, name in enumerate(names)}
        for name, row in self._first.items():
            if name not in columns:
                self.refuse(row, f"`{name}` is not one of the rules that are run", spelling_hint(name, names))
        subsets = np.zeros((len(self.rows), len(names)), bool)
        rules = self._words["word"].replace_strict(columns, return_dtype=pl.Int64)
        subsets[self._words["row"].to_numpy(), rules.to_numpy()] = True
        repeats = pl.Series(np.packbits(subsets, axis=1)).is_first_distinct().not_().arg_true()
        if len(repeats):
            line = self.rows["line"][repeats[0]]
            warnings.warn(
                f"{self.source}:{line}: this subset was listed before; every row is counted, "
                f"and repeats ({len(repeats):,} here) overstate the evidence",
                RuledslWarning,
                stacklevel=2,
            )
        return Design("listed", subsets)


def spelling_hint(name: str, known: Sequence[str]) -> str:
    """A hint for a name that is not among `known`."""
    parts = name.split(".")
    fix = ",".join(parts) if set(parts) <= set(known) else nearest(name, known)
    return f"did you mean `{fix}`?" if fix else f"the rules are {', '.join(known)}"


def list_subsets(given: StrPath | Iterable[Names], names: Sequence[str], encoding: str | None) -> Design:
    """Read a file with one subset a line or with a `rules` column, or take the subsets as given."""
    if not isinstance(given, str | PathLike):
        return SubsetListing(_rows(given), "subsets").design(names)
    if Path(given).suffix.lower() in (".xlsx", ".jsonl"):
        return SubsetListing(_table(given, encoding), given).design(names)
    rows = _rows(line.partition("#")[0] for line in read_text(given, encoding).splitlines())
    rows = rows.filter(pl.col("rules").str.strip_chars() != "")
    if len(rows) and "rules" not in names and _TABLE_HEADER.match(header := rows["rules"][0]):
        # Under a lone heading, commas part rules and not columns.
        rows = rows[1:] if len(re.findall(WORD, header)) == 1 else _table(given, encoding)
    return SubsetListing(rows, given).design(names)


@dataclass(frozen=True, eq=False)
class Ratios:
    """The scores that some extractor reached with subsets of its rules."""

    name: str
    listing: SubsetListing
    scores: Floats


def list_ratios(given: StrPath | Iterable[tuple[Names, float]], encoding: str | None) -> Ratios:
    """Read a table with the columns `rules` and `ratio`, or take (rules, ratio) pairs."""
    if not isinstance(given, str | PathLike):
        pairs = list(given)
        ratios = pl.Series("ratio", [str(ratio) for _, ratio in pairs], pl.String)
        listing = SubsetListing(_rows(rules for rules, _ in pairs).with_columns(ratios), "ratios")
    else:
        listing = SubsetListing(read_table(given, ["rules", "ratio"], encoding), given)
    texts = listing.rows["ratio"].fill_null("")
    scores = shares(texts)
    for row in scores.is_null().arg_true()[:1]:
        cause = f"`{texts[row]}` is not a ratio from 0 to 1" if texts[row].strip() else "the ratio is missing"
        listing.refuse(row, cause, "write it as 0.17, 17% or 17/100")
    return Ratios(str(listing.source), listing, scores.to_numpy())


def _table(path: StrPath, encoding: str | None) -> pl.DataFrame:
    # A ratio tells the empty subset from an empty row, so that one file serves `--ratios` too.
    return read_table(path, ["rules"], encoding, optional=["ratio"])


def _rows(subsets: Iterable[Names]) -> pl.DataFrame:
    texts = [subset if isinstance(subset, str) else ",".join(subset) for subset in subsets]
    return pl.Series("rules", texts, pl.String).to_frame().with_row_index("line", 1)
