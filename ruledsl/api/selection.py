"""Choosing which rules to keep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ruledsl.ablation.options import SelectOptions
from ruledsl.ablation.selection import Selection, Selector
from ruledsl.activity import Progress
from ruledsl.api.evaluation import Golds
from ruledsl.api.experiment import Experiment
from ruledsl.api.options import options_of, takes
from ruledsl.api.rules import Rules
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.units import units_of
from ruledsl.files import StrPath


@takes(SelectOptions)
def select(
    rules: Rules | StrPath,
    golds: Golds,
    *,
    progress: Progress | None = None,
    report: StrPath | None = None,
    **keywords: Any,
) -> Selection[Rules]:
    """Find the rule sets that no smaller or equal set beats on every corpus, and recommend one.

    `report` names a web page to write. The reading options are those of `read`.
    """
    options = options_of(SelectOptions, keywords)
    experiment = Experiment(rules, options)
    labelled = experiment.read(golds, report)
    result = select_among(experiment, labelled, options, progress)
    if report:
        from ruledsl.render.html import pages

        pages.write_selection(report, result, labelled, options.part)
    return result


def select_among(
    experiment: Experiment, golds: Sequence[Gold], options: SelectOptions, progress: Progress | None = None
) -> Selection[Rules]:
    """As `select`, on corpora that are already read."""
    units = units_of(
        [gold.corpus.sentences["sentence"] for gold in golds], [gold.documents for gold in golds]
    )
    evaluator = experiment.evaluator(golds, options.metric)
    return Selector(experiment.rules, evaluator, units, options.folds, options.seed).select(progress)
