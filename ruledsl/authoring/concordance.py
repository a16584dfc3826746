"""Matches as text: in a table, or marked in their sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Ints, offsets, ranges, row_keys
from ruledsl.corpus.corpus import SENTENCE_SCHEMA, Corpus
from ruledsl.engine.cells import render
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Bound, Matches
from ruledsl.engine.slots import Words
from ruledsl.syntax.attributes import OF_MENTIONS

# Each match carries a copy of its sentence, so matches are written out a few megabytes at a time.
_CHUNK_WORDS = 500_000


@dataclass(frozen=True)
class Found:
    """The matches in one batch of sentences."""

    graph: Graph
    matches: Matches
    crosses: bool = False  # whether a match's nodes may be in different sentences

    def __len__(self) -> int:
        return len(self.matches)

    @property
    def corpus(self) -> Corpus:
        return self.graph.corpus

    @property
    def names(self) -> Sequence[str]:
        """A path's nodes are `node1`, `node2`, ..."""
        return self.matches.names or [f"node{i}" for i in range(1, len(self.matches.columns) + 1)]

    @property
    def sentence(self) -> Ints:
        return self.corpus.sentence.take(self.matches.columns[0])

    def _order(self) -> Ints:
        return row_keys([*self.matches.columns, *self.matches.mentions.values()]).argsort()

    def in_order(self, count: int | None = None) -> Found:
        return replace(self, matches=self.matches.take(self._order()[:count]))

    def first(self, count: int) -> Found:
        return self if count >= len(self) else self.in_order(count)

    def chunks(self) -> Iterator[Found]:
        """The matches in reading order, in parts of bounded size."""
        if len(self):
            order = self._order()
            words = np.diff(self.corpus.starts).take(self.sentence.take(order)).cumsum()
            for rows in np.split(order, np.flatnonzero(np.diff(words // _CHUNK_WORDS)) + 1):
                yield replace(self, matches=self.matches.take(rows))

    def bound(self, name: str) -> Bound:
        if name in self.matches.names:
            return self.matches.bound(name, self.graph)
        known = name in self.names
        return Bound(
            self.graph, self.matches.columns[self.names.index(name)] if known else np.full(len(self), -1)
        )

    def values(self, name: str, attribute: str | None = None) -> pl.Series:
        """A node's attribute, or else its text, for each match; null where the node is empty."""
        bound, entities = self.bound(name), self.matches.entities
        nodes = bound.nodes
        if entities and bound.extent and attribute in OF_MENTIONS:
            values = entities.column(attribute or "").strings(self.matches.mentions[name])
        elif attribute or (self.graph.node is None and not bound.extent):
            values = self.graph.values(attribute or "form", np.maximum(nodes, 0)).strings()
        else:
            cells = render(self.corpus, [(len(nodes), [[Words(*bound.tokens())]])], 1)
            values = cells.series(np.arange(len(nodes)))
        return values.scatter(np.flatnonzero(nodes < 0), None).alias(name)

    def frame(self) -> pl.DataFrame:
        """The sentence, then each node's text, offsets, and the ids of its word, mention and sentence."""
        columns = []
        for name, nodes in zip(self.names, self.matches.columns, strict=True):
            (first, last), empty = self.bound(name).ends(), np.flatnonzero(nodes < 0)
            label = name + "_" * (name in SENTENCE_SCHEMA)
            columns += [
                self.values(name).alias(label),
                pl.Series(f"{label}.start", self.corpus.begin.take(first), pl.Int64).scatter(empty, None),
                pl.Series(f"{label}.end", self.corpus.end.take(last), pl.Int64).scatter(empty, None),
                pl.Series(f"{label}.token_id", self.corpus.word_ids(nodes), pl.Int64).scatter(empty, None),
            ]
            if name in self.matches.mentions:
                columns += [self.values(name, each).alias(f"{label}.{each}") for each in ("id", "type")]
            if self.crosses:
                ids = self.corpus.sentences["sentence_id"].gather(self.corpus.sentence.take(first))
                columns.append(ids.scatter(empty, None).alias(f"{label}.sentence_id"))
        return self.corpus.sentences[self.sentence].hstack(columns)

    def marked(self, sentences: pl.Series, marks: Sequence[tuple[str, str]]) -> pl.Series:
        """Each match's sentences, with each node's words between its pair of `marks`.

        `sentences` is the corpus's column of that name, or one with strings of the same lengths.
        """
        parts = [self.bound(name).tokens() for name in self.names]
        row, token = map(np.concatenate, zip(*parts, strict=True))
        # From here on, a row is one sentence of one match.
        lines, row = np.unique(row * len(self.corpus) + self.corpus.sentence.take(token), return_inverse=True)
        match, sentence = np.divmod(lines, len(self.corpus))
        begin, end = _places(self.corpus)
        words = pl.DataFrame(
            {
                "row": row,
                "token": token,
                "node": np.arange(len(parts)).repeat([len(rows) for rows, _ in parts]),
                "begin": begin.take(token),
                "end": end.take(token),
            }
        )
        # A node's neighbouring words are marked as one stretch.
        apart = (
            (col("row") != col("row").shift())
            | (col("node") != col("node").shift())
            | (col("token") != col("token").shift() + 1)
        ).fill_null(True)
        stretches = (
            words.with_columns(new=apart)
            .with_columns(end=pl.when(col("new").shift(-1, fill_value=True)).then("end").backward_fill())
            .filter("new")
        )
        opening, closing = (pl.Series(side, dtype=pl.String) for side in zip(*marks, strict=True))
        # Marks are put in place one by one, so that names which share a word can nest.
        cuts = pl.concat(
            [
                stretches.select("row", at="end", tie=-1 - col("node"), mark=closing[stretches["node"]]),
                stretches.select("row", at="begin", tie="node", mark=opening[stretches["node"]]),
            ]
        ).sort("row", "at", "tie")
        cuts = cuts.with_columns(text=sentences.gather(sentence.take(cuts["row"].to_numpy())))
        since = pl.when(col("row") == col("row").shift()).then(col("at").shift()).otherwise(0)
        rest = pl.when(col("row") == col("row").shift(-1)).then(0).otherwise(None)
        pieces = pl.concat_str(
            col("text").str.slice(since, col("at") - since), "mark", col("text").str.slice("at", rest)
        )
        joined = cuts.select("row", text=pieces).group_by("row", maintain_order=True).agg("text")
        texts = joined.select(col("text").list.join(""), match=match)
        return texts.group_by("match", maintain_order=True).agg("text")["text"].list.join(" … ")


def _places(corpus: Corpus) -> tuple[Ints, Ints]:
    """Where each token begins and ends in the `sentence` column, whose spacing raw text may not share."""
    form = corpus.columns["form"]
    size, space = _sizes(form.vocabulary.strings).take(form.codes), corpus.space.astype(np.intp)
    first, last, surface = corpus.contractions
    # All the tokens of a contraction lie at its one surface form.
    run, inner = ranges(first, last - first)
    size[inner], space[inner] = 0, 0
    size[last] = _sizes(surface.vocabulary.strings).take(surface.codes)
    begin = offsets(size + space)[:-1]
    begin -= begin.take(corpus.starts[:-1]).take(corpus.sentence)
    size[inner] = size.take(last.take(run))
    return begin, begin + size


def _sizes(strings: list[str]) -> Ints:
    return np.fromiter(map(len, strings), np.intp, len(strings))
