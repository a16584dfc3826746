"""Scores one run of the rules, or any system's output, against labelled triples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Ints, distinct
from ruledsl.compiler import ir
from ruledsl.engine.ruleset import MutedRule
from ruledsl.evaluation.carb import Pairing, pack
from ruledsl.evaluation.errors import counted_errors, credit_errors
from ruledsl.evaluation.facts import spelled_out
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.pooling import GoldFiles
from ruledsl.evaluation.modes import distinct_triples, judge, mode_for
from ruledsl.evaluation.tally import METRICS, Tally
from ruledsl.results import Json, Result, frame_of, json_of, plain

if TYPE_CHECKING:
    from ruledsl.evaluation.breakdown import Breakdown


@lru_cache(4096)
def _figures(*counts: float) -> dict[str, float | None]:
    return Tally(*map(np.asarray, counts)).figures()


@dataclass(frozen=True, eq=False)
class Score:
    """Counts and the figures that follow from them. An undefined figure is None.

    `correct` is the credit towards precision and `recalled` that towards the ratio. They are one whole
    number in every mode but `carb`.
    """

    gold: int
    extracted: int
    correct: float
    recalled: float
    ratio: float | None = field(init=False)
    precision: float | None = field(init=False)
    f1: float | None = field(init=False)

    def __post_init__(self) -> None:
        vars(self).update(_figures(self.gold, self.extracted, self.correct, self.recalled))

    def figures(self) -> Json:
        credit = ("correct", "recalled") if isinstance(self.correct, float) else ("correct",)
        return json_of(self, "gold", "extracted", *credit, *METRICS)


@dataclass(frozen=True)
class RuleScore:
    """One rule's share of the run. A merge, link or drop rule has no triples, so its figures are None."""

    rule: str
    action: str
    extracted: int | None = None
    correct: float | None = None
    unique: float | None = None  # the credit towards the ratio that no other rule's triples earn
    ratio: float | None = None
    precision: float | None = None
    f1: float | None = None


@dataclass(frozen=True)
class Ranking:
    """What CaRB reports of extractions with confidences."""

    threshold: float  # the one with the best F1
    auc: float  # the area under the curve of precision against recall
    whole: Score  # with no threshold


