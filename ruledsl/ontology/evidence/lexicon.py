"""Looking words up in an ontology: by the labels of classes and properties, or else by word vectors."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from ruledsl.arrays import Floats
from ruledsl.corpus.knowledge.hierarchy import Sparse, sparse
from ruledsl.corpus.knowledge.tables import Knowledge

# Gives a vector for each word, of zeros where the model has none.
Vectors = Callable[[Sequence[str]], NDArray[Any]]

_LONGEST = 6  # words in a label that is looked up
_WORD = re.compile(r"[^\W\d_]{2,}")
NEAREST = 8  # labels that a word's vector is matched to
FLOOR = 0.45  # the cosine below which words are unrelated
READINGS = 20  # the most classes that are guessed for one phrase

# The weight of a guess, beside 1 for a label.
SAME_HEAD = 0.4  # "player" for "soccer player"
NEAR_NOUN = 0.1  # "footballer" for "soccer player"
NEAR_WORD = 0.4  # a word near one in a label, for a topic
ABOVE = 0.7  # the classes above a guess, unless they hold a tenth of the prior


def longest_label(words: str, lemmas: str, least: int, labels: Container[str]) -> str | None:
    """The longest label that a phrase ends in, as written or by its lemmas.

    >>> longest_label("fast laser printers", "fast laser printer", 1, {"printer", "laser printer"})
    'laser printer'
    """
    written, base = words.split(), lemmas.split()
    for size in range(min(len(written), _LONGEST), max(min(least, len(written)), 1) - 1, -1):
        for parts in written[-size:], [*written[-size:-1], base[-1]], base[-size:]:
            if (label := " ".join(parts)) in labels:
                return label
    return None


def _alternatives(phrases: pl.DataFrame) -> pl.DataFrame:
    """A row for each part of "country/city"."""
    parted = phrases.with_columns(col("words", "lemmas").str.split("/"))
    return parted.filter(col("words").list.len() == col("lemmas").list.len()).explode(
        "words", "lemmas", empty_as_null=False
    )


def _bags(phrases: pl.Series, index: dict[str, int]) -> Sparse:
    """A bag-of-words matrix whose rows add up to 1. New words are added to `index`."""
    entries = [
        (i, index.setdefault(word, len(index)))
        for i, text in enumerate(phrases)
        for word in _WORD.findall(text)
    ]
    rows, columns = np.array(entries, np.intp).reshape(-1, 2).T
    return sparse(rows, columns, 1 / np.bincount(rows).take(rows), (len(phrases), len(index)))


def _unit(vectors: NDArray[Any]) -> NDArray[Any]:
    unit: NDArray[Any] = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return unit.astype(np.float32)


def likeness(vectors: Vectors, phrases: pl.Series, others: pl.Series) -> Floats:
    """The cosine between each phrase and its partner in `others`, by the mean of their words' vectors."""
    texts, index = pl.concat([phrases, others]).unique().sort(), dict[str, int]()
    means = _unit(_bags(texts, index) @ _unit(vectors(list(index))))
    one, other = (means[texts.search_sorted(each).to_numpy()] for each in (phrases, others))
    return np.asarray((one * other).sum(axis=1))


