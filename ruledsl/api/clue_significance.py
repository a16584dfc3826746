"""Testing clue rules, with learning accuracy as the ratio."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ruledsl.ablation.datasets import Dataset
from ruledsl.ablation.options import SignificanceOptions
from ruledsl.ablation.results import Significance
from ruledsl.activity import Progress
from ruledsl.api.learning import GoldClasses, Paths, load_ontology, prepare, with_mentions
from ruledsl.api.options import options_of, takes
from ruledsl.api.reading import Readable
from ruledsl.api.rules import Rules, load
from ruledsl.api.significance import Tests, significance_of_scorers
from ruledsl.corpus.knowledge.tables import Knowledge
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath
from ruledsl.ontology.clue_ablation import ClueScorer


@takes(SignificanceOptions, without=("match", "part", "min_confidence"))
def significance_of_clues(
    rules: Rules | StrPath,
    corpus: Readable,
    ontology: Paths | Knowledge,
    gold: GoldClasses,
    test: Tests = None,
    *,
    known: Paths = (),
    progress: Progress | None = None,
    **keywords: Any,
) -> Significance:
    """As `significance`, for the rules that have a quality label. The other rules always run."""
    options = options_of(SignificanceOptions, keywords, test=test)
    chosen = load(rules).choose(options.only, options.without)
    clue_rules = [rule for rule in chosen.ruleset.rules if rule.quality]
    if name := next((rule.name.text for rule in clue_rules if rule.overrides), None):
        raise RuledslError(f"`{name}` overrides other rules, so it can't be tested apart from them")
    task, judge = prepare(corpus, load_ontology(ontology, known), chosen, None, gold, options.reading)
    if judge is None:
        raise RuledslError("testing clue rules takes the terms' right classes", hint="add --gold FILE")
    names = [rule.name.text for rule in clue_rules]
    scorer = ClueScorer(task, task.clues(with_mentions(chosen)), judge, names)
    dataset = Dataset("<gold>" if isinstance(gold, Mapping) else str(gold), lambda *_: scorer)
    fixed = [rule.name.text for rule in clue_rules if rule.fixed]
    options = replace(options, metric=options.shift_metric)
    return significance_of_scorers(names, [dataset], fixed=fixed, progress=progress, options=options)
