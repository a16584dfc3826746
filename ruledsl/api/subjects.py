"""Extraction rules and labelled corpora, in the form that the statistics take."""

from __future__ import annotations

from typing import cast

import numpy as np

from ruledsl.activity import Progress
from ruledsl.api.evaluation import Golds, golds_for
from ruledsl.api.rules import Names, Rules, load
from ruledsl.arrays import Bools
from ruledsl.corpus.labels.gold import Gold
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath
from ruledsl.scoring.modes import checked_mode, mode_for
from ruledsl.scoring.subsets import SubsetScorer
from ruledsl.statistics.conduct import RuleConduct
from ruledsl.statistics.firing import branching
from ruledsl.statistics.subjects import Scorer, Subject


class Experiment:
    """The chosen rules and match mode, checked before any corpus is parsed."""

    def __init__(
        self, rules: Rules | StrPath, match: str | None, only: Names, without: Names, options: ReadOptions
    ) -> None:
        self.match = None if match is None else checked_mode(match)
        self.rules = load(rules).choose(only, without)
        self.options = options
        if not self.rules.names:
            raise RuledslError("there are no rules to test")
        self.costly: Bools = np.isin(np.arange(len(self.rules)), branching(self.rules.ruleset))

    def read(self, golds: Golds, part: str | None) -> list[Gold]:
        return golds_for(self.rules, golds, self.options, part)

    def subject(self, gold: Gold) -> Subject:
        ruleset, mode = self.rules.ruleset, mode_for(gold, self.match)

        def scorer(subsets: Bools, progress: Progress) -> Scorer:
            return SubsetScorer(ruleset, gold, mode, subsets, progress)

        def conduct(scorer: Scorer, subsets: Bools) -> RuleConduct:
            return RuleConduct(ruleset, gold, mode, cast(SubsetScorer, scorer).provenance.fired, subsets)

        return Subject(gold.name, scorer, mode, conduct)
