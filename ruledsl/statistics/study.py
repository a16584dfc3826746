"""Both tests of every set of rules on every corpus, from one scorer a corpus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruledsl.activity import Progress
from ruledsl.arrays import Bools
from ruledsl.statistics import shapley
from ruledsl.statistics.conduct import ScoreConduct
from ruledsl.statistics.design import Design, Tested, every_subset
from ruledsl.statistics.effects import Change, judged, measure
from ruledsl.statistics.interplay import Pairing
from ruledsl.statistics.paired import holm, shuffles_for
from ruledsl.statistics.results import CorpusResult, Overview, Significance, collect, with_members
from ruledsl.statistics.shift import Settings, Shift, shifts
from ruledsl.statistics.subjects import Conduct, Standing, Subject, share_of, stacked, without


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

    def run(self, subjects: Sequence[Subject], progress: Progress | None = None) -> Significance:
        shuffles = shuffles_for(len(self.tests) * len(subjects), self.settings.alpha)
        findings = [
            self._examine(subject, shuffles, share_of(progress, number, len(subjects)))
            for number, subject in enumerate(subjects)
        ]
        p = np.array([[found.changes[tested].p for tested in self.tests] for found in findings])
        corpora = [
            {
                tested: self._result(found, tested, p_holm)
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
            self._removable(findings),
        )

    def _examine(self, subject: Subject, shuffles: int, progress: Progress) -> _Findings:
        settings, metric = self.settings, self.settings.effect_metric
        # Matching takes most of the time.
        scorer = subject.scorer(self._wanted, lambda done, total: progress(0.8 * done, total))
        tally = scorer.totals(self.design.subsets)
        shifted = shifts(tally.metric(settings.metric), self.design, self.tests, settings)
        progress(0.85, 1)
        if self._orders:
            values = self._orders.estimate(scorer.totals(self._orders.subsets).metric(metric))
        else:
            every = tally if self.design.kind == "all" else scorer.totals(self._wanted)
            values = shapley.exact(every.metric(metric))
        pairs = self._pairing.pairs(scorer.totals(self._pairing.subsets), metric)
        progress(0.9, 1)
        counts = stacked(scorer.by_sentence(self._absent))
        measured = measure(counts[0], counts[1:], metric, shuffles, settings.seed)
        progress(0.95, 1)
        conduct = (
            subject.conduct(scorer, self._wanted)
            if subject.conduct
            else ScoreConduct(subject, len(self.names))
        )
        standings = {
            tested: conduct.standing(tested, np.abs(absent - counts[0]).max(initial=0) < 1e-9)
            for tested, absent in zip(self.tests, counts[1:], strict=True)
        }
        progress(1, 1)
        overview = Overview(subject.name, subject.match, counts.shape[1], measured[0].score_with, pairs)
        changes = dict(zip(self.tests, measured, strict=True))
        return _Findings(overview, shifted, changes, standings, values, conduct)

    def _result(self, found: _Findings, tested: Tested, p_holm: float) -> CorpusResult:
        value, standing = found.values.of(tested), found.standings[tested]
        effect = judged(found.changes[tested], p_holm, self.settings.alpha, value, standing, self.names)
        shift = found.shifts[tested]
        if effect.verdict == "never fires":
            # In subsets that the user lists, it may keep better company than its absence does.
            shift = replace(shift, test=replace(shift.test, significant=False))
        return CorpusResult(found.overview.corpus, shift, found.overview.match, effect)

    def _removable(self, findings: Sequence[_Findings]) -> tuple[str, ...]:
        """Idle rules that can all go at once. Of rules that cover each other, the first in the file stays."""
        idle = {}
        for tested in self.tests:
            verdicts = [standing.verdict for found in findings if (standing := found.standings[tested])]
            if len(tested) == 1 and len(verdicts) == len(findings):
                idle[tested[0]] = "redundant" in verdicts
        gone: list[int] = []
        for rule in sorted(idle, key=lambda rule: (idle[rule], -rule)):
            if all(found.conduct.can_spare(rule, gone) for found in findings):
                gone.append(rule)
        return tuple(self.names[rule] for rule in sorted(gone))
