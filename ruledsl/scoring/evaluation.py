"""Scores one run of the rules against labelled triples: overall, for each rule, and error by error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl
from polars import col

from ruledsl.corpus.gold import LABELLED_SCHEMA, SLOTS, Gold
from ruledsl.language import ast
from ruledsl.scoring.modes import judge, mode_for
from ruledsl.scoring.tally import METRICS, Tally

Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Score:
    """Counts and the figures that follow from them. An undefined figure is None."""

    gold: int
    extracted: int
    correct: int
    ratio: float | None = field(init=False)
    precision: float | None = field(init=False)
    f1: float | None = field(init=False)

    def __post_init__(self) -> None:
        vars(self).update(Tally.of(self.gold, self.extracted, self.correct).figures())

    def figures(self) -> Json:
        return {name: getattr(self, name) for name in ("gold", "extracted", "correct", *METRICS)}


@dataclass(frozen=True)
class RuleScore:
    """One rule's share of the run. A merge, link or drop rule has no triples, so its figures are None."""

    rule: str
    action: str
    extracted: int | None = None
    correct: int | None = None
    unique: int | None = None  # correct triples that no other rule gave
    ratio: float | None = None
    precision: float | None = None
    f1: float | None = None


@dataclass(frozen=True, eq=False)
class CorpusScore(Score):
    corpus: str
    match: str
    rules: dict[str, RuleScore] = field(repr=False)
    _gold: Gold = field(repr=False)
    _judged: pl.DataFrame = field(repr=False)

    @cached_property
    def errors(self) -> pl.DataFrame:
        """The missed and the wrong triples in sentence order; `error` says which.

        `repeat` marks a labelled triple that equals an earlier one under the mode, and so is always missed.
        """
        labelled = self._gold.triples
        missed = (
            labelled.select(LABELLED_SCHEMA.names())
            .with_row_index("row")
            .with_columns(repeat=col("row") != pl.Series(judge(labelled, self._gold, self.match).hit))
            .filter(~col("row").is_in(self._judged["hit"].implode()))
            .with_columns(error=pl.lit("missed"), rules=pl.lit([], pl.List(pl.String)))
        )
        wrong = (
            self._judged.filter(col("hit") < 0)
            .group_by("key", maintain_order=True)
            .agg(col(LABELLED_SCHEMA.names()).first(), col("rules").explode().unique(maintain_order=True))
            .with_columns(error=pl.lit("wrong"), repeat=False)
        )
        kept = ["sentence_index", "error", *SLOTS, "rules", "repeat"]
        errors = pl.concat([missed.select(kept), wrong.select(kept)], how="vertical_relaxed")
        errors = errors.sort("sentence_index", maintain_order=True)
        return (
            self._gold.corpus.sentences[errors["sentence_index"]]
            .select("sentence_id", "sentence")
            .hstack(errors)
        )

    def to_json(self, errors: bool = False) -> Json:
        result = {"corpus": self.corpus, "match": self.match, **self.figures()}
        result["rules"] = [dict(vars(rule)) for rule in self.rules.values()]
        if errors:
            for kind, other in (("missed", "rules"), ("wrong", "repeat")):
                rows = self.errors.filter(error=kind)
                result[kind] = rows.drop("sentence_index", "error", other).to_dicts()
        return result


@dataclass(frozen=True, eq=False)
class Evaluation(Score):
    """The score of each corpus. Its own counts and figures are those of all the corpora together."""

    corpora: tuple[CorpusScore, ...] = field(repr=False)

    @classmethod
    def of(cls, corpora: Sequence[CorpusScore]) -> Evaluation:
        return cls(
            sum(corpus.gold for corpus in corpora),
            sum(corpus.extracted for corpus in corpora),
            sum(corpus.correct for corpus in corpora),
            tuple(corpora),
        )

    def to_json(self, errors: bool = False) -> Json:
        """What `ruledsl evaluate --format json` prints, with or without `--errors`."""
        return {"corpora": [corpus.to_json(errors) for corpus in self.corpora], "total": self.figures()}


def score(rules: Sequence[ast.Rule], triples: pl.DataFrame, gold: Gold, mode: str | None) -> CorpusScore:
    """Score the triples (`sentence_index`, the slots and `rules`) that these rules gave on `gold`."""
    key, hit = judge(triples, gold, mode)
    judged = triples.select(*LABELLED_SCHEMA.names(), "rules").with_columns(key=key, hit=hit)
    keys = judged.select("key", correct=col("hit") >= 0).unique()
    counts = (
        judged.select("key", "rules", correct=col("hit") >= 0)
        .explode("rules")
        .unique()
        .with_columns(unique=col("correct") & col("key").is_unique())
        .group_by("rules")
        .agg(pl.len(), col("correct", "unique").sum())
        .rows_by_key("rules", unique=True)
    )
    rows = {}
    for rule in rules:
        name, action = rule.name.text, type(rule.action).__name__.lower()
        if isinstance(rule.action, ast.Extract):
            extracted, correct, unique = counts.get(name, (0, 0, 0))
            figures = Tally.of(len(gold.triples), extracted, correct).figures()
            rows[name] = RuleScore(name, action, extracted, correct, unique, **figures)
        else:
            rows[name] = RuleScore(name, action)
    hits = int(keys["correct"].sum())
    return CorpusScore(
        len(gold.triples), len(keys), hits, gold.name, mode_for(gold, mode), rows, gold, judged
    )
