"""Why a term got its class: how far each clue decided it, and which classes were its rivals."""

from __future__ import annotations

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Floats, Ints
from ruledsl.corpus.knowledge.hierarchy import TOP, sparse
from ruledsl.ontology.evidence.qualities import WEAK
from ruledsl.ontology.learner import Cycle
from ruledsl.ontology.selection.calculus import blocks
from ruledsl.ontology.selection.calibration import calibrated

DECIDING = 4  # clues that are listed for a term
SLIGHT = 0.1  # a clue with less than this share of the heaviest one's weight decided nothing
RIVALS = 3
UNLIKELY = 0.005  # the probability below which a class is no rival
LIKELY = 0.1  # the same for one above or below the answer


def clue_weights(cycle: Cycle, clues: Ints) -> Floats:
    """How far each of some clues speaks for its term's class, or against it if negative.

    For `posterior` that is its share of the log odds against the rivals. For the other settings, it is
    higher for a stronger tier, and negative if no winner explains the clue.
    """
    term, cue = cycle.clues["term"].to_numpy().take(clues), cycle.readings.cue.take(clues)
    if cycle.setting != "posterior":
        explained = cycle.calculus.explained[cue].multiply(cycle.winners[term]).sum(axis=1) > 0
        return np.asarray(np.where(explained, 1.0, -1.0) * (WEAK - cycle.calculus.tier.take(cue)))
    counts = cycle.counts(np.isin(cycle.clues["term"].to_numpy(), term))
    parts = []
    for terms, block in blocks(counts, len(cycle.hierarchy)):
        row, each, weight = cycle.posterior.contributions(block, terms, cycle.classes.take(terms))
        parts.append((terms.take(row), each, weight))
    row, each, weight = map(np.concatenate, zip(*parts, strict=True))
    totals = sparse(row, each, weight, counts.shape)
    return np.asarray(totals[term, cue] / counts[term, cue]) if len(clues) else np.empty(0)


def deciding(evidence: pl.DataFrame) -> pl.DataFrame:
    """Each term's heaviest clues, and the heaviest against it. Repeats are one row, with their `count`."""
    same = ["term", "label", "words", "side", pl.when(col("words").is_null()).then("filler").alias("peer")]
    found = evidence.sort("weight", descending=True, maintain_order=True).group_by(same, maintain_order=True)
    rows = found.agg(
        pl.exclude("term", "label", "words", "side", "weight").first(),
        col("weight").sum().round(3),
        count=pl.len(),
    )
    rows = rows.drop("peer").sort("term", -col("weight"), maintain_order=True)
    place = pl.int_range(pl.len()).over("term")
    listed = pl.when(col("weight") > 0).then(place < DECIDING).otherwise(place == pl.len().over("term") - 1)
    return rows.filter(listed, col("weight").abs() > SLIGHT * col("weight").max().over("term").clip(0))


def rivals(cycle: Cycle, terms: Ints) -> pl.DataFrame:
    """For each of some terms, the likeliest other classes, with the probability of lying in each.

    Their `kind` is "narrower" than the answer, "apart" from it and from each other, or "broader".
    The probability of a broader one is that of lying in none of its subclasses.
    """
    hierarchy, parts = cycle.hierarchy, []
    counts = cycle.counts(np.isin(cycle.clues["term"].to_numpy(), terms))
    for numbers, block in blocks(counts, len(hierarchy)):
        answers, row = cycle.classes.take(numbers), np.arange(len(numbers))
        chance = calibrated(cycle.posterior, block, numbers, answers)
        inside = chance @ hierarchy.above
        chance[row, answers] = chance[:, TOP] = 0
        picks = [
            ("narrower", _likeliest(chance * hierarchy.below[answers].toarray()), inside),
            ("broader", _likeliest(chance * hierarchy.above[answers].toarray()), chance),
        ]
        for _ in range(RIVALS):
            chance = chance * ((hierarchy.above[answers] + hierarchy.below[answers]).toarray() == 0)
            picks.append(("apart", picked := _likeliest(chance), inside))
            answers = np.where(picked < 0, answers, picked)
        for kind, picked, source in picks:
            found = {"term": numbers, "class": picked, "probability": source[row, picked].round(4)}
            parts.append(pl.DataFrame(found).with_columns(kind=pl.lit(kind)).filter(picked >= 0))
    least = pl.when(kind="apart").then(UNLIKELY).otherwise(LIKELY)
    listed = pl.concat(parts).filter(col("probability") >= least).sort("term", -col("probability"), "class")
    return listed.with_columns(pl.Series("class", hierarchy.iris).gather(listed["class"]))


def beaten(cycle: Cycle, hypotheses: pl.DataFrame) -> pl.DataFrame:
    """The same as `rivals` for the paper's settings, from the `hypotheses` of each `term`."""
    rows = hypotheses.filter(selected=False).filter(pl.int_range(pl.len()).over("term") < RIVALS)
    classes = np.array([cycle.hierarchy.index[iri] for iri in rows["class"]], np.intp)
    answers, within = cycle.classes.take(rows["term"].to_numpy()), cycle.hierarchy.within
    kind = np.select([within(classes, answers), within(answers, classes)], ["narrower", "broader"], "apart")
    return rows.select("term", "class", "probability", kind=pl.Series(kind, dtype=pl.String))


def _likeliest(chance: Floats) -> Ints:
    return np.where(chance.any(axis=1), chance.argmax(axis=1), -1)
