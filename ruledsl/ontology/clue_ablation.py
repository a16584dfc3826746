"""The learning accuracy of any subset of the clue rules, from one round of matching."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Bools, Ints, changes, distinct, row_keys, scramble
from ruledsl.corpus.knowledge.hierarchy import TOP, sparse
from ruledsl.evaluation.tally import Tally
from ruledsl.ontology.evidence.clues import constructions
from ruledsl.ontology.learner import Learner
from ruledsl.ontology.measures import ClassScorer
from ruledsl.ontology.task import LearningTask

_NO_EVIDENCE = 0  # the hash of no clues


class _TermClues:
    """One term's clues, of which those with the same construction and filler count as one."""

    def __init__(self, clues: pl.DataFrame) -> None:
        clues = clues.sort("key", "other", maintain_order=True)
        key, other, cue, self._rule = (clues[name].to_numpy() for name in ("key", "other", "cue", "rule"))
        self._first = np.flatnonzero(changes(key) | changes(other))
        self._named = other.take(self._first) >= 0
        self._opens = changes(key.take(self._first))  # a construction
        self._read = cue.take(self._first) >= 0
        self.cue: Ints = cue.take(self._first)[self._read]
        self.rules: list[int] = np.unique(self._rule).tolist()

    def counted(self, subsets: Bools) -> Bools:
        """For each subset, which entries of `cue` it has. It keeps the clues that `deduplicate` would."""
        found = np.logical_or.reduceat(subsets[:, self._rule], self._first, axis=1)
        has_name = np.logical_or.reduceat(found & self._named, np.flatnonzero(self._opens), axis=1)
        kept: Bools = found & (self._named | ~has_name[:, self._opens.cumsum() - 1])
        return kept[:, self._read]


class ClueScorer:
    """A scorer of subsets of the clue rules. Terms take the place of sentences, and earn strict accuracy.

    Only the first cycle is scored, since the tests need terms that are independent of each other.
    """

    def __init__(
        self, task: LearningTask, clues: pl.DataFrame, judge: ClassScorer, names: Sequence[str]
    ) -> None:
        self._judge = judge
        terms = len(task.terms)
        learner = Learner(clues, terms, task.lexicon, task.given, sparse([], [], 0, (terms, terms)))
        self._cycle = cycle = learner.run("posterior", 1)
        # The clues of an earlier run belong to no rule of this one, and are always there.
        rule = col("rule").replace_strict(names, range(len(names)), default=-1, return_dtype=pl.Int64)
        table = clues.select(
            "term",
            "other",
            rule=pl.when(col("place") >= 0).then(rule).otherwise(-1),
            key=constructions(clues),
            cue=np.where(cycle.used, cycle.readings.cue, -1),
        ).partition_by("term", as_dict=True)
        self._clues = {term: _TermClues(rows) for (term,), rows in table.items()}
        # Many subsets leave a term the same evidence, and choosing a class is the slow part.
        self._classes = {_NO_EVIDENCE: TOP}

    def _answers(self, term: int, subsets: Bools) -> tuple[Ints, Bools]:
        """The term's class under each subset, and whether it has any evidence there."""
        clues = self._clues[term]
        # Subsets that agree on the few rules that fire for a term leave it the same clues.
        keys = row_keys([subsets[:, rule].view(np.int8) for rule in clues.rules])
        samples = distinct(keys)
        counted = clues.counted(subsets[samples])
        hashes = counted @ scramble(clues.cue)
        evidence = hashes.tolist()
        if new := [row for row in distinct(hashes).tolist() if evidence[row] not in self._classes]:
            row, clue = counted[new].nonzero()
            counts = sparse(row, clues.cue.take(clue), 1, (len(new), len(self._cycle.readings.cues)))
            classes = self._cycle.posterior.choose(counts, np.full(len(new), term)).classes
            self._classes.update(zip(hashes[new].tolist(), classes.tolist(), strict=True))
        same = keys.take(samples).searchsorted(keys)
        chosen = np.array([self._classes[each] for each in evidence])
        return chosen.take(same), (hashes != _NO_EVIDENCE).take(same)

    def by_sentence(self, subsets: Bools) -> Tally:
        subsets = np.column_stack([subsets, np.ones(len(subsets), bool)])
        terms = self._judge.terms
        credit, answered = np.zeros((2, len(subsets), len(terms)))
        for column, term in enumerate(terms.tolist()):
            classes: Ints = np.full(len(subsets), TOP)
            if term in self._clues:
                classes, answered[:, column] = self._answers(term, subsets)
            seen, same = np.unique(classes, return_inverse=True)
            credit[:, column] = np.take([self._judge.strict(term, each) for each in seen.tolist()], same)
        return Tally(np.ones(len(terms)), answered, credit * answered, credit)

    def totals(self, subsets: Bools, sentences: Bools | None = None) -> Tally:
        tally = self.by_sentence(subsets)
        weight = np.ones(len(tally.gold)) if sentences is None else sentences.astype(float)
        return Tally(
            *(counts @ weight for counts in (tally.gold, tally.extracted, tally.correct, tally.recalled))
        )
