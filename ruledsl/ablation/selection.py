"""Choosing a rule set, and estimating by cross-validation how the choice will score on new sentences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import polars as pl

from ruledsl.ablation.classes import DIGITS
from ruledsl.ablation.datasets import Unit, score, share_of
from ruledsl.ablation.design import around, combinations, every_subset
from ruledsl.ablation.effects import tidy
from ruledsl.ablation.evaluator import Evaluator, KeptRule
from ruledsl.ablation.evidence import deal
from ruledsl.ablation.intervals import FEWEST_DIFFERING
from ruledsl.ablation.pareto import FrontSearch, best, front
from ruledsl.activity import Progress
from ruledsl.arrays import Bools, Floats, Ints
from ruledsl.compiler.excerpt import dictionary_paths, excerpt
from ruledsl.compiler.program import Program
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import RuledslError
from ruledsl.evaluation.options import Names
from ruledsl.evaluation.tally import Tally
from ruledsl.files import StrPath, whole_file
from ruledsl.results import Json, Record, Result, frame_of, json_of, plain

EXACT_RULES = 20
# With up to this many costly rules a search matches once, for all their combinations.
MATCHED_ONCE = 16
# The score of a set that may not be offered.
BARRED = -1.0


class LoadedRules(Protocol):
    """What a selection and its page need of `ruledsl.Rules`."""

    program: Program
    ruleset: RuleSet

    def choose(self, only: Names | None = None, /) -> Self: ...


Source = TypeVar("Source", bound=LoadedRules)


@dataclass(frozen=True)
class ScoredSet(Record):
    """A set of rules with its score on each corpus."""

    json_keys = "rules", "size", "scores", "mean"

    rules: tuple[str, ...]
    scores: tuple[float, ...]

    @property
    def size(self) -> int:
        return len(self.rules)

    @property
    def mean(self) -> float:
        return tidy(sum(self.scores) / len(self.scores))


@dataclass(frozen=True)
class CrossValidation(Record):
    """The score of each fold's sentences under the set that was chosen without them, over all folds."""

    json_keys = "folds", "scores", "mean", "choices"

    scores: tuple[float, ...]  # one for each corpus
    choices: tuple[tuple[str, ...], ...]  # one for each fold

    @property
    def folds(self) -> int:
        return len(self.choices)

    @property
    def mean(self) -> float:
        return tidy(sum(self.scores) / len(self.scores))


@dataclass(frozen=True, repr=False)
class Selection(Result, Generic[Source]):
    """The non-dominated rule sets and the recommended one. Scores are in the order of `corpora`."""

    source: Source = field(compare=False)  # the rules that were chosen from
    metric: str
    seed: int
    corpora: tuple[str, ...]
    matches: tuple[str, ...]  # each corpus's match mode
    exact: bool  # whether every subset was scored
    scored: int  # the sets that were scored on all sentences; a search may count one several times
    front: tuple[ScoredSet, ...]
    recommended: ScoredSet
    everything: ScoredSet
    estimate: CrossValidation | None  # None with a single unit
    unit: Unit  # what is dealt into folds
    units: int
    kept: tuple[KeptRule, ...]  # the recommended rules that the scores alone would leave out, and the fixed

    @property
    def remarks(self) -> list[str]:
        """What a reader must know before trusting the estimate."""
        if not self.estimate:
            return [f"There is no cross-validated estimate, which takes at least two different {self.unit}s."]
        if self.unit == "document" and self.units < FEWEST_DIFFERING:
            return [
                f"There are too few documents ({self.units}) to tell how the choice will score on new ones."
            ]
        return []

    @property
    def rules(self) -> Source:
        """The recommended set, ready to run."""
        return self.source.choose(self.recommended.rules)

    def text(self, rules: Iterable[str] | None = None, path: StrPath | None = None) -> str:
        """The recommended set, or other rules, as the text of a `.rules` file that uses no other one.

        Its dictionaries are named relative to the `path` that it will have, or else by absolute paths.
        """
        kept = self.source.choose(self.recommended.rules if rules is None else rules)
        fixed = {each.rule for each in self.kept if each.reason == "fixed"}
        near = None if path is None else dictionary_paths(self.source.program, Path(path))
        return excerpt(self.source.program, set(kept.ruleset.names), fixed, near)

    def write(self, path: StrPath) -> None:
        """Save the recommended set."""
        with whole_file(path) as stream:
            stream.write(self.text(path=path).encode())

    def to_polars(self) -> pl.DataFrame:
        """A row for each non-dominated set, with its score on each corpus."""
        names = [f"{self.metric} {corpus}" for corpus in self.corpora]
        rows = (
            each.to_json()
            | dict(zip(names, each.scores, strict=True))
            | {"recommended": each == self.recommended}
            for each in self.front
        )
        scores = dict.fromkeys([*names, "mean"], pl.Float64)
        return frame_of(rows, recommended=pl.Boolean, size=pl.Int64, **scores, rules=pl.List(pl.String))

    def _caption(self) -> str:
        chosen, estimate = self.recommended, self.estimate
        figures = f"{self.metric} {chosen.mean:.3f} on these sentences"
        figures += f", {estimate.mean:.3f} cross-validated" if estimate else ""
        method = "" if self.exact else "\nFound by search, so a better set may exist."
        return f"Recommended: {', '.join(chosen.rules) or 'no rules'} ({figures}){method}" + "".join(
            f"\n{each}" for each in self.remarks
        )

    def to_json(self) -> Json:
        corpora = zip(self.corpora, self.matches, strict=True)
        return {
            **json_of(self, "metric", "seed"),
            "method": "exact" if self.exact else "search",
            "scored": self.scored,
            "corpora": [{"corpus": corpus, "match": match} for corpus, match in corpora],
            **json_of(self, "front", "recommended", "kept"),
            "all_rules": plain(self.everything),
            "cross_validated": plain(self.estimate),
            **json_of(self, "unit", "units", "remarks"),
        }