def _similar(queries: NDArray[Any], keys: NDArray[Any]) -> Sparse:
    """For each query, its nearest keys, with weights that rise from 0 at the floor to 1."""
    # Many rare words share a vector. Equal ones are found by their projection on a fixed direction.
    _, first, same = np.unique(
        queries @ np.cos(np.arange(queries.shape[1])), return_index=True, return_inverse=True
    )
    queries, keys = (_unit(each).astype(float) for each in (queries[first], keys))
    parts = [pl.DataFrame(schema={"row": pl.Int64, "key": pl.Int64, "weight": pl.Float32})]
    step = max(1, 4_000_000 // max(len(keys), 1))
    for start in range(0, len(queries), step):
        # The last bits depend on how BLAS divides the work, and equal keys must tie.
        cosine = (queries[start : start + step] @ keys.T).astype(np.float32)
        row, key = np.nonzero(cosine > FLOOR)
        part = pl.DataFrame(
            {"row": row + start, "key": key, "weight": (cosine[row, key] - FLOOR) / (1 - FLOOR)}
        )
        parts.append(part.filter(col("weight").rank("min", descending=True).over("row") <= NEAREST))
    near = pl.concat(parts)
    return sparse(near["row"], near["key"], near["weight"] ** 2, (len(queries), len(keys)))[same]


def _rows(matrix: Sparse, phrases: pl.DataFrame) -> pl.DataFrame:
    """The heaviest entries of each phrase's row. Their weights add up to 1 at most."""
    entries = matrix.tocoo()
    rows = pl.DataFrame(
        {
            "phrase": phrases["phrase"].gather(entries.coords[0]),
            "reading": entries.coords[1],
            "weight": entries.data,
        }
    )
    return (
        rows.cast({"phrase": pl.Int64, "reading": pl.Int64})
        .filter(
            col("weight") > 0, col("weight").round(9).rank("min", descending=True).over("phrase") <= READINGS
        )
        .with_columns(col("weight") / col("weight").sum().over("phrase").clip(1))
    )


class OntologyLexicon:
    """The look-up from phrases to classes, with the class priors that weigh its guesses."""

    def __init__(self, knowledge: Knowledge, vectors: Vectors | None, prior: Floats, filed: Floats) -> None:
        self.knowledge = knowledge
        self.vectors = vectors
        self.size = len(knowledge.hierarchy)
        self.prior, self.filed = prior, filed
        self.mass: Floats = prior @ knowledge.hierarchy.above  # of each class with those below it

    @staticmethod
    def labelled(phrases: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
        """Each `phrase` with the rows of `labels` for the longest label that it ends in."""
        known = set(labels["label"])
        phrases = _alternatives(phrases)
        rows = phrases.select("words", "lemmas", "least").iter_rows()
        found = [longest_label(words, lemmas, least, known) for words, lemmas, least in rows]
        named = phrases.select("phrase", label=pl.Series(found, dtype=pl.String))
        return (
            named.join(labels, on="label", maintain_order="left_right")
            .drop("label")
            .unique(maintain_order=True)
        )

    def _spread(self, guesses: Sparse) -> Sparse:
        """Move each row's weight, 1 at most, towards its larger classes, as rare guesses are seldom right."""
        trust = np.minimum(guesses.sum(axis=1), 1)
        guesses = guesses + ABOVE * guesses @ self.knowledge.hierarchy.above.multiply(
            self.mass[None, :] < 0.1
        )
        guesses = guesses.multiply(self.mass[None, :]).tocsr()
        return guesses.multiply((trust / np.maximum(guesses.sum(axis=1), 1e-12))[:, None]).tocsr()

    def _classes(self, labels: pl.DataFrame) -> Sparse:
        return sparse(np.arange(len(labels)), labels["reading"], 1, (len(labels), self.size))

    def similar_nouns(self, phrases: pl.DataFrame) -> pl.DataFrame:
        """Classes for nouns that are no label: those whose labels end in the noun, or are near it."""
        labels = self.knowledge.class_labels
        classes, heads = self._classes(labels), phrases["lemmas"].str.extract(r"(\S*)$")
        nouns = heads.unique().sort()
        ends = labels.with_row_index("key").with_columns(noun=col("label").str.extract(r"(\S*)$"))
        ends = ends.join(nouns.to_frame("noun").with_row_index("row"), on="noun")
        near = SAME_HEAD * self._spread(
            sparse(ends["row"], ends["key"], 1, (len(nouns), len(labels))) @ classes
        )
        if self.vectors:
            index: dict[str, int] = {}
            keys = _bags(labels["label"], index) @ _unit(self.vectors(list(index)))
            near = near + NEAR_NOUN * self._spread(_similar(self.vectors(nouns.to_list()), keys) @ classes)
        return _rows(near[nouns.search_sorted(heads).to_numpy()], phrases)

    def topics(self, phrases: pl.DataFrame) -> pl.DataFrame:
        """The classes whose labels, or whose properties' labels, have a phrase's words or near ones."""
        knowledge = self.knowledge
        properties = knowledge.property_labels.join(
            knowledge.properties, on="property", maintain_order="left"
        )
        labels = pl.concat([knowledge.class_labels, properties.select("label", reading="domain")])
        index: dict[str, int] = {}
        profile = _bags(labels["label"], index).T @ self._classes(labels)
        # A word that is in few labels is believed less.
        profile = profile.multiply(1 / (profile.sum(axis=1) + 2.5)[:, None]).tocsr()
        known = len(index)
        bags = _bags(phrases["lemmas"], index)
        near = sparse(np.arange(known), np.arange(known), 1, (len(index), known))
        if self.vectors:
            vectors = self.vectors(list(index))
            near = near + NEAR_WORD * _similar(vectors, vectors[:known])
        return _rows(bags @ (near @ profile), phrases)
