"""Both tests of every set of rules on every corpus, from one scorer a corpus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.ablation import shapley
from ruledsl.ablation.advice import Advice, Adviser
from ruledsl.ablation.datasets import (
    Dataset,
    Redundancy,
    RedundancyTest,
    Scorer,
    counts_around,
    score,
    share_of,
    stacked,
    without,
)
from ruledsl.ablation.design import Design, Tested, around, every_subset
from ruledsl.ablation.effects import PairedTest, judged, measure
from ruledsl.ablation.evaluator import Evaluator
from ruledsl.ablation.evidence import fewest_units, pooled
from ruledsl.ablation.interactions import PairAnalysis
from ruledsl.ablation.intervals import FEWEST_DIFFERING
from ruledsl.ablation.options import SignificanceOptions
from ruledsl.ablation.paired import holm, shuffles_for
from ruledsl.ablation.redundancy import ScoreRedundancy
from ruledsl.ablation.results import CorpusOverview, CorpusResult, Significance, collect, with_members
from ruledsl.ablation.shift import Shift, shifts
from ruledsl.activity import Progress
from ruledsl.evaluation.units import units_of


class _Findings(NamedTuple):
    """The tests on one dataset, before Holm's correction over all."""

    overview: CorpusOverview
    shifts: Mapping[Tested, Shift]
    paired: Mapping[Tested, PairedTest]
    redundancies: Mapping[Tested, Redundancy | None]
    values: shapley.Shapley
    redundancy_test: RedundancyTest
    texts: pl.Series


class Ablation:
    """One significance run: the `asked` sets of rules, tested over a design's subsets on every dataset."""

    def __init__(
        self, evaluator: Evaluator, asked: Sequence[Tested], design: Design, options: SignificanceOptions
    ) -> None:
        self.evaluator, self.asked, self.design, self.options = evaluator, asked, design, options
        self.names = names = evaluator.names
        self.tests = with_members(asked)
        self._absent = without(len(names), [(), *self.tests])
        self._pairs = PairAnalysis(names, {rule for tested in asked for rule in tested})
        self._fewest = fewest_units(len(self.tests) * len(evaluator.datasets), options.alpha)
        self._orders = None
        if design.kind == "all":
            self._wanted = design.subsets
        elif len(names) <= shapley.EXACT_RULES:
            self._wanted = every_subset(len(names))
        else:
            self._orders = shapley.Orders(evaluator.costly, options.seed)
            parts = [design.subsets, self._orders.subsets, self._pairs.subsets, self._absent]
            if design.centres is not None:
                parts.insert(0, around(design.centres, evaluator.costly))
            self._wanted = np.concatenate(parts)

    def run(self, progress: Progress | None = None) -> Significance:
        evaluator, datasets = self.evaluator, self.evaluator.datasets
        shuffles = shuffles_for(len(self.tests) * len(datasets), self.options.alpha)
        # Matching takes most of the time.
        scorers = evaluator.match(self._wanted, share_of(progress, 0, 1.5)).scorers
        findings = []
        for dataset, scorer in zip(datasets, scorers, strict=True):
            findings.append(self._examine(dataset, scorer, shuffles))
            share_of(progress, 4, 6)(len(findings), len(datasets))
        advice = self._advice(findings)
        share_of(progress, 0, 1)(1, 1)
        p = np.array([[found.paired[tested].p for tested in self.tests] for found in findings])
        corpora = [
            {
                tested: self._result(found, tested, p_holm)
                for tested, p_holm in zip(self.tests, row.tolist(), strict=True)
            }
            for found, row in zip(findings, holm(p.ravel()).reshape(p.shape), strict=True)
        ]
        return Significance(
            collect(self.names, self.asked, corpora),
            self.options,
            self.design.kind,
            self.names,
            self.design.size,
            tuple(found.overview for found in findings),
            advice,
            self._removable(advice),
            self._fewest,
        )

    def _examine(self, dataset: Dataset, scorer: Scorer, shuffles: int) -> _Findings:
        options, metric = self.options, self.options.effect_metric
        design = self.design
        tally = scorer.totals(design.subsets) if len(design.subsets) else None
        scores = [tally.metric(options.shift_metric)] if tally else []
        if design.centres is not None:
            scores.append(score(counts_around(scorer, design.centres), options.shift_metric).ravel())
        shifted = shifts(np.concatenate(scores), design, self.tests, options)
        if self._orders:
            values = self._orders.estimate(lambda subsets: scorer.totals(subsets).metric(metric))
        else:
            every = tally if tally and design.kind == "all" else scorer.totals(self._wanted)
            values = shapley.exact(every.metric(metric))
        pairs = self._pairs.pairs(scorer.totals(self._pairs.subsets), metric)
        counts = stacked(scorer.by_sentence(self._absent))
        texts = dataset.texts
        if texts is None:
            texts = f"{id(dataset)}:" + pl.Series(np.arange(counts.shape[1])).cast(pl.String)
        units = pooled(counts, units_of([texts], [dataset.documents])[0])
        measured = measure(units[0], units[1:], metric, shuffles, options.seed, dataset.unit)
        redundancy_test = (
            dataset.redundancy_test(scorer, self._wanted)
            if dataset.redundancy_test
            else ScoreRedundancy(dataset, len(self.names))
        )
        redundancies = {
            tested: redundancy_test.redundancy(tested, np.abs(absent - counts[0]).max(initial=0) < 1e-9)
            for tested, absent in zip(self.tests, counts[1:], strict=True)
        }
        overview = CorpusOverview(
            dataset.name,
            dataset.match,
            len(texts),
            len(np.unique(units_of([texts])[0])),
            dataset.unit,
            units.shape[1],
            units.shape[1] < self._fewest,
            measured[0].score_with,
            pairs,
        )
        paired = dict(zip(self.tests, measured, strict=True))
        return _Findings(overview, shifted, paired, redundancies, values, redundancy_test, texts)

    def _result(self, found: _Findings, tested: Tested, p_holm: float) -> CorpusResult:
        value, redundancy = found.values.of(tested), found.redundancies[tested]
        effect = judged(
            found.paired[tested], p_holm, self.options.alpha, value, redundancy, self.evaluator.all_names
        )
        shift = found.shifts[tested]
        if effect.verdict == "never fires":
            # In listed subsets, a dead rule can look significant by being listed beside good ones.
            shift = replace(shift, test=replace(shift.test, significant=False))
        return CorpusResult(found.overview.corpus, shift, found.overview.match, effect)

    def _advice(self, findings: Sequence[_Findings]) -> Advice:
        """The advice weighs every rule, so that it is the same whichever are tested."""
        units = units_of(
            [each.texts for each in findings], [each.documents for each in self.evaluator.datasets]
        )

        def is_spare(rule: int) -> bool:
            found = [
                each.redundancies.get((rule,)) or each.redundancy_test.redundancy((rule,), True)
                for each in findings
            ]
            if any(each.verdict == "shadowed" for each in found if each):
                return True
            covered = {
                unit for own, each in zip(units, found, strict=True) if each for unit in own[each.sentences]
            }
            return len(covered) >= FEWEST_DIFFERING

        return Adviser(self.evaluator, units, self.options.seed).advise(is_spare)

    def _removable(self, advice: Advice) -> tuple[str, ...]:
        pair = np.array([self.evaluator.everything, ~np.isin(self.names, advice.no_change)])
        return advice.no_change if advice.no_change and self.evaluator.same_output(pair)[1] else ()
