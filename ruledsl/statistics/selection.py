"""Choosing a rule set, and estimating by cross-validation how the choice will score on new sentences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from ruledsl.activity import Progress
from ruledsl.arrays import Bools, Floats, Ints
from ruledsl.errors import RuledslError
from ruledsl.scoring.tally import Tally
from ruledsl.statistics.classes import DIGITS
from ruledsl.statistics.design import combinations, every_subset, in_order
from ruledsl.statistics.effects import tidy
from ruledsl.statistics.front import best, front
from ruledsl.statistics.search import Search
from ruledsl.statistics.subjects import Scorer, Subject, score, share_of, stacked

EXACT_RULES = 20
# With up to this many costly rules a search matches once, for all their combinations.
MATCHED_ONCE = 16


@dataclass(frozen=True)
class Candidate:
    rules: tuple[str, ...]
    scores: tuple[float, ...]  # one for each corpus

    @property
    def mean(self) -> float:
        return tidy(sum(self.scores) / len(self.scores))

    def to_json(self) -> dict[str, Any]:
        return {
            "rules": list(self.rules),
            "size": len(self.rules),
            "scores": list(self.scores),
            "mean": self.mean,
        }


@dataclass(frozen=True)
class Estimate:
    """The score of each fold's sentences under the set that was chosen without them, over all folds."""

    scores: tuple[float, ...]  # one for each corpus
    choices: tuple[tuple[str, ...], ...]  # one for each fold

    @property
    def mean(self) -> float:
        return tidy(sum(self.scores) / len(self.scores))

    def to_json(self) -> dict[str, Any]:
        return {
            "folds": len(self.choices),
            "scores": list(self.scores),
            "mean": self.mean,
            "choices": list(map(list, self.choices)),
        }


@dataclass(frozen=True)
class Choice:
    exact: bool  # whether every subset was scored
    scored: int  # the sets that were scored on all sentences; a search may count one several times
    front: tuple[Candidate, ...]
    recommended: Candidate
    everything: Candidate
    estimate: Estimate | None  # None with a single distinct sentence


def deal(sentences: Sequence[pl.Series], folds: int, seed: int) -> list[Ints]:
    """Each corpus's sentences' folds. Equal texts share a fold, or it would meet its own answers."""
    corpus = np.arange(len(sentences)).repeat([len(each) for each in sentences])
    text = pl.concat(sentences).rank("dense").to_numpy().astype(np.intp) - 1
    home = corpus.take(np.unique(text, return_index=True)[1])
    turn = np.lexsort((np.random.default_rng([seed, 6]).permutation(len(home)), home)).argsort()
    return np.split(turn.take(text) % folds, np.cumsum([len(each) for each in sentences])[:-1])


