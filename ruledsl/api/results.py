"""Scores and tests as Python callers get them: they print as a table and convert to one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import polars as pl

from ruledsl.ablation import results
from ruledsl.api.tables import Table, Tabular


class Summary(Tabular):
    @property
    def table(self) -> Table:
        """The rows of `to_polars`, to iterate over or to write to a file."""
        return Table.of(self.to_polars())


def frame_of(rows: Iterable[Mapping[str, object]], **schema: type[pl.DataType] | pl.DataType) -> pl.DataFrame:
    """The named keys of each row; a missing one is null."""
    return pl.DataFrame([[row.get(name) for name in schema] for row in rows], schema, orient="row")


class Significance(Summary, results.Significance):
    """A test for each set of rules. As a table it has a row for each set and corpus."""

    @classmethod
    def of(cls, result: results.Significance) -> Significance:
        return cls(**vars(result))

    def to_polars(self) -> pl.DataFrame:
        rows = []
        for test in self.tests:
            for result in map(results.CorpusResult.to_json, test.corpora):
                effect = result["effect"] or {}
                low, high = effect.get("interval") or (None, None)
                own = {"rules": list(test.rules), "low": low, "high": high, "p_effect": effect.get("p")}
                rows.append(effect | result | own)
        return frame_of(
            rows,
            rules=pl.List(pl.String),
            corpus=pl.String,
            chi2=pl.Float64,
            df=pl.Int64,
            p=pl.Float64,
            p_exact=pl.Float64,
            significant=pl.Boolean,
            direction=pl.String,
            **dict.fromkeys(("delta", "low", "high", "p_effect", "p_holm", "shapley"), pl.Float64),
            verdict=pl.String,
        )

    def _shown(self) -> pl.DataFrame:
        frame = self.to_polars().drop("df", "p_effect", "shapley")
        return frame[[column.name for column in frame if column.null_count() < len(frame)]]

    def _caption(self) -> str:
        settings = self.settings
        lines = [f"Chi-square tests of the {settings.metric} at alpha {settings.alpha:g}."]
        if self.corpora:
            lines.append(f"delta is the rules' effect on {settings.effect_metric}, from low to high.")
        if advice := self.advice:
            what = f"remove {', '.join(advice.remove)}" if advice.remove else "keep every rule"
            scores = f"{settings.effect_metric} {advice.score_before:.3f} to {advice.score_after:.3f}"
            lines.insert(0, f"Advice: {what} ({scores}).")
        return "\n".join([*lines, *self.remarks])
