"""What the labels so far say of the rules, and which sentence to label next."""

from __future__ import annotations

from hashlib import blake2b
from threading import Lock
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from ruledsl.ablation.results import Significance
from ruledsl.api.significance import significance
from ruledsl.arrays import Bools
from ruledsl.errors import RuledslError
from ruledsl.evaluation.evaluation import Score, score
from ruledsl.evaluation.gold.gold import Gold, rows_in
from ruledsl.lazy import lazy
from ruledsl.workbench.project import TRIPLE, Project, State, Version

# A triple that other rules give too says little about removing one of them.
SHARED = 0.1


class Sample(NamedTuple):
    """The score on some complete sentences."""

    sentences: int
    score: Score


class Verdicts(NamedTuple):
    """The tests of one version of the rules on the complete sentences, or the `reason` for none."""

    version: Version
    labels: pl.DataFrame
    result: Significance | None
    reason: str = ""


class Figures:
    """Keeps the last significance run, and repeats it only when the rules or complete labels change."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._lock = Lock()
        self._last: Verdicts | None = None

    def precisions(self, state: State) -> dict[str, tuple[int, int, int]]:
        """For each rule that gives triples: how many, how many are judged, and how many are right."""
        triples = state.version.triples
        labelled = triples.filter(_among(state.labels["sentence_index"]))
        judged = self.project.judged(labelled, state.labels).filter(col("verdict") != "")
        judged = judged.explode("rules").unique(["first", "wording", "rules"])
        counts = judged.group_by("rules").agg(pl.len(), right=(col("verdict") == "right").sum())
        known = counts.rows_by_key("rules", unique=True)
        totals = triples["rules"].explode().drop_nulls().value_counts()
        return {name: (total, *known.get(name, (0, 0))) for name, total in totals.rows()}

    def sample(self, state: State, **marks: str) -> Sample | None:
        """Of the complete sentences that have these marks."""
        if (labels := state.labels.filter(complete="yes", **marks)).is_empty():
            return None
        gold, marked = self._gold(labels)
        return Sample(len(gold.corpus), score((), rows_in(state.version.triples, marked), gold, None))

    def _gold(self, labels: pl.DataFrame) -> tuple[Gold, Bools]:
        marked = np.zeros(len(self.project.corpus), bool)
        marked[labels["sentence_index"].to_numpy()] = True
        gold = Gold("labels", self.project.corpus, labels.filter(verdict="right")[TRIPLE]).take(marked)
        return gold, marked

    def verdicts(self, state: State) -> Verdicts:
        labels = state.labels.filter(complete="yes")
        with self._lock:
            if not (self._last and self._last.version is state.version and self._last.labels.equals(labels)):
                try:
                    if labels.filter(verdict="right").is_empty():
                        raise RuledslError("they need a complete sentence that has a right triple")
                    rules, gold = state.version.rules, self._gold(labels)[0]
                    result = significance(rules, gold, model=self.project.options.model)
                    self._last = Verdicts(state.version, labels, result)
                except RuledslError as error:
                    self._last = Verdicts(state.version, labels, None, error.message)
            return self._last

    @lazy
    def _shuffled(self) -> pl.DataFrame:
        """The distinct sentences in a random order, which depends on their text alone and so lasts."""
        sentences = self.project.sentences.filter(col("first") == col("sentence_index"))
        ranks = [blake2b(key.encode(), digest_size=8).digest() for key in sentences["key"]]
        return sentences.select("sentence_index").sort(pl.Series(ranks))

    def next_random(self, state: State, skipped: list[int]) -> int | None:
        """A sentence that was chosen before comes up too, or the sample would lack the chosen kind."""
        done = state.labels.filter(complete="yes", sampling="random")["sentence_index"]
        left = self._shuffled.filter(~col("sentence_index").is_in([*done, *skipped]))["sentence_index"]
        return left[0] if len(left) else None

    def evidence(self, state: State) -> pl.DataFrame:
        """Each undecided `rule`, each `sentence_index` that bears on it, and its `weight`."""
        version, result = state.version, self._last and self._last.result
        tests = result.tests if result else ()
        settled = [test.rules[0] for test in tests if test.helps_in or test.hurts_in]
        weight = pl.when(col("rules").list.len() == 1).then(1.0).otherwise(SHARED)
        frames = [version.triples.select("sentence_index", rule="rules", weight=weight).explode("rule")]
        for rule in version.rules.ruleset.rules:
            name, run = rule.name.text, version.runs[rule.name.text]
            if rule.fixed or (run.triples is None and version.rules.program.is_library(rule.span)):
                settled.append(name)
            elif run.triples is None:
                edited = version.triples.filter(_among(pl.Series(run.sentences)))
                frames.append(edited.select("sentence_index", rule=pl.lit(name), weight=1.0))
        undecided = pl.concat(frames).filter(~col("rule").is_in(settled))
        return undecided.group_by("sentence_index", "rule", maintain_order=True).max()

    def next_useful(self, state: State, skipped: list[int]) -> int | None:
        """The sentence that tells most, for the work that it takes, about the least known rules."""
        done = _among(state.labels.filter(complete="yes")["sentence_index"])
        known = 1 + (col("weight") * done).sum().over("rule")
        weights = self.evidence(state).with_columns(col("weight") / known)
        work = state.version.triples.group_by("sentence_index").len()
        worth = weights.group_by("sentence_index").agg(col("weight").sum()).join(work, "sentence_index")
        # The tests take a document as one piece of evidence, so a new one tells more.
        document = self.project.corpus.document
        labelled = state.labels.filter(complete="yes")["sentence_index"].unique().to_numpy()
        beside = np.bincount(document[labelled], minlength=document[-1] + 1)[
            document[worth["sentence_index"]]
        ]
        worth = worth.with_columns(worth["weight"] / np.sqrt(1 + beside))
        # Ties come from the far end of the random order, so that its first sentences stay fresh.
        left = self._shuffled.reverse().filter(~done & ~col("sentence_index").is_in(skipped))
        ranked = left.join(worth, "sentence_index", "left", maintain_order="left").sort(
            -(col("weight") / (1 + col("len")).sqrt()).fill_null(0).round(9), maintain_order=True
        )
        return ranked["sentence_index"][0] if len(ranked) else None


def _among(sentences: pl.Series) -> pl.Expr:
    return col("sentence_index").is_in(sentences.implode())
