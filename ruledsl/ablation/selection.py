"""Choosing a rule set, and estimating by cross-validation how the choice will score on new sentences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ruledsl.ablation.classes import DIGITS
from ruledsl.ablation.datasets import score, share_of
from ruledsl.ablation.design import combinations, every_subset
from ruledsl.ablation.effects import tidy
from ruledsl.ablation.evaluator import Evaluator, Kept
from ruledsl.ablation.front import best, front
from ruledsl.ablation.search import Search
from ruledsl.activity import Progress
from ruledsl.arrays import Bools, Floats, Ints
from ruledsl.errors import RuledslError
from ruledsl.evaluation.tally import Tally

EXACT_RULES = 20
# With up to this many costly rules a search matches once, for all their combinations.
MATCHED_ONCE = 16
# The score of a set that may not be offered.
BARRED = -1.0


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
    kept: tuple[Kept, ...]  # the recommended rules that the scores alone would leave out, and the fixed


class Chooser:
    """`folds` has each corpus's `deal`."""

    def __init__(self, evaluator: Evaluator, folds: Sequence[Ints]) -> None:
        self.evaluator, self.folds = evaluator, folds
        self.count = max(int(each.max(initial=0)) for each in folds) + 1
        # The folds that are held out in turn.
        self.held = range(self.count if self.count > 1 else 0)

    def choose(self, seed: int, progress: Progress | None = None) -> Choice:
        if len(self.evaluator.names) <= EXACT_RULES:
            return self._exactly(progress)
        return self._by_search(seed, progress)

    def _exactly(self, progress: Progress | None) -> Choice:
        evaluator, metric = self.evaluator, self.evaluator.metric
        sets = every_subset(len(evaluator.names))
        sizes = np.bitwise_count(np.arange(len(sets), dtype=np.uint32)).astype(np.int8)
        scorers = evaluator.match(sets, share_of(progress, 0, 2)).scorers
        scores, training = np.empty((len(scorers), len(sets))), np.zeros((len(self.held), 1, len(sets)))
        for number, (scorer, fold) in enumerate(zip(scorers, self.folds, strict=True)):
            tallies = []
            for held in range(self.count):
                tallies.append(scorer.totals(sets, fold == held))
                share_of(progress, len(scorers) + number, 2 * len(scorers))(held + 1, self.count)
            # The folds' counts add up, so each sentence is scored once.
            whole = [sum(counts) for counts in zip(*map(_counts, tallies), strict=True)]
            scores[number] = Tally(*map(np.asarray, whole)).metric(metric).round(DIGITS)
            for held in self.held:
                rest = Tally(*map(np.subtract, whole, _counts(tallies[held])))
                training[held] += rest.metric(metric) / len(scorers)
        barred = ~evaluator.allowed(sets)
        scores[:, barred] = training[:, :, barred] = BARRED
        return self._choice(sets, sizes, scores, sets[[best(each, sizes) for each in training]], len(sets))

    def _by_search(self, seed: int, progress: Progress | None) -> Choice:
        evaluator, costly = self.evaluator, self.evaluator.costly
        # Each fold has a search of its own, which never sees its sentences. They advance in step, so that
        # they can share the matching.
        searches = {held: Search(costly, len(self.folds), seed) for held in (-1, *self.held)}
        if costly.sum() <= MATCHED_ONCE:
            evaluator.match(combinations(len(costly), costly.nonzero()[0].tolist()))
        scored = rounds = 0
        while running := {held: search for held, search in searches.items() if len(search.batch)}:
            scored += len(searches[-1].batch)
            batches = [search.batch for search in running.values()]
            evaluator.match(sets := np.concatenate(batches))
            allowed = evaluator.allowed(sets)
            parts = np.split(allowed, np.cumsum([len(batch) for batch in batches])[:-1])
            for (held, search), fit in zip(running.items(), parts, strict=True):
                scores = evaluator.scores(search.batch, [fold != held for fold in self.folds])
                search.advance(np.where(fit, scores, BARRED))
            rounds += 1
            # The number of rounds is not known beforehand.
            share_of(progress, 0, 1)(rounds, rounds + 5)
        found = searches.pop(-1)
        choices = [each.sets[best(each.scores, each.sets.sum(axis=1))] for each in searches.values()]
        sets = np.array(choices, bool).reshape(-1, len(costly))
        return self._choice(found.sets, found.sets.sum(axis=1), found.scores, sets, scored)

    def _choice(self, sets: Bools, sizes: Ints, scores: Floats, choices: Bools, scored: int) -> Choice:
        """`sets` end with the full one."""
        evaluator = self.evaluator

        def candidate(subset: Bools, scores: Floats) -> Candidate:
            return Candidate(evaluator.named(subset), tuple(scores.tolist()))

        rows = [row for row in front(scores, sizes) if scores[:, row].max() > 0]
        if not rows:
            raise RuledslError(
                "no rule set that was scored finds a labelled triple, so there is nothing to choose",
                hint="`ruledsl evaluate --errors` shows what the rules extract; try --match head",
            )
        top = rows[best(scores[:, rows], sizes[rows])]
        chosen, restored = self._with_unjudged(sets[top])
        recommended = candidate(chosen, evaluator.scores(chosen[None])[:, 0])
        listed = [recommended if row == top else candidate(sets[row], scores[:, row]) for row in rows]
        kept = {each.rule: each for each in (*restored, *evaluator.kept(chosen, ties=True))}
        return Choice(
            len(evaluator.names) <= EXACT_RULES,
            scored,
            tuple(sorted(listed, key=lambda each: len(each.rules))),
            recommended,
            candidate(sets[-1], scores[:, -1]),
            self._estimate(choices | (chosen & ~sets[top])) if self.held else None,
            tuple(kept[name] for name in evaluator.order if name in kept),
        )

    def _with_unjudged(self, subset: Bools) -> tuple[Bools, list[Kept]]:
        """Put back the rules that lost only a tie, and whose work the scores can't see."""
        evaluator, flips = self.evaluator, np.eye(len(subset), dtype=bool)
        restored: list[Kept] = []
        while not subset.all():
            rules = (~subset).nonzero()[0]
            trials = np.vstack([subset, subset | flips[rules]])
            tied = (evaluator.same_counts(trials) & evaluator.allowed(trials))[1:]
            same = evaluator.same_output(trials)[1:]
            unjudged = (
                Kept(evaluator.names[rule], "no evidence" if idle else "wording")
                for rule, idle in zip(rules[tied].tolist(), same[tied], strict=True)
                if not idle or evaluator.may_guard(rule, subset)
            )
            if not (kept := next(unjudged, None)):
                break
            subset = subset | flips[evaluator.names.index(kept.rule)]
            restored.append(kept)
        return subset, restored

    def _estimate(self, choices: Bools) -> Estimate:
        pooled = (
            counts[fold, np.arange(len(fold))].sum(axis=0)
            for counts, fold in zip(self.evaluator.counts(choices), self.folds, strict=True)
        )
        figures = tuple(tidy(float(score(counts, self.evaluator.metric))) for counts in pooled)
        return Estimate(figures, tuple(map(self.evaluator.named, choices)))


def _counts(tally: Tally) -> tuple[Any, ...]:
    return tally.gold, tally.extracted, tally.correct, tally.recalled
