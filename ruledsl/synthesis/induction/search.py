"""Picking candidates one at a time, each by what it adds on sentences that it was not fitted to."""

from __future__ import annotations

import heapq
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.activity import Progress
from ruledsl.arrays import Bools, Ints, distinct
from ruledsl.corpus.entities import Mentions
from ruledsl.engine.matching.graph import Graph
from ruledsl.errors import RuledslWarning
from ruledsl.evaluation.carb import Pairing, pack
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.evaluation.modes import Judgement, judge, numbered_triples
from ruledsl.evaluation.tally import Tally
from ruledsl.evaluation.units import units_of
from ruledsl.synthesis.induction.candidates import CandidatePath, candidates_of, cases_of, usable
from ruledsl.synthesis.induction.drafts import Draft
from ruledsl.synthesis.induction.guards import Denials
from ruledsl.synthesis.induction.narrowing import ArgumentFilters, features_of, narrow
from ruledsl.synthesis.induction.word_lists import learn_word_lists, nouns_of

FOLDS = 5
LEAST_GAIN = 1.0  # in correct triples, net of the wrong ones
# While searching under CaRB's partial credit, a triple counts as right from this much of it.
NEAR_ENOUGH = 0.7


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


class RuleSearch:
    """The candidates for one set of labels, and the triples that the rules so far give in each fit."""

    def __init__(
        self,
        gold: Gold,
        mode: str,
        found: pl.DataFrame,
        graphs: Mapping[int, Graph],
        mentions: Mentions,
        seed: int,
        floor: float,
    ) -> None:
        """`found` has the triples of the present rules. `floor` is the least precision worth having."""
        self.gold, self.mode, self.graphs = gold, mode, graphs
        found = found.select(LABELLED_SCHEMA.names())
        units = _units(gold)
        fold = np.random.default_rng(seed).permutation(int(units.max()) + 1).take(units) % FOLDS
        self.training = fold != np.arange(FOLDS + 1)[:, None]
        cases, nouns = cases_of(gold, mode, graphs), nouns_of(gold.corpus)
        # After a merge, "X therapy" goes by "therapy" even where the label is X alone.
        unmerged = [case for case in cases if case.seed.skeleton.priority == max(graphs)]
        self.lists = learn_word_lists(unmerged, gold.corpus, self.training[-1], nouns, mentions)
        self.denials = Denials(gold, cases, graphs, self.lists)
        self.ends = {priority: list[ArgumentFilters]() for priority in graphs}
        for marks in self.training:
            own = learn_word_lists(unmerged, gold.corpus, marks, nouns, mentions)
            for priority, graph in graphs.items():
                self.ends[priority].append(ArgumentFilters(graph, own, mentions))
        barred = np.all([ends.barred for ends in next(iter(self.ends.values()))], axis=0)
        hits = set(verdicts(found, gold, mode).hit.tolist())
        cases = usable([case for case in cases if case.label not in hits], mode, self.lists, nouns)
        self.candidates, triples = candidates_of(cases, graphs, self.training, mode, self.lists, barred)
        self.triples = pl.concat([triples.cast(LABELLED_SCHEMA), found.cast(LABELLED_SCHEMA)])
        self.present = np.arange(len(triples), len(self.triples))
        self.key, self.label = verdicts(self.triples, gold, mode)
        self.hit, self.sentence = self.label >= 0, self.triples["sentence_index"].to_numpy()
        self.covered = np.zeros((FOLDS + 1, self.key.max(initial=0) + 1), bool)
        self.covered[:, self.key.take(self.present)] = True
        self.floor = floor

    def findings(self, progress: Progress | None = None) -> list[Finding]:
        """The rules that help, in order. Each gain comes on top of the rules before it."""
        picked = list(self._pick(progress))
        meter = UnionScorer(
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

    def _pick(self, progress: Progress | None) -> Iterator[tuple[CandidatePath, Trial, Ints]]:
        # A gain seldom grows as other rules are added, so only the best in the queue is tried again.
        queue = sorted(
            (-self._bound(each), i, named)
            for i, each in enumerate(self.candidates)
            for named in (False, True)
        )
        total = len(queue)
        while queue:
            if progress:
                progress(total - len(queue), total)
            _, index, named = heapq.heappop(queue)
            candidate = self.candidates[index]
            if (
                self._bound(candidate) < LEAST_GAIN
                or (trial := self._try(candidate, named)).gain < LEAST_GAIN
            ):
                continue
            if queue and (-trial.gain, index, named) > queue[0]:
                heapq.heappush(queue, (-trial.gain, index, named))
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

    def _bound(self, candidate: CandidatePath) -> float:
        """The gain if the tests were perfect."""
        rows = (np.arange(first, first + len(candidate.matches)) for first in candidate.first_row.values())
        return max(len(self._new(each[self.hit.take(each)], FOLDS)) for each in rows) * (1 - self.floor)

    def _try(self, candidate: CandidatePath, named: bool) -> Trial:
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
            draft = Draft(candidate.skeleton, slots, named=named)
            denied, worth = self.denials.denied(draft, matches), np.zeros(len(rows))
            new = self._new(rows[seen & ~denied], fit) - first
            worth[new] = hit.take(new) - self.floor
            draft, passed = narrow(draft, matches, features, ends[fit], worth)
            if not self.denials.overruled(draft, matches, self.label.take(rows), seen & passed & denied):
                draft, passed = replace(draft, guarded=True), passed & ~denied
            fits.append(rows[passed])
            unseen.append(rows[passed & ~seen])
            gain += float((self.hit.take(self._new(unseen[-1], fit)) - self.floor).sum())
        return Trial(gain, draft, passed, fits, np.concatenate(unseen))


def _units(gold: Gold) -> Ints:
    """What shares a fold: a document's sentences, and copies of one, or they would vouch for each other."""
    sentences = gold.corpus.sentences
    if gold.documents is not None:
        (units,) = units_of([sentences["sentence"]], [gold.documents])
        if units.max() + 1 >= FOLDS:
            return units
        # Files that were pooled pass for documents.
        if sentences["source"].n_unique() == 1:
            message = f"{gold.name} has too few documents ({units.max() + 1}) to tell the gains on new ones"
            warnings.warn(f"{message}; these are on new sentences of the same", RuledslWarning, stacklevel=2)
    return sentences["sentence"].rank("dense").to_numpy().astype(np.intp) - 1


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


class UnionScorer:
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
