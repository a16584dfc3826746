"""Both tests of every set of rules on every corpus, from one scorer a corpus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.ablation import shapley
from ruledsl.ablation.advice import Advice, Adviser
from ruledsl.ablation.datasets import Conduct, Dataset, Scorer, Standing, share_of, stacked, without
from ruledsl.ablation.design import Design, Tested, every_subset
from ruledsl.ablation.effects import Change, judged, measure
from ruledsl.ablation.evaluator import Evaluator
from ruledsl.ablation.interactions import Pairing
from ruledsl.ablation.intervals import FEWEST_DIFFERING
from ruledsl.ablation.paired import holm, shuffles_for
from ruledsl.ablation.redundancy import ScoreConduct
from ruledsl.ablation.results import CorpusResult, Overview, Significance, collect, with_members
from ruledsl.ablation.shift import Settings, Shift, shifts
from ruledsl.ablation.units import pooled, units_of
from ruledsl.activity import Progress
from ruledsl.arrays import Bools


class _Findings(NamedTuple):
    overview: Overview
    shifts: Mapping[Tested, Shift]
    changes: Mapping[Tested, Change]
    standings: Mapping[Tested, Standing | None]
    values: shapley.Shapley
    conduct: Conduct


class Study:
    """`costly` marks the rules whose combinations a scorer pays for."""

    def __init__(
        self, names: Sequence[str], asked: Sequence[Tested], design: Design, settings: Settings, costly: Bools
    ) -> None:
        self.names, self.asked, self.design, self.settings = tuple(names), asked, design, settings
        self.tests = with_members(asked)
        self._absent = without(len(names), [(), *self.tests])
        self._pairing = Pairing(names, {rule for tested in asked for rule in tested})
        self._orders = None
        if design.kind == "all":
            self._wanted = design.subsets
        elif len(names) <= shapley.EXACT_RULES:
            self._wanted = every_subset(len(names))
        else:
            self._orders = shapley.Orders(costly, settings.seed)
            parts = design.subsets, self._orders.subsets, self._pairing.subsets, self._absent
            self._wanted = np.concatenate(parts)

    def run(self, evaluator: Evaluator, progress: Progress | None = None) -> Significance:
        subjects = evaluator.subjects
        shuffles = shuffles_for(len(self.tests) * len(subjects), self.settings.alpha)
        # Matching takes most of the time.
        scorers = evaluator.match(self._wanted, share_of(progress, 0, 1.5)).scorers
        findings = []
        for subject, scorer in zip(subjects, scorers, strict=True):
            findings.append(self._examine(subject, scorer, shuffles))
            share_of(progress, 4, 6)(len(findings), len(subjects))
        advice = self._advice(evaluator, findings)
        share_of(progress, 0, 1)(1, 1)
        p = np.array([[found.changes[tested].p for tested in self.tests] for found in findings])
        corpora = [
            {
                tested: self._result(found, tested, p_holm, evaluator.all_names)
                for tested, p_holm in zip(self.tests, row.tolist(), strict=True)
            }
            for found, row in zip(findings, holm(p.ravel()).reshape(p.shape), strict=True)
        ]
        return Significance(
            collect(self.names, self.asked, corpora),
            self.settings,
            self.design.kind,
            self.names,
            self.design.size,
            tuple(found.overview for found in findings),
            advice,
            self._removable(evaluator, advice),
        )

    def _examine(self, subject: Dataset, scorer: Scorer, shuffles: int) -> _Findings:
        settings, metric = self.settings, self.settings.effect_metric
        tally = scorer.totals(self.design.subsets)
        shifted = shifts(tally.metric(settings.metric), self.design, self.tests, settings)
        if self._orders:
            values = self._orders.estimate(scorer.totals(self._orders.subsets).metric(metric))
        else:
            every = tally if self.design.kind == "all" else scorer.totals(self._wanted)
            values = shapley.exact(every.metric(metric))
        pairs = self._pairing.pairs(scorer.totals(self._pairing.subsets), metric)
        counts = stacked(scorer.by_sentence(self._absent))
        units = counts if subject.texts is None else pooled(counts, units_of([subject.texts])[0])
        measured = measure(units[0], units[1:], metric, shuffles, settings.seed)
        conduct = (
            subject.conduct(scorer, self._wanted)
            if subject.conduct
            else ScoreConduct(subject, len(self.names))
        )
        standings = {
            tested: conduct.standing(tested, np.abs(absent - counts[0]).max(initial=0) < 1e-9)
            for tested, absent in zip(self.tests, counts[1:], strict=True)
        }
        overview = Overview(
            subject.name, subject.match, counts.shape[1], units.shape[1], measured[0].score_with, pairs
        )
        changes = dict(zip(self.tests, measured, strict=True))
        return _Findings(overview, shifted, changes, standings, values, conduct)

    def _result(self, found: _Findings, tested: Tested, p_holm: float, names: Sequence[str]) -> CorpusResult:
        value, standing = found.values.of(tested), found.standings[tested]
        effect = judged(found.changes[tested], p_holm, self.settings.alpha, value, standing, names)
        shift = found.shifts[tested]
        if effect.verdict == "never fires":
            # In listed subsets, a dead rule can look significant by being listed beside good ones.
            shift = replace(shift, test=replace(shift.test, significant=False))
        return CorpusResult(found.overview.corpus, shift, found.overview.match, effect)

    def _advice(self, evaluator: Evaluator, findings: Sequence[_Findings]) -> Advice:
        """The advice weighs every rule, so that it is the same whichever are tested."""

        def is_spare(rule: int) -> bool:
            found = [each.standings.get((rule,)) or each.conduct.standing((rule,), True) for each in findings]
            standings = [each for each in found if each]
            shadowed = any(each.verdict == "shadowed" for each in standings)
            return shadowed or sum(each.sentences for each in standings) >= FEWEST_DIFFERING

        texts = [
            pl.Series([f"{number} {n}" for n in range(found.overview.sentences)])
            if subject.texts is None
            else subject.texts
            for number, (subject, found) in enumerate(zip(evaluator.subjects, findings, strict=True))
        ]
        return Adviser(evaluator, units_of(texts), self.settings.seed).advise(is_spare)

    def _removable(self, evaluator: Evaluator, advice: Advice) -> tuple[str, ...]:
        pair = np.array([evaluator.everything, ~np.isin(self.names, advice.no_change)])
        return advice.no_change if advice.no_change and evaluator.same_output(pair)[1] else ()
