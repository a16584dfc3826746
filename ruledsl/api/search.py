"""Finding the matches of one premise."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ruledsl.api.rules import Rules
from ruledsl.api.tables import Table
from ruledsl.arrays import row_keys
from ruledsl.corpus.corpus import SENTENCE_SCHEMA, Corpus
from ruledsl.corpus.options import ReadOptions
from ruledsl.language.program import premise_program
from ruledsl.matching.matches import Matches


class Found(NamedTuple):
    """The matches in one batch of sentences."""

    corpus: Corpus
    matches: Matches

    def in_order(self) -> Matches:
        return self.matches.take(row_keys(self.matches.columns).argsort())

    def frame(self) -> pl.DataFrame:
        matches, corpus = self.in_order(), self.corpus
        columns = []
        for name, nodes in zip(matches.names or _numbered(matches), matches.columns, strict=True):
            name += "_" * (name in SENTENCE_SCHEMA)
            empty = np.flatnonzero(nodes < 0)
            parts = {
                name: corpus.columns["form"].strings(nodes % len(corpus.head)),
                f"{name}.start": pl.Series(corpus.begin[nodes], dtype=pl.Int64),
                f"{name}.end": pl.Series(corpus.end[nodes], dtype=pl.Int64),
            }
            columns += [series.scatter(empty, None).alias(key) for key, series in parts.items()]
        return corpus.sentences[corpus.sentence.take(matches.columns[0])].hstack(columns)


def _numbered(matches: Matches) -> list[str]:
    return [f"node{number}" for number in range(1, len(matches.columns) + 1)]


class MatchTable(Table):
    """Matches: the sentence, then each node's form and offsets. A path's nodes are `node1`, `node2`, ..."""

    def __init__(self, parts: list[Found]) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return sum(len(part.matches) for part in self.parts)

    def _build(self) -> pl.DataFrame:
        return pl.concat([SENTENCE_SCHEMA.to_frame(), *(part.frame() for part in self.parts)], how="diagonal")


def find(premise: str, corpus: Any, options: ReadOptions) -> Iterator[Found]:
    """The matches of a premise, a batch at a time."""
    rules = Rules(premise_program(premise))
    for batch in rules.corpora(corpus, options):
        yield Found(batch, rules.ruleset.matchers[0](rules.ruleset.first_graph(batch)))


def search(premise: str, corpus: Any, **options: Any) -> MatchTable:
    """The matches of a premise such as `v >nsubj s` in a corpus, or in anything that `read` takes."""
    return MatchTable(list(find(premise, corpus, ReadOptions(**options))))