class Selector(Generic[Source]):
    """Finds the front of the rules in `source`, and cross-validates the choice over `units_of`."""

    def __init__(
        self, source: Source, evaluator: Evaluator, units: Sequence[Ints], folds: int, seed: int
    ) -> None:
        self.source, self.evaluator, self.folds, self.seed = source, evaluator, deal(units, folds, seed), seed
        self.units = max(int(each.max(initial=0)) for each in units) + 1
        self.count = min(folds, self.units)
        # The folds that are held out in turn.
        self.held = range(self.count if self.count > 1 else 0)

    def select(self, progress: Progress | None = None) -> Selection[Source]:
        if len(self.evaluator.names) <= EXACT_RULES:
            return self._exactly(progress)
        return self._by_search(progress)

    def _exactly(self, progress: Progress | None) -> Selection[Source]:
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
        return self._selection(sets, sizes, scores, sets[[best(each, sizes) for each in training]], len(sets))

    def _by_search(self, progress: Progress | None) -> Selection[Source]:
        evaluator, costly = self.evaluator, self.evaluator.costly
        # Each fold has a search of its own, which never sees its sentences. They advance in step, so that
        # they can share the matching.
        searches = {held: FrontSearch(costly, len(self.folds), self.seed) for held in (-1, *self.held)}
        if costly.sum() <= MATCHED_ONCE:
            evaluator.match(combinations(len(costly), costly.nonzero()[0].tolist()))
        scored = rounds = 0
        while running := {held: search for held, search in searches.items() if search.size}:
            scored += searches[-1].size
            if costly.sum() > MATCHED_ONCE:
                wanted = (part for s in running.values() for part in (around(s.centres, costly), s.batch))
                evaluator.match(np.concatenate(list(wanted)))
            for held, search in running.items():
                search.advance(*self._scored(search, [fold != held for fold in self.folds]))
            rounds += 1
            # The number of rounds is not known beforehand.
            share_of(progress, 0, 1)(rounds, rounds + 5)
        found = searches.pop(-1)
        choices = [each.sets[best(each.scores, each.sets.sum(axis=1))] for each in searches.values()]
        sets = np.array(choices, bool).reshape(-1, len(costly))
        return self._selection(found.sets, found.sets.sum(axis=1), found.scores, sets, scored)

    def _scored(self, search: FrontSearch, sentences: Sequence[Bools]) -> tuple[Floats, Floats]:
        """What a search needs to advance."""
        evaluator, batch, centres = self.evaluator, search.batch, search.centres
        scores, near = np.empty((len(sentences), 0)), np.empty((len(sentences), 0, 1 + centres.shape[1]))
        if len(batch):
            scores = np.where(evaluator.allowed(batch), evaluator.scores(batch, sentences), BARRED)
        if len(centres):
            near = evaluator.scores_around(centres, sentences)
            near[:, ~evaluator.allowed_around(centres)] = BARRED
        return scores, near

    def _selection(
        self, sets: Bools, sizes: Ints, scores: Floats, choices: Bools, scored: int
    ) -> Selection[Source]:
        """`sets` end with the full one."""
        evaluator = self.evaluator

        def candidate(subset: Bools, scores: Floats) -> ScoredSet:
            return ScoredSet(evaluator.named(subset), tuple(scores.tolist()))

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
        return Selection(
            self.source,
            evaluator.metric,
            self.seed,
            tuple(dataset.name for dataset in evaluator.datasets),
            tuple(str(dataset.match) for dataset in evaluator.datasets),
            len(evaluator.names) <= EXACT_RULES,
            scored,
            tuple(sorted(listed, key=lambda each: each.size)),
            recommended,
            candidate(sets[-1], scores[:, -1]),
            self._estimate(choices | (chosen & ~sets[top])) if self.held else None,
            "document" if any(each.unit == "document" for each in evaluator.datasets) else "sentence",
            self.units,
            tuple(kept[name] for name in evaluator.order if name in kept),
        )

    def _with_unjudged(self, subset: Bools) -> tuple[Bools, list[KeptRule]]:
        """Put back the rules that lost only a tie, and whose work the scores can't see."""
        evaluator, flips = self.evaluator, np.eye(len(subset), dtype=bool)
        restored: list[KeptRule] = []
        while not subset.all():
            rules = (~subset).nonzero()[0]
            trials = np.vstack([subset, subset | flips[rules]])
            tied = (evaluator.same_counts(trials) & evaluator.allowed(trials))[1:]
            same = evaluator.same_output(trials)[1:]
            unjudged = (
                KeptRule(evaluator.names[rule], "no evidence" if idle else "wording")
                for rule, idle in zip(rules[tied].tolist(), same[tied], strict=True)
                if not idle or evaluator.may_guard(rule, subset)
            )
            if not (kept := next(unjudged, None)):
                break
            subset = subset | flips[evaluator.names.index(kept.rule)]
            restored.append(kept)
        return subset, restored

    def _estimate(self, choices: Bools) -> CrossValidation:
        pooled = (
            counts[fold, np.arange(len(fold))].sum(axis=0)
            for counts, fold in zip(self.evaluator.counts(choices), self.folds, strict=True)
        )
        figures = tuple(tidy(float(score(counts, self.evaluator.metric))) for counts in pooled)
        return CrossValidation(figures, tuple(map(self.evaluator.named, choices)))


def _counts(tally: Tally) -> tuple[Any, ...]:
    return tally.gold, tally.extracted, tally.correct, tally.recalled
