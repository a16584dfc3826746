"""The learning loop: each cycle reads the clues and selects classes and facts, which the next one knows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Bools, Floats, Ints
from ruledsl.corpus.knowledge.hierarchy import TOP, Hierarchy, Sparse, sparse
from ruledsl.ontology.evidence.clues import OBJECT, SUBJECT
from ruledsl.ontology.evidence.lexicon import OntologyLexicon
from ruledsl.ontology.evidence.qualities import WEAK
from ruledsl.ontology.evidence.readings import Interpreter, Known, Readings
from ruledsl.ontology.selection.calculus import Calculus, blocks
from ruledsl.ontology.selection.calibration import calibrated
from ruledsl.ontology.selection.posterior import Decision, Posterior

SETTINGS = ("none", "threshold", "credibility", "posterior")
PRIOR_TERMS = 100  # with this many terms, their classes weigh as much in the prior as the ontology does


@dataclass(frozen=True, eq=False)
class Cycle:
    """One round of learning: the clues' readings, and the classes that a setting selects from them."""

    lexicon: OntologyLexicon
    setting: str
    terms: int  # their number
    clues: pl.DataFrame
    frame: Ints  # each clue's; see `Interpreter`
    readings: Readings
    prior: Floats
    votes: Sparse | None  # for each term, the classes that the last cycle gave to the terms like it

    @property
    def hierarchy(self) -> Hierarchy:
        return self.lexicon.knowledge.hierarchy

    @cached_property
    def calculus(self) -> Calculus:
        return Calculus(self.hierarchy, self.readings)

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior(
            self.hierarchy, self.readings, self.lexicon.prior, self.prior, self.lexicon.filed, self.votes
        )

    @cached_property
    def used(self) -> Bools:
        """Which clues this setting reads."""
        strong = self.readings.cues["tier"].to_numpy() != WEAK
        return np.append(strong | (self.setting == "posterior"), False).take(self.readings.cue)

    def counts(self, chosen: Bools | None = None) -> Sparse:
        """Each term's number of clues for each cue, among the chosen clues."""
        kept = self.used if chosen is None else self.used & chosen
        shape = (self.terms, len(self.readings.cues))
        return sparse(self.clues["term"].to_numpy()[kept], self.readings.cue[kept], 1, shape)

    def select(self, counts: Sparse, terms: Ints) -> Sparse:
        """The winning classes for each row of counts, which is about one of `terms`."""
        if self.setting != "posterior":
            return self.calculus.winners(counts, self.setting)
        return self._single(self.posterior.choose(counts, terms).classes)

    def _single(self, classes: Ints) -> Sparse:
        return sparse(np.arange(len(classes)), classes, 1, (len(classes), len(self.hierarchy)))

    @cached_property
    def chosen(self) -> Decision:
        return self.posterior.choose(self.counts(), np.arange(self.terms))

    @cached_property
    def winners(self) -> Sparse:
        if self.setting == "posterior":
            return self._single(self.chosen.classes)
        return self.calculus.winners(self.counts(), self.setting)

    @cached_property
    def classes(self) -> Ints:
        """One class for each term."""
        return self.hierarchy.common_ancestor(self.winners)

    @cached_property
    def probabilities(self) -> Floats:
        """For each term, the calibrated probability of lying in its class, or NaN where there is none."""
        found = np.full(self.terms, np.nan)
        if self.setting == "posterior":
            for terms, block in blocks(self.counts(), len(self.hierarchy)):
                answers = self.classes.take(terms)
                chance = calibrated(self.posterior, block, terms, answers)
                found[terms] = self.hierarchy.below[answers].multiply(chance).sum(axis=1)
        return found

    @cached_property
    def fits(self) -> pl.DataFrame:
        """For each `clue` that leaves one best `property` for its term's class, that property."""
        roles = self.readings.roles.select("frame", "property", "main", "reading", "far", "filled")
        stated = pl.DataFrame({"frame": self.frame, "type": self.classes.take(self.clues["term"].to_numpy())})
        stated = stated.with_row_index("clue").filter(self.clues["filler"] != "")
        found = stated.select("frame", "type").unique().join(roles, on="frame")
        found = found.filter(self.hierarchy.within(found["type"].to_numpy(), found["reading"].to_numpy()))
        # A main label beats another, and then the property with the most known facts wins.
        uses = self.lexicon.knowledge.facts["property"].value_counts()
        found = found.join(uses, on="property", how="left")
        rank = col("count").fill_null(0) + col("main").cast(pl.Int64) * (uses["count"].sum() + 1)
        return (
            found.filter(rank == rank.max().over("frame", "type"))
            .group_by("frame", "type")
            .agg(col("property", "far").min(), col("filled").any(), choices=col("property").n_unique())
            .filter(choices=1, filled=False)
            .join(stated, on=["frame", "type"])
            .select("clue", "property", "far")
            .sort("clue")
        )

    def learned(self, given: Known) -> Known:
        """What was given, with this cycle's classes and facts."""
        placed = np.flatnonzero(self.classes != TOP)
        types = pl.DataFrame({"entity": placed, "type": self.classes.take(placed)})
        stated = self.clues[self.fits["clue"]].with_columns(self.fits["property"]).filter(col("other") >= 0)
        facts = stated.select(SUBJECT, "property", OBJECT)
        return Known(
            pl.concat([given.types.filter(col("entity") >= self.terms), types]),
            pl.concat([given.facts, facts]).unique(maintain_order=True),
        )

    def next_prior(self) -> Floats:
        """The prior, moved towards this cycle's classes: the terms of one corpus tend to share a few."""
        if self.setting != "posterior":
            return self.prior
        weight = self.chosen.totals + PRIOR_TERMS * self.lexicon.prior
        return np.asarray(weight / weight.sum())


class Learner:
    """The loop over cycles. `given` is known from the start. Entities below `terms` are the terms."""

    def __init__(
        self, clues: pl.DataFrame, terms: int, lexicon: OntologyLexicon, given: Known, neighbours: Sparse
    ) -> None:
        self.clues, self.terms, self.lexicon, self.given = clues, terms, lexicon, given
        self.neighbours = neighbours
        self._interpreter = Interpreter(clues, lexicon)

    def run(self, setting: str, cycles: int) -> Cycle:
        """Run the cycles, and give the last."""

        def cycle(known: Known, prior: Floats, votes: Sparse | None) -> Cycle:
            frame, readings = self._interpreter.frame, self._interpreter.read(known)
            return Cycle(self.lexicon, setting, self.terms, self.clues, frame, readings, prior, votes)

        last = cycle(self.given, self.lexicon.prior, None)
        for _ in range(cycles - 1):
            votes = self.neighbours @ last.chosen.likely if setting == "posterior" else None
            last = cycle(last.learned(self.given), last.next_prior(), votes)
        return last
