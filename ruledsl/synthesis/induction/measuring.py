"""Scoring candidates' triples in any match mode."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from ruledsl.arrays import Ints, distinct
from ruledsl.evaluation.carb import Pairing, pack
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.modes import Judgement, judge, numbered_triples
from ruledsl.evaluation.tally import Tally

# While searching under CaRB's partial credit, a triple counts as right from this much of it.
NEAR_ENOUGH = 0.7


def verdicts(triples: pl.DataFrame, gold: Gold, mode: str) -> Judgement:
    """As `judge`, with CaRB's credit rounded to right or wrong."""
    texts, number = numbered_triples(triples)
    if mode != "carb":
        key, hit = judge(texts, gold, mode)
    else:
        p, r = pl.col("p"), pl.col("r")
        near = (
            Pairing(texts, gold)
            .pairs.with_columns(f1=2 * p * r / (p + r))
            .filter(pl.col("f1") >= NEAR_ENOUGH)
        )
        best = near.sort("f1", "label").unique("triple", keep="last")
        hit = np.full(len(texts), -1)
        hit[best["triple"].to_numpy()] = best["label"].to_numpy()
        key = np.where(hit < 0, len(gold.triples) + np.arange(len(hit)), hit)
    return Judgement(key.take(number), hit.take(number))


class Meter:
    """The mode's own score for any union of some groups of triples."""

    def __init__(self, triples: pl.DataFrame, groups: Sequence[Ints], gold: Gold, mode: str) -> None:
        self.texts, number = numbered_triples(triples[np.concatenate(groups)])
        self.groups = np.split(number, np.cumsum([len(group) for group in groups])[:-1])
        self.labelled = len(gold.triples)
        self.judged = Pairing(self.texts, gold) if mode == "carb" else judge(self.texts, gold, mode)

    def tally(self, groups: Sequence[int]) -> Tally:
        rows = np.concatenate([self.groups[group] for group in groups])
        if isinstance(self.judged, Pairing):
            present = pack(np.bincount(rows, minlength=len(self.texts))[:, None] > 0)
            return self.judged.totals(1, lambda _: present).entry(0)
        hit = self.judged.hit.take(rows).take(distinct(self.judged.key.take(rows)))
        return Tally.of(self.labelled, len(hit), int((hit >= 0).sum()))
