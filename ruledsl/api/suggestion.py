"""Suggesting rules, from labelled triples or from one example."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import polars as pl

from ruledsl.activity import Progress
from ruledsl.api.evaluation import Golds, scored_golds
from ruledsl.api.labels import gold_inputs
from ruledsl.api.options import Reading, read_options
from ruledsl.api.rules import Names, Rules, load, loads
from ruledsl.corpus.batching import concatenate
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.text.parsing import parse_sentences
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.reading import split_triples
from ruledsl.evaluation.modes import checked_mode, mode_for
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.files import StrPath
from ruledsl.synthesis.induction import suggestions
from ruledsl.synthesis.induction.single import from_example
from ruledsl.synthesis.induction.suggestions import Suggestions
from ruledsl.synthesis.relations.suggestions import suggest_relations

MIN_PRECISION = 0.2


def suggest(
    rules: Rules | StrPath,
    golds: Golds,
    match: str | None = None,
    *,
    part: str | None = None,
    corpus: Any = None,
    seed: int = 0,
    min_precision: float | None = None,
    only: Names = None,
    without: Names = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Suggestions:
    """New rules for the labelled triples that `rules` miss. The result's `text` can be added to their file.

    `seed` deals the documents, or else the sentences, into folds. `corpus` is as in `evaluate`, and
    `reading` takes the options of `read`.
    """
    match = None if match is None else checked_mode(match)
    floor = MIN_PRECISION if min_precision is None else min_precision
    if not 0 <= floor < 1:
        raise RuledslError(f"--min-precision must be at least 0 and less than 1, not {floor}")
    if seed < 0:
        raise RuledslError(f"--seed must not be negative, but it is {seed}")
    chosen, options = load(rules).choose(only, without), read_options(reading)
    labels = EvaluateOptions(part=part, corpus=corpus, reading=options)
    read = scored_golds(
        chosen, gold_inputs(golds, labels), labels, ("pos", "tag", "ent", "lower"), require=False
    )
    gold = _pooled([each.counting(()) for each in read])  # New rules have no fields.
    chosen = chosen.suited(gold.corpus)

    def parse(sentences: list[str]) -> Corpus | None:
        try:
            return parse_sentences(sentences, options, "<examples>")
        except RuledslError as error:
            warnings.warn(
                f"the examples are given as comments: {error.message}", RuledslWarning, stacklevel=2
            )
            return None

    mode = mode_for(gold, match)
    if mode == "ids":
        return suggest_relations(chosen.program, chosen.ruleset, gold, seed, floor, progress)
    return suggestions.suggest(chosen.program, chosen.ruleset, gold, mode, parse, seed, floor, progress)


def suggest_rule(
    sentence: str,
    triple: str | Sequence[str],
    rules: Rules | StrPath | None = None,
    *,
    only: Names = None,
    without: Names = None,
    **reading: Unpack[Reading],
) -> Suggestions:
    """A rule that gives `triple` ("subject | relation | object") on `sentence`, alone or added to `rules`."""
    chosen = loads("") if rules is None else load(rules).choose(only, without)
    slots = split_triples(pl.Series([triple]))[0].to_list() if isinstance(triple, str) else list(triple)
    if len(slots) != 3 or not all(map(str.strip, slots)):
        raise RuledslError(
            "a triple has 3 slots, none empty", hint='write it as "subject | relation | object"'
        )
    if not sentence.strip():
        raise RuledslError("the example sentence is empty")
    corpus = parse_sentences([sentence], read_options(reading), "<example>")
    subject, relation, object_ = (" ".join(slot.split()) for slot in slots)
    chosen = chosen.suited(corpus)
    chosen.vet(corpus)
    return from_example(chosen.program, chosen.ruleset, corpus, (subject, relation, object_))


def _pooled(golds: Sequence[Gold]) -> Gold:
    if len({gold.mode for gold in golds}) > 1:
        raise RuledslError(
            "a benchmark's file can't be pooled with labels of another kind", hint="give one kind at a time"
        )
    triples, first = [], 0
    for gold in golds:
        triples.append(gold.triples.with_columns(pl.col("sentence_index") + first))
        first += len(gold.corpus)
    name, corpus = ", ".join(gold.name for gold in golds), concatenate([gold.corpus for gold in golds])
    return replace(golds[0], name=name, corpus=corpus, triples=pl.concat(triples))