@dataclass(frozen=True, eq=False)
class CorpusScore(Score):
    """One corpus's score. With a `ranking`, the counts, figures and errors are those at its threshold."""

    corpus: str
    match: str
    _errors: Callable[[], pl.DataFrame] = field(repr=False)
    rules: dict[str, RuleScore] = field(repr=False, default_factory=dict)
    ranking: Ranking | None = None
    part: str | None = None
    breakdown: Breakdown | None = field(repr=False, default=None)

    @cached_property
    def errors(self) -> pl.DataFrame:
        """The missed and the wrong triples in sentence order; `error` says which.

        `repeat` marks a labelled triple that equals an earlier one under the mode, and so is always missed.
        In its place `carb` has the `credit` that a triple did earn, and the `partner` that gave it.
        """
        return self._errors()

    def to_json(self, errors: bool = False) -> Json:
        result = {"corpus": self.corpus, "match": self.match, **self.figures()}
        if self.part:
            result["part"] = self.part
        if self.ranking:
            result |= {**vars(self.ranking), "whole": self.ranking.whole.figures()}
        if self.breakdown:
            result |= self.breakdown.to_json()
        result["rules"] = plain(list(self.rules.values()))
        if errors:
            for kind, other in (("missed", "rules"), ("wrong", "repeat")):
                rows = self.errors.filter(error=kind)
                result[kind] = rows.drop("sentence_index", "error", other, strict=False).to_dicts()
        return result


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result, Score):
    """The score of each corpus. Its own counts and figures are those of all the corpora together."""

    corpora: tuple[CorpusScore, ...]
    _errors: Callable[[], pl.DataFrame]

    @classmethod
    def of(
        cls, corpora: Sequence[CorpusScore], part: str | None, errors: Callable[[], pl.DataFrame]
    ) -> Evaluation:
        return cls(
            sum(corpus.gold for corpus in corpora),
            sum(corpus.extracted for corpus in corpora),
            sum(corpus.correct for corpus in corpora),
            sum(corpus.recalled for corpus in corpora),
            tuple(replace(corpus, part=part) for corpus in corpora),
            errors,
        )

    @cached_property
    def errors(self) -> pl.DataFrame:
        """Each `corpus`'s errors with their `cause`, a `detail` of the cause, and the `nearest` triple.

        A miss also has the triples that were `given` in its sentence.
        """
        return self._errors()

    def to_json(self, errors: bool = False) -> Json:
        """What `ruledsl evaluate --format json` prints, with or without `--errors`."""
        result: Json = {"corpora": [each.to_json(errors) for each in self.corpora], "total": self.figures()}
        if errors:
            counts = self.errors.group_by("error", "cause", "detail", maintain_order=True).len("count")
            result["causes"] = counts.sort("count", descending=True, maintain_order=True).to_dicts()
        return result

    def to_polars(self) -> pl.DataFrame:
        """A row for each corpus, whose `rule` is null, then one for each of its `extract` rules."""
        rows = [
            vars(corpus) | {"rule": None} | own
            for corpus in self.corpora
            for own in ({}, *(vars(rule) for rule in corpus.rules.values() if rule.action == "extract"))
        ]
        credit = pl.Float64 if isinstance(self.correct, float) else pl.Int64
        return frame_of(
            rows,
            **dict.fromkeys(("corpus", "match", "rule"), pl.String),
            **dict.fromkeys(("gold", "extracted"), pl.Int64),
            **dict.fromkeys(("correct", "unique"), credit),
            **dict.fromkeys(METRICS, pl.Float64),
        )

    def _shown(self) -> pl.DataFrame:
        return self.to_polars().with_columns(pl.col("rule").fill_null("(all)"))

    def _caption(self) -> str:
        values = ((name, getattr(self, name)) for name in METRICS)
        return ", ".join(f"{name} {'-' if value is None else f'{value:.3f}'}" for name, value in values)


def score(rules: Sequence[ir.Rule], triples: pl.DataFrame, gold: Gold, mode: str | None) -> CorpusScore:
    """Score the triples (`sentence_index`, the slots and `rules`) that these rules gave on `gold`."""
    return score_files(rules, triples, GoldFiles.of(gold), mode)[0]


def score_files(
    rules: Sequence[ir.Rule], triples: pl.DataFrame, files: GoldFiles, mode: str | None
) -> list[CorpusScore]:
    """`score` for each file, given the triples of them all."""
    mode = mode_for(files.gold, mode)
    names = [rule.name.text for rule in rules if isinstance(rule.action, ir.Extract)]
    if muted := [rule.name.text for rule in rules if isinstance(rule, MutedRule)]:
        triples = triples.with_columns(col("rules").list.filter(~pl.element().is_in(muted)))
    if mode == "carb":
        parts = (distinct_triples(files.rows(triples, file)) for file in range(len(files.names)))
        found = [_credited(part, gold, names) for part, gold in zip(parts, files.each(), strict=True)]
    else:
        key, hit = judge(triples, files.gold, mode)
        found = _counted(triples.with_columns(key=key, hit=hit), files, mode, names)
    return [_with_rules(total, shares, rules) for total, shares in found]


def _with_rules(total: CorpusScore, shares: Shares, rules: Sequence[ir.Rule]) -> CorpusScore:
    rows = {}
    for rule in rules:
        name, action = rule.name.text, rule.kind
        rows[name] = RuleScore(name, action)
        if name in shares:
            own, unique = shares[name]
            rows[name] = RuleScore(
                name, action, own.extracted, own.correct, unique, own.ratio, own.precision, own.f1
            )
    return replace(total, rules=rows)


def score_extractions(triples: pl.DataFrame, gold: Gold, mode: str | None) -> CorpusScore:
    """Score a system's file. The benchmarks' metrics take its lines as they are: in order, with repeats."""
    mode = mode_for(gold, mode)
    triples = triples.with_columns(rules=pl.lit([], pl.List(pl.String)))
    if mode != "carb":
        key, hit = judge(triples, gold, mode)
        if mode == "benchie":
            key = np.where(hit < 0, -1 - np.arange(len(hit)), key)
        return _counted(triples.with_columns(key=key, hit=hit), GoldFiles.of(gold), mode, [])[0][0]
    if "confidence" not in triples.columns or triples.is_empty():
        return _credited(triples, gold, [])[0]
    ranking = _ranking(triples, gold)
    kept = triples.filter(col("confidence") >= ranking.threshold)
    return replace(_credited(kept, gold, [])[0], ranking=ranking)