class Chooser:
    """`folds` has each corpus's `deal`. `costly` marks the rules whose combinations a scorer pays for."""

    def __init__(
        self,
        names: Sequence[str],
        subjects: Sequence[Subject],
        folds: Sequence[Ints],
        metric: str,
        costly: Bools,
    ) -> None:
        self.names, self.subjects, self.folds, self.metric, self.costly = (
            names,
            subjects,
            folds,
            metric,
            costly,
        )
        self.count = max(int(each.max(initial=0)) for each in folds) + 1
        # The folds that are held out in turn.
        self.held = range(self.count if self.count > 1 else 0)

    def choose(self, seed: int, progress: Progress | None = None) -> Choice:
        if len(self.names) <= EXACT_RULES:
            return self._exactly(progress)
        return self._by_search(seed, progress)

    def _exactly(self, progress: Progress | None) -> Choice:
        sets = every_subset(len(self.names))
        sizes = np.bitwise_count(np.arange(len(sets), dtype=np.uint32)).astype(np.int8)
        scores, training = np.empty((len(self.subjects), len(sets))), np.zeros((len(self.held), 1, len(sets)))
        scorers = []
        for number, (subject, fold) in enumerate(zip(self.subjects, self.folds, strict=True)):
            parts = 2 * len(self.subjects)
            scorers.append(subject.scorer(sets, share_of(progress, 2 * number, parts)))
            tallies = []
            for held in range(self.count):
                tallies.append(scorers[-1].totals(sets, fold == held))
                share_of(progress, 2 * number + 1, parts)(held + 1, self.count)
            # The folds' counts add up, so each sentence is scored once.
            whole = [sum(counts) for counts in zip(*map(_counts, tallies), strict=True)]
            scores[number] = Tally(*map(np.asarray, whole)).metric(self.metric).round(DIGITS)
            for held in self.held:
                rest = Tally(*map(np.subtract, whole, _counts(tallies[held])))
                training[held] += rest.metric(self.metric) / len(self.subjects)
        choices = sets[[best(each, sizes) for each in training]]
        return self._choice(sets, sizes, scores, choices, scorers, len(sets))

    def _by_search(self, seed: int, progress: Progress | None) -> Choice:
        # Each fold has a search of its own, which never sees its sentences. They advance in step, so that
        # they can share the matching.
        searches = {held: Search(self.costly, len(self.subjects), seed) for held in (-1, *self.held)}
        once = self.costly.sum() <= MATCHED_ONCE
        scorers = (
            self._scorers(combinations(len(self.names), self.costly.nonzero()[0].tolist())) if once else []
        )
        scored = rounds = 0
        while running := {held: search for held, search in searches.items() if len(search.batch)}:
            if not once:
                scorers = self._scorers(np.concatenate([search.batch for search in running.values()]))
            scored += len(searches[-1].batch)
            for held, search in running.items():
                search.advance(self._scores(scorers, search.batch, held))
            rounds += 1
            # The number of rounds is not known beforehand.
            share_of(progress, 0, 1)(rounds, rounds + 5)
        found = searches.pop(-1)
        choices = np.array(
            [each.sets[best(each.scores, each.sets.sum(axis=1))] for each in searches.values()], bool
        )
        scorers = scorers if once or not searches else self._scorers(choices)
        return self._choice(found.sets, found.sets.sum(axis=1), found.scores, choices, scorers, scored)

    def _scorers(self, sets: Bools) -> list[Scorer]:
        sets = sets.take(in_order(sets), axis=0)
        return [subject.scorer(sets, lambda done, total: None) for subject in self.subjects]

    def _scores(self, scorers: Sequence[Scorer], sets: Bools, held: int) -> Floats:
        tallies = (
            scorer.totals(sets, fold != held) for scorer, fold in zip(scorers, self.folds, strict=True)
        )
        return np.array([tally.metric(self.metric) for tally in tallies]).round(DIGITS)

    def _choice(
        self, sets: Bools, sizes: Ints, scores: Floats, choices: Bools, scorers: Sequence[Scorer], scored: int
    ) -> Choice:
        """`sets` begin with the empty one and end with the full one."""

        def candidate(row: int) -> Candidate:
            return Candidate(self._named(sets[row]), tuple(scores[:, row].tolist()))

        rows = front(scores, sizes)
        top = rows[best(scores[:, rows], sizes[rows])]
        if not sizes[top]:
            raise RuledslError(
                "no rule set that was scored finds a labelled triple, so there is nothing to choose",
                hint="`ruledsl evaluate --errors` shows what the rules extract; try --match head",
            )
        estimate = None
        if self.held:
            pooled = (
                stacked(scorer.by_sentence(choices))[fold, np.arange(len(fold))].sum(axis=0)
                for scorer, fold in zip(scorers, self.folds, strict=True)
            )
            figures = tuple(tidy(float(score(counts, self.metric))) for counts in pooled)
            estimate = Estimate(figures, tuple(map(self._named, choices)))
        exact = len(self.names) <= EXACT_RULES
        listed = tuple(candidate(row) for row in rows if sizes[row])
        return Choice(exact, scored, listed, candidate(top), candidate(-1), estimate)

    def _named(self, subset: Bools) -> tuple[str, ...]:
        return tuple(self.names[rule] for rule in subset.nonzero()[0].tolist())


def _counts(tally: Tally) -> tuple[Any, ...]:
    return tally.gold, tally.extracted, tally.correct, tally.recalled
