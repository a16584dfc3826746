"""Learning the classes of unknown terms from Python."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from ruledsl import limits
from ruledsl.api.options import Reading, read_options
from ruledsl.api.reading import Readable, batches
from ruledsl.api.rules import Names, Rules, load
from ruledsl.corpus.batching import collect
from ruledsl.corpus.knowledge.labels import spaced
from ruledsl.corpus.knowledge.tables import Knowledge, read_knowledge
from ruledsl.corpus.options import DEFAULT_MODEL, ReadOptions
from ruledsl.corpus.text.models import load_model
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import RuledslError, RuledslWarning, abridged
from ruledsl.files import StrPath
from ruledsl.ontology.evidence.lexicon import Vectors
from ruledsl.ontology.evidence.marking import with_each_type
from ruledsl.ontology.evidence.term_discovery import unknown_names
from ruledsl.ontology.learner import SETTINGS
from ruledsl.ontology.learning_result import Learning
from ruledsl.ontology.measures import ClassScorer
from ruledsl.ontology.task import LearningTask
from ruledsl.ontology.terms import gold_classes, read_classes, read_terms

Paths = StrPath | Sequence[StrPath]
Terms = StrPath | Iterable[str] | None
GoldClasses = StrPath | Mapping[str, str] | None

CYCLES = 2


def _paths(given: Paths) -> list[StrPath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def load_ontology(ontology: Paths | Knowledge, known: Paths = ()) -> Knowledge:
    """Read classes, properties and known instances from Turtle, RDF/XML, JSON-LD or OBO files."""
    if not isinstance(ontology, Knowledge):
        if not _paths(ontology):
            raise RuledslError("no ontology is given")
        return read_knowledge([*_paths(ontology), *_paths(known)])
    return read_knowledge([*ontology.statements.files, *_paths(known)]) if known else ontology


def _vectors(model: str) -> Vectors | None:
    """The model's word vectors. The default model has none, and parsed input should not wait for it."""
    if model == DEFAULT_MODEL or not (vocab := load_model(model).vocab).vectors.shape[0]:
        return None

    def look_up(words: Sequence[str]) -> NDArray[Any]:
        # Labels are compared in lower case, but a German noun has its vector under the capital.
        found = [vocab.get_vector(word if vocab.has_vector(word) else word.capitalize()) for word in words]
        return np.array(found, np.float32).reshape(len(words), vocab.vectors.shape[1])

    return look_up


def _warn_of(names: Sequence[str], what: str) -> None:
    if names:
        warnings.warn(f"{what}: {', '.join(abridged(names, 5))}", RuledslWarning, stacklevel=4)


@cache
def _term_rules() -> Rules:
    return load("std:concepts-terms")


def with_mentions(rules: Rules) -> RuleSet:
    """Clue rules, after those that make each mention one node."""
    return RuleSet([*_term_rules().ruleset.rules, *rules.ruleset.rules])


def prepare(
    corpus: Readable,
    knowledge: Knowledge,
    rules: Rules,
    terms: Terms,
    gold: GoldClasses,
    options: ReadOptions,
) -> tuple[LearningTask, ClassScorer | None]:
    """Find the mentions. The small inputs are read first, so that their mistakes show at once."""
    if not any(rule.quality for rule in rules.ruleset.rules):
        hint = "give the clue rules a label, as in `rule copula quality COPULA: ...`"
        raise RuledslError("no rule has a quality label", rules.program.files[-1].source.name, hint=hint)
    answers: dict[str, list[int]] = {}
    if isinstance(gold, Mapping):
        answers = gold_classes([(term, name, None) for term, name in gold.items()], knowledge, None)
    elif gold is not None:
        answers = gold_classes(read_classes(gold, options.encoding), knowledge, gold)
    listed = read_terms(terms, options.encoding) if isinstance(terms, str | os.PathLike) else terms
    names = list(dict.fromkeys(filter(None, map(spaced, answers if listed is None else listed))))
    numbered = {i: answers[name] for i, name in enumerate(names) if name in answers}
    if gold is not None and not numbered:
        raise RuledslError("none of the terms has a gold class", None if isinstance(gold, Mapping) else gold)
    _warn_of(sorted(answers.keys() - set(names)), "not scored, as they are not among the terms")

    # Each batch is admitted alone, since a joined corpus forgets its parsers if they differ.
    parsed = collect(map(rules.admit, batches(corpus, replace(options, attributes=None))))
    rules.vet(with_each_type(parsed))
    knowledge = knowledge.in_language(parsed.language or rules.program.loaded.language)
    if listed is None and gold is None:
        names = unknown_names(parsed, knowledge)
    task = LearningTask(parsed, knowledge, names, _vectors(options.model))
    _warn_of(
        [names[i] for i in np.flatnonzero(task.frequency == 0)], "not found in the text, where case counts"
    )
    return task, ClassScorer(knowledge.hierarchy, numbered) if numbered else None


def learn(
    corpus: Readable,
    ontology: Paths | Knowledge,
    *,
    terms: Terms = None,
    known: Paths = (),
    gold: GoldClasses = None,
    rules: StrPath | Rules = "std:concepts",
    setting: str = "posterior",
    cycles: int = CYCLES,
    only: Names = None,
    without: Names = None,
    **reading: Unpack[Reading],
) -> Learning:
    """Place terms in an ontology: those in `terms`, else those in `gold`, else every unknown name.

    `terms` is a file or a list, and `gold` a file or a mapping from terms to classes. `known` names files
    of instances, such as one that `Learning.save` wrote. Other keywords are those of `read`.
    """
    if setting not in SETTINGS:
        raise RuledslError(f"unknown setting `{setting}`", hint=f"the settings are {', '.join(SETTINGS)}")
    if not 1 <= cycles <= limits.CYCLES:
        raise RuledslError(f"the number of cycles must be from 1 to {limits.CYCLES}")
    chosen = load(rules).choose(only, without)
    task, judge = prepare(corpus, load_ontology(ontology, known), chosen, terms, gold, read_options(reading))
    return Learning(task, task.learner(task.clues(with_mentions(chosen))), setting, cycles, judge)
