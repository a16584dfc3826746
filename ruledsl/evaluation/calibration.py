"""Fitting each rule's confidence to labels, given that a triple takes the highest of its rules'."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Bools, Floats, Ints
from ruledsl.evaluation.carb import Pairing, pack
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.modes import judge, mode_for, numbered_triples
from ruledsl.evaluation.units import units_of
from ruledsl.results import Json, Result, frame_of, json_of

FOLDS, BINS = 5, 10


@dataclass(frozen=True)
class RuleConfidence:
    """A rule's counts. Its `confidence` is None if it gave nothing."""

    rule: str
    extracted: int
    correct: float
    precision: float | None
    confidence: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """Each rule's confidence, and the files that were `written`."""

    rules: tuple[RuleConfidence, ...]
    extracted: int
    calibration_error: float | None  # cross-validated
    written: tuple[str, ...]

    def to_json(self) -> Json:
        return json_of(self, "rules", "extracted", "calibration_error", "written")

    def to_polars(self) -> pl.DataFrame:
        shares = dict.fromkeys(("correct", "precision", "confidence"), pl.Float64)
        return frame_of(map(vars, self.rules), rule=pl.String, extracted=pl.Int64, **shares)

    def _caption(self) -> str:
        error = self.calibration_error
        return f"calibration error {'-' if error is None else f'{error:.3f}'}, cross-validated"


class Judged(NamedTuple):
    """Distinct extractions: the rules that give each, its credit from 0 to 1, and its unit of evidence."""

    given: Bools  # [extraction, rule]
    credit: Floats
    unit: Ints

    def take(self, rows: Bools) -> Judged:
        return Judged(self.given[rows], self.credit[rows], self.unit[rows])

    def confidence(self, confidences: Floats) -> Floats:
        """Each extraction's, which is NaN if none of its rules has one."""
        best: Floats = np.fmax.reduce(np.where(self.given, confidences, np.nan), axis=1)
        return best


def judged(runs: Sequence[tuple[pl.DataFrame, Gold]], names: Sequence[str], mode: str | None) -> Judged:
    """What the named rules extracted from each corpus."""
    units = units_of([gold.corpus.sentences["sentence"] for _, gold in runs], [g.documents for _, g in runs])
    parts = []
    for (triples, gold), unit in zip(runs, units, strict=True):
        rows = credited(triples, gold, mode_for(gold, mode))
        given = rows.select(col("rules").list.contains(name).alias(name) for name in names).to_numpy()
        parts.append(
            (given.astype(bool), rows["credit"].to_numpy(), unit.take(rows["sentence_index"].to_numpy()))
        )
    whole = Judged(*map(np.concatenate, zip(*parts, strict=True)))
    return whole.take(whole.given.sum(axis=1) > 0)


def credited(triples: pl.DataFrame, gold: Gold, mode: str) -> pl.DataFrame:
    """The extractions that count once under the mode, with their `credit` towards precision.

    Each has all the `rules` and the highest `confidence` of the triples that it stands for.
    """
    if mode == "carb":
        texts, key = numbered_triples(triples)
        pairs, credits = Pairing(texts, gold).precision, np.zeros(len(texts))
        made = pairs.taken(pack(np.ones((len(texts), 1), bool)))[:, 0] > 0
        credits[pairs.triple[made]] = pairs.credit[made]
        credit = credits.take(key)
    else:
        key, hit = judge(triples, gold, mode)
        credit = (hit >= 0).astype(float)
    rows = triples.with_columns(key=key, credit=credit).group_by("key", maintain_order=True)
    firsts = col("sentence_index", "relation", "credit").first()
    return rows.agg(firsts, col("^rules$").explode(), col("^confidence$").max())


def fit(found: Judged) -> Floats:
    """Each rule's confidence, or NaN for one that gave nothing.

    A rule decides only the extractions that no surer rule gives, so each is rated on what is left.
    """
    given, credit = found.given, found.credit
    size, hits = given.sum(axis=0), credit @ given
    # A rule that did well was often written or kept for that, and does less well on new text.
    prior, weight = min((credit.sum() + 1) / (len(credit) + 2), 0.5), np.sqrt(len(credit)) / 2
    waiting, left = size > 0, np.ones(len(credit), bool)
    # Each block is some rules with one confidence, and the weight behind it.
    blocks: list[tuple[list[int], float, float]] = []
    while waiting.any():
        estimate = (hits + weight * prior) / (size + weight)
        rule = int(np.where(waiting, estimate, -1).argmax())
        rules, mean, mass = [rule], estimate[rule], size[rule] + 1
        # A later rule that came out higher would take over the earlier one's extractions, so they share.
        while blocks and blocks[-1][1] < mean:
            earlier, other, more = blocks.pop()
            rules, mean, mass = earlier + rules, (mean * mass + other * more) / (mass + more), mass + more
        blocks.append((rules, mean, mass))
        taken = left & given[:, rule]
        size, hits = size - given[taken].sum(axis=0), hits - credit[taken] @ given[taken]
        waiting[rule], left = False, left & ~taken
    confidences = np.full(given.shape[1], np.nan)
    for rules, mean, _ in blocks:
        confidences[rules] = np.clip(round(mean, 2), 0.01, 0.99)
    return confidences


def calibration_error(confidence: Floats, credit: Floats) -> float | None:
    """The mean gap between confidence and precision, over equal ranges of confidence weighted by their sizes.

    >>> calibration_error(np.array([0.75, 0.75, 0.25, 0.25]), np.array([1, 1, 0, 0]))
    0.25
    """
    rated = ~np.isnan(confidence)
    if not rated.any():
        return None
    bins = np.minimum((confidence[rated] * BINS).round(9).astype(np.intp), BINS - 1)
    return float(np.abs(np.bincount(bins, (confidence - credit)[rated])).sum() / rated.sum())


def cross_validated_error(found: Judged) -> float | None:
    """The calibration error when each fold of units is rated by a fit to the others."""
    fold = np.unique(found.unit, return_inverse=True)[1] % FOLDS
    confidence = np.full(len(fold), np.nan)
    for own in (fold == number for number in range(FOLDS)):
        confidence[own] = found.take(own).confidence(fit(found.take(~own)))
    return calibration_error(confidence, found.credit)