Shares = dict[str, tuple[Score, float]]  # each rule's score, and its unique credit


def _file_of(files: GoldFiles, rows: pl.DataFrame) -> Ints:
    return files.starts.searchsorted(rows["sentence_index"].to_numpy(), "right") - 1


def _errors_in(judged: pl.DataFrame, files: GoldFiles, mode: str, file: int) -> pl.DataFrame:
    rows, own = files.rows(judged, file), _file_of(files, files.gold.triples) == file
    hit = np.append(own.cumsum() - 1, -1).take(rows["hit"].to_numpy())
    return counted_errors(*spelled_out(rows.with_columns(hit=hit), files.file(file), mode), mode)


def _counted(
    judged: pl.DataFrame, files: GoldFiles, mode: str, names: list[str]
) -> list[tuple[CorpusScore, Shares]]:
    file, key, hit = _file_of(files, judged), judged["key"].to_numpy(), judged["hit"].to_numpy() >= 0
    counts = (
        judged.select("key", "rules", file=file, correct=hit)
        .explode("rules", empty_as_null=False)
        .unique()
        .with_columns(unique=col("correct") & col("key").is_unique())
        .group_by("file", "rules")
        .agg(pl.len(), col("correct", "unique").sum())
        .rows_by_key(["file", "rules"], unique=True)
    )
    owners = _file_of(files, files.gold.triples), file.take(distinct(key)), file[hit].take(distinct(key[hit]))
    totals = np.array([np.bincount(each, minlength=len(files.names)) for each in owners]).T.tolist()
    found = []
    for number, (corpus, (labelled, given, hits)) in enumerate(zip(files.names, totals, strict=True)):
        shares = Shares()
        for name in names:
            extracted, correct, unique = counts.get((number, name), (0, 0, 0))
            shares[name] = Score(labelled, extracted, correct, correct), unique
        errors = partial(_errors_in, judged, files, mode, number)
        found.append((CorpusScore(labelled, given, hits, hits, corpus, mode, errors), shares))
    return found


def _credited(triples: pl.DataFrame, gold: Gold, names: list[str]) -> tuple[CorpusScore, Shares]:
    # The selections are each rule's triples, then those that are left without each rule's, then all.
    own = np.array([triples["rules"].list.contains(name) for name in names], bool)
    own = own.reshape(len(names), len(triples))
    marks = np.concatenate([own, ~own | (own.sum(axis=0) > 1), np.ones((1, len(triples)), bool)]).T
    tally = Pairing(triples, gold).totals(marks.shape[1], lambda block: pack(marks[:, block]))
    total = _entry(tally, -1)
    shares = {
        name: (_entry(tally, i), total.recalled - tally.recalled[len(names) + i].item())
        for i, name in enumerate(names)
    }
    errors = partial(credit_errors, triples, gold)
    counts = total.gold, total.extracted, total.correct, total.recalled
    return CorpusScore(*counts, gold.name, "carb", errors), shares


def _ranking(triples: pl.DataFrame, gold: Gold) -> Ranking:
    confidence = triples["confidence"].to_numpy()
    thresholds = np.unique(confidence)
    curve = Pairing(triples, gold).totals(
        len(thresholds), lambda block: pack(confidence[:, None] >= thresholds[block])
    )
    recall, precision = np.append(curve.metric("ratio"), 0), np.append(curve.metric("precision"), 1)
    area = -np.diff(recall) @ (precision[1:] + precision[:-1]) / 2
    return Ranking(thresholds[curve.metric("f1").argmax()].item(), float(area), _entry(curve, 0))


def _entry(tally: Tally, index: int) -> Score:
    return Score(*(count.item() for count in vars(tally.entry(index)).values()))
