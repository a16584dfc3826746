"""Testing clue rules, with learning accuracy as the ratio."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Unpack

from ruledsl.ablation.datasets import Dataset
from ruledsl.ablation.listed import Names
from ruledsl.activity import Progress
from ruledsl.api.learning import GoldClasses, Paths, load_ontology, prepare
from ruledsl.api.options import Reading, read_options
from ruledsl.api.reading import Readable
from ruledsl.api.results import Significance
from ruledsl.api.rules import Rules, load
from ruledsl.api.significance import significance_of_scorers
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath
from ruledsl.ontology.knowledge import Knowledge
from ruledsl.ontology.subsets import ClueScorer


def significance_of_clues(
    rules: Rules | StrPath,
    corpus: Readable,
    ontology: Paths | Knowledge,
    gold: GoldClasses,
    test: str | Iterable[Names] | None = None,
    *,
    known: Paths = (),
    subsets: int | StrPath | Iterable[Names] | None = None,
    alpha: float = 0.1,
    seed: int = 0,
    metric: str | None = None,
    classes: str | Sequence[float] | None = None,
    only: Names | None = None,
    without: Names | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Significance:
    """As `significance`, for the rules that have a quality label. The other rules always run."""
    chosen, options = load(rules).choose(only, without), read_options(reading)
    clue_rules = [rule for rule in chosen.ruleset.rules if rule.quality]
    if name := next((rule.name.text for rule in clue_rules if rule.overrides), None):
        raise RuledslError(f"`{name}` overrides other rules, so it can't be tested apart from them")
    study, judge = prepare(corpus, load_ontology(ontology, known), chosen, None, gold, options)
    if judge is None:
        raise RuledslError("testing clue rules takes the terms' right classes", hint="add --gold FILE")
    names = [rule.name.text for rule in clue_rules]
    scorer = ClueScorer(study, study.clues(chosen.ruleset), judge, names)
    subject = Dataset("<gold>" if isinstance(gold, Mapping) else str(gold), lambda *_: scorer)
    return significance_of_scorers(
        names,
        [subject],
        test,
        subsets=subsets,
        alpha=alpha,
        seed=seed,
        metric=metric or "ratio",
        classes=classes,
        progress=progress,
        encoding=options.encoding,
        fixed=[rule.name.text for rule in clue_rules if rule.fixed],
    )
