"""Picking candidates one at a time, each by what it adds on sentences that it was not fitted to."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Bools, Ints, distinct, row_keys
from ruledsl.corpus.gold import LABELLED_SCHEMA, Gold
from ruledsl.induction.candidates import Candidate, candidates_of, cases_of, usable
from ruledsl.induction.drafts import Draft, Slots, premises
from ruledsl.induction.measuring import Meter, verdicts
from ruledsl.induction.narrowing import Ends, features_of, narrow
from ruledsl.induction.seeds import Case
from ruledsl.induction.stages import DOUBT, NEGATION, Guard, guard_for
from ruledsl.induction.vocabulary import learn_vocabulary, nouns_of
from ruledsl.matching.graph import Graph
from ruledsl.matching.matcher import Matcher

FOLDS = 5
EVIDENCE = 3  # the labelled triples that it takes to lift a guard
LEAST_GAIN = 1.0  # in correct triples, net of the wrong ones

Progress = Callable[[float, float | None], None]


@dataclass(frozen=True)
class Finding:
    """A rule as fitted to all the labels, and what it added when each fold was left out of the fitting."""

    draft: Draft
    gain: float  # in F1
    extracted: int
    correct: float
    hits: pl.DataFrame  # the correct triples that it adds, with `sentence_index`
    nodes: Ints  # a row for each match, with the nodes of the skeleton


class Trial(NamedTuple):
    """A candidate fitted to each training set, the last being all the sentences."""

    gain: float
    draft: Draft
    passed: Bools  # the matches of the last fit
    rows: list[Ints]  # for each set, the triples of its fit
    unseen: Ints  # the triples of each fold's sentences, from the fit that left them out


class Search:
    def __init__(
        self, gold: Gold, mode: str, found: pl.DataFrame, graphs: Mapping[int, Graph], seed: int, floor: float
    ) -> None:
        """`found` has the triples of the present rules. `floor` is the least precision worth having."""
        self.gold, self.mode, self.graphs = gold, mode, graphs
        found = found.select(LABELLED_SCHEMA.names())
        # Copies of a sentence share a fold, or they would vouch for each other.
        texts = gold.corpus.sentences["sentence"].rank("dense").to_numpy() - 1
        fold = np.random.default_rng(seed).permutation(int(texts.max()) + 1).take(texts) % FOLDS
        self.training = fold != np.arange(FOLDS + 1)[:, None]
        missed = ~np.isin(np.arange(len(gold.triples)), verdicts(found, gold, mode).hit)
        cases = cases_of(gold, missed, mode, graphs)
        self.guard = _guard(cases, graphs)
        self.blocked = {priority: self.guard.blocked(graph) for priority, graph in graphs.items()}
        nouns = nouns_of(gold.corpus)
        self.vocabulary = learn_vocabulary(cases, gold.corpus, self.training[-1], nouns)
        self.ends = {priority: list[Ends]() for priority in graphs}
        for marks in self.training:
            own = learn_vocabulary(cases, gold.corpus, marks, nouns)
            for priority, graph in graphs.items():
                self.ends[priority].append(Ends(graph, own))
        barred = np.all([ends.barred for ends in next(iter(self.ends.values()))], axis=0)
        cases = usable(cases, mode, self.vocabulary, nouns)
        self.candidates, triples = candidates_of(cases, graphs, self.training, mode, self.vocabulary, barred)
        self.triples = pl.concat([triples.cast(LABELLED_SCHEMA), found.cast(LABELLED_SCHEMA)])
        self.present = np.arange(len(triples), len(self.triples))
        self.key, hit = verdicts(self.triples, gold, mode)
        self.hit, self.sentence = hit >= 0, self.triples["sentence_index"].to_numpy()
        self.covered = np.zeros((FOLDS + 1, self.key.max(initial=0) + 1), bool)
        self.covered[:, self.key.take(self.present)] = True
        self.floor = floor
        self._denials: dict[object, Bools] = {}

    def findings(self, progress: Progress | None = None) -> list[Finding]:
        """The rules that help, in order. Each gain comes on top of the rules before it."""
        picked = list(self._pick(progress))
        meter = Meter(
            self.triples, [self.present, *(trial.unseen for _, trial, _ in picked)], self.gold, self.mode
        )
        kept, before, findings = [0], meter.tally([0]), []
        for group, (candidate, trial, new) in enumerate(picked, 1):
            after = meter.tally([*kept, group])
            if (gain := float(after.metric("f1") - before.metric("f1"))) > 0:
                counts = int(after.extracted - before.extracted), (after.correct - before.correct).item()
                nodes = np.stack([candidate.matches[name] for name in trial.draft.plain_names()], axis=1)
                findings.append(Finding(trial.draft, gain, *counts, self.triples[new], nodes[trial.passed]))
                kept, before = [*kept, group], after
        return findings

    def _pick(self, progress: Progress | None) -> Iterator[tuple[Candidate, Trial, Ints]]:
        # A gain seldom grows as other rules are added, so only the best in the queue is tried again.
        queue = sorted((-self._bound(each), i) for i, each in enumerate(self.candidates))
        while queue:
            if progress:
                progress(len(self.candidates) - len(queue), len(self.candidates))
            index = heapq.heappop(queue)[1]
            candidate = self.candidates[index]
            if self._bound(candidate) < LEAST_GAIN or (trial := self._try(candidate)).gain < LEAST_GAIN:
                continue
            if queue and (-trial.gain, index) > queue[0]:
                heapq.heappush(queue, (-trial.gain, index))
                continue
            new = self._new(trial.rows[-1], FOLDS)
            if self.hit.take(new).any():
                for covered, rows in zip(self.covered, trial.rows, strict=True):
                    covered[self.key.take(rows)] = True
                yield candidate, trial, new[self.hit.take(new)]

    def _new(self, rows: Ints, fit: int) -> Ints:
        """One row for each of the triples that earlier rules don't give."""
        rows = rows[~self.covered[fit].take(self.key.take(rows))]
        return np.sort(rows.take(distinct(self.key.take(rows))))

    def _bound(self, candidate: Candidate) -> float:
        """The gain if the tests were perfect."""
        rows = (np.arange(first, first + len(candidate.matches)) for first in candidate.first_row.values())
        return max(len(self._new(each[self.hit.take(each)], FOLDS)) for each in rows) * (1 - self.floor)

    def _denied(self, candidate: Candidate, slots: Slots) -> Bools:
        """The matches that the guard rejects."""
        draft, matches = Draft(candidate.skeleton, slots), candidate.matches
        if (key := (candidate, self.guard.spoken(draft))) not in self._denials:
            blocked = self.blocked[draft.skeleton.priority]
            denied = blocked.take(matches["s"]) | blocked.take(matches["o"])
            if key[1] and denied.any():
                premise = premises([draft], self.vocabulary, self.guard.clauses(draft, draft.plain_names()))[
                    0
                ]
                left = Matcher(premise, "a candidate rule")(self.graphs[draft.skeleton.priority])
                keys = row_keys([np.concatenate([matches[name], left[name]]) for name in matches.names])
                denied = ~np.isin(keys[: len(matches)], keys[len(matches) :])
            self._denials[key] = denied
        return self._denials[key]

    def _try(self, candidate: Candidate) -> Trial:
        matches = candidate.matches
        ends = self.ends[candidate.skeleton.priority]
        features = features_of(Draft(candidate.skeleton, ()), matches, self.gold.corpus)
        gain, fits, unseen = 0.0, [], []
        for fit, slots in enumerate(candidate.slots):
            if slots is None:
                fits.append(np.empty(0, np.intp))
                continue
            first = candidate.first_row[slots]
            rows = np.arange(first, first + len(matches))
            hit, seen = self.hit.take(rows), self.training[fit].take(self.sentence.take(rows))
            denied, worth = self._denied(candidate, slots), np.zeros(len(rows))
            new = self._new(rows[seen & ~denied], fit) - first
            worth[new] = hit.take(new) - self.floor
            draft, passed = narrow(Draft(candidate.skeleton, slots), matches, features, ends[fit], worth)
            if not _labelled_anyway(hit[seen & passed & denied], hit[seen & passed & ~denied]):
                draft, passed = replace(draft, guarded=True), passed & ~denied
            fits.append(rows[passed])
            unseen.append(rows[passed & ~seen])
            gain += float((self.hit.take(self._new(unseen[-1], fit)) - self.floor).sum())
        return Trial(gain, draft, passed, fits, np.concatenate(unseen))


def _labelled_anyway(denied: Bools, asserted: Bools) -> bool:
    """Whether the labels have most of the triples that the guard rejects, and as many as of the others."""
    return bool(
        denied.sum() >= EVIDENCE and denied.mean() >= max(0.5, asserted.sum() / max(len(asserted), 1))
    )


def _guard(cases: Sequence[Case], graphs: Mapping[int, Graph]) -> Guard:
    """The guard covers doubt as well as negation, unless triples under "may" and "if" are labelled too."""
    priority, graph = next(iter(graphs.items()))
    doubted = guard_for(graph.corpus, DOUBT).blocked(graph)
    own = [case.seed for case in cases if case.seed.skeleton.priority == priority]
    count = sum(bool(doubted[seed.nodes[0]] or doubted[seed.nodes[seed.skeleton.length]]) for seed in own)
    labelled = count >= max(EVIDENCE, len(own) * doubted.take(graph.live(np.arange(graph.size))).mean() / 2)
    return guard_for(graph.corpus, NEGATION if labelled else NEGATION + DOUBT)
