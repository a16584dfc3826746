"""The result tables of a learning cycle: hypotheses, evidence, facts, and one term's steps."""

from __future__ import annotations

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Ints
from ruledsl.corpus.knowledge.axioms import LITERAL
from ruledsl.corpus.knowledge.hierarchy import TOP, Sparse, sparse
from ruledsl.ontology.evidence.clues import SIDE
from ruledsl.ontology.evidence.qualities import WEAK
from ruledsl.ontology.knowledge_base import term_iri
from ruledsl.ontology.learner import Cycle
from ruledsl.ontology.reasons import clue_weights
from ruledsl.ontology.selection.calculus import LABELS, blocks
from ruledsl.ontology.selection.calibration import RELIABILITY, calibrated
from ruledsl.ontology.task import LearningTask

RIVALS = 5  # beaten hypotheses that are listed beside the winners
SHOWN_READINGS = 5
STEPS = 100  # of an explanation; the last takes all the clues that remain


def hypotheses(cycle: Cycle, counts: Sparse, terms: Ints) -> pl.DataFrame:
    """For each `row` of counts, which is about one of `terms`, the best hypotheses with their labels."""
    parts = []
    for rows, block in blocks(counts, len(cycle.hierarchy)):
        winners = cycle.select(block, terms.take(rows))
        selected = winners.toarray() > 0
        listed = selected | ((block @ cycle.calculus.named).toarray() > 0)
        row, reading = np.nonzero(listed)
        part = pl.DataFrame({"row": rows.take(row), "class": reading, "selected": selected[row, reading]})
        labels = cycle.calculus.labels(block)
        part = part.with_columns(
            pl.Series(name, labels[name][row, reading]).cast(pl.Int64) for name in LABELS
        )
        probability = pl.lit(None, pl.Float64)
        if cycle.setting == "posterior":
            chance = calibrated(cycle.posterior, block, terms.take(rows), winners.indices)
            inside = np.minimum(chance @ cycle.hierarchy.above, RELIABILITY[-1])
            probability = pl.lit(pl.Series(inside[row, reading].round(4)))
        parts.append(part.with_columns(probability=probability))
    order = ["selected", "probability", *LABELS[:5]]
    found = pl.concat(parts).sort(["row", *order, "class"], descending=[False, *[True] * len(order), False])
    found = found.filter((~col("selected")).cum_sum().over("row") <= RIVALS)
    return found.with_columns(pl.Series("class", cycle.hierarchy.iris).gather(found["class"]))


def evidence(task: LearningTask, cycle: Cycle, clues: Ints) -> pl.DataFrame:
    """Some clues with their sentences and their chief readings."""
    rows = cycle.readings.rows.filter(
        col("exact") | (~col("exact").any().over("cue") & (col("reading") != TOP))
    )
    rows = rows.with_columns(iri=pl.Series(cycle.hierarchy.iris).gather(rows["reading"]))
    cues = (
        rows.sort("cue", col("weight").round(9), "reading", descending=[False, True, False])
        .group_by("cue")
        .agg(
            readings=col("iri").unique(maintain_order=True).head(SHOWN_READINGS),
            supported=col("iri").filter("supported"),
        )
    )
    found = cycle.clues[clues].with_columns(clue=clues, cue=cycle.readings.cue.take(clues))
    found = found.join(cues, on="cue", maintain_order="left")
    found = found.join(cycle.fits.select("clue", "property"), on="clue", how="left", maintain_order="left")
    return task.located(found).select(
        "term",
        "label",
        "rule",
        weak=pl.Series(cycle.readings.cues["tier"].gather(found["cue"]) == WEAK),
        weight=pl.Series(clue_weights(cycle, clues).round(3)),
        words=pl.when(col("words") != "").then("words"),
        side=SIDE,
        filler=pl.when(col("filler") != "").then("filler"),
        **{name: name for name in ("property", "readings", "supported", "source", "sentence_id", "sentence")},
    )


def facts(task: LearningTask, cycle: Cycle) -> pl.DataFrame:
    """The clues that fill a role. A `filler_iri` is null where the filler is a literal."""
    found = cycle.clues[cycle.fits["clue"]].hstack(cycle.fits.drop("clue"))
    is_name = col("filler").str.contains(r"^\p{Lu}") & ~col("filler").str.to_lowercase().is_in(
        list(task.knowledge.class_nouns)
    )
    found = found.filter((col("other") >= 0) | (col("far") == LITERAL) | is_name)
    names = found.filter(col("other") < 0, col("far") != LITERAL)["filler"].unique()
    minted = col("filler").replace_strict(
        names, [*map(term_iri, names)], default=None, return_dtype=pl.String
    )
    known = pl.lit(task.entities["iri"]).gather(pl.when(col("other") >= 0).then("other"))
    found = found.with_columns(filler_iri=pl.when(col("far") != LITERAL).then(pl.coalesce(known, minted)))
    found = found.unique(
        ["term", "place", "property", "is_subject", "filler"], keep="first", maintain_order=True
    )
    return task.located(found)


def steps(cycle: Cycle, term: int) -> tuple[Ints, Ints, Sparse]:
    """A term's clues in order, the step of each, and the counts after each step, starting with none.

    Each clue is a step, except that the weak clues of a sentence make one step together.
    """
    clues = np.flatnonzero(cycle.used & (cycle.clues["term"].to_numpy() == term))
    weak = cycle.readings.cues["tier"].to_numpy().take(cycle.readings.cue.take(clues)) == WEAK
    place = cycle.clues["place"].to_numpy().take(clues)
    order = np.lexsort((weak, place))
    clues, weak, place = clues[order], weak[order], place[order]
    joins = np.append(False, weak[:-1] & (place[1:] == place[:-1]))[: len(clues)]
    step = np.minimum((~joins).cumsum(), STEPS)
    size = int(step.max(initial=0)) + 1
    added = sparse(step, cycle.readings.cue.take(clues), 1, (size, len(cycle.readings.cues)))
    return clues, step, sparse(*np.tril_indices(size), 1, (size, size)) @ added
