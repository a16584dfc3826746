"""Evidence from beyond a term's clause: the terms that are used like it, and the next sentence."""

from __future__ import annotations

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Ints, ranges
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.knowledge.hierarchy import Sparse, sparse
from ruledsl.ontology.evidence.term_mentions import Spans, passages

NEIGHBOURS = 6
COMMON = 200  # a word that more terms share says little, and would make the comparison quadratic
CLAUSE = 0.75  # the share of a similarity that comes from the clues' words; the rest is from the sentences'
_BLOCK = 1000  # terms that are compared with all others at once


def topics(corpus: Corpus, terms: Spans) -> Ints:
    """For each sentence, the term that the one before has as its subject or its head, or -1."""
    row, token = ranges(terms.first, terms.size)
    depth = corpus.depth.take(token)
    is_subject = corpus.column("dep").among({"nsubj", "nsubjpass", "nsubj:pass", "sb"}, token)
    chief = (depth == 0) | (is_subject & (depth == 1))
    topic = np.full(len(corpus) + 1, -1)
    topic[corpus.sentence.take(token[chief]) + 1] = terms.entity.take(row[chief])
    return np.where(np.diff(passages(corpus), prepend=0) == 0, topic[:-1], -1)


def _profiles(uses: pl.DataFrame, terms: int) -> Sparse:
    """A TF-IDF vector of length 1 for each `term`, from its rows with each `feature`."""
    counts = uses.group_by("term", "feature").len().with_columns(users=pl.len().over("feature"))
    weight = col("len").sqrt() * (uses["term"].n_unique() / col("users")).log()
    counts = counts.sort("term", "feature").with_columns(weight=weight).filter(col("weight") > 0)
    counts = counts.with_columns(col("weight") / (col("weight") ** 2).sum().over("term").sqrt())
    counts = counts.filter(col("users").is_between(2, COMMON))
    feature = counts["feature"].rank("dense")
    return sparse(counts["term"], feature, counts["weight"], (terms, feature.n_unique() + 1))


def surroundings(
    corpus: Corpus, spans: pl.DataFrame, mentions: pl.DataFrame, documents: Ints
) -> pl.DataFrame:
    """For each `term`, a `feature` for each name and content word of its sentences, and each document."""
    first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
    is_content = corpus.column("pos").apply({"NOUN", "PROPN", "VERB", "ADJ"}.__contains__)
    is_content[ranges(first, last - first + 1)[1]] = False
    token = np.flatnonzero(is_content)
    lemmas = pl.Series(corpus.column("lemma").take(token).strings(), dtype=pl.String)
    words = pl.concat(
        [
            pl.DataFrame(
                {"place": corpus.sentence.take(token), "entity": np.full(len(token), -1), "feature": lemmas}
            ),
            spans.select(place=corpus.sentence.take(first), entity="entity", feature="head"),
        ]
    ).with_columns(col("feature").str.to_lowercase())
    words = mentions.join(words, on="place").filter(col("entity") != col("term"))
    place = mentions["place"].to_numpy()
    sources = mentions.select("term", feature=documents.take(place)).filter(col("feature") >= 0)
    sources = sources.with_columns(pl.format("\t{}", "feature").alias("feature"))
    return pl.concat([words.select("term", "feature"), sources])


def neighbours(around: pl.DataFrame, clues: pl.DataFrame, terms: int) -> Sparse:
    """For each term, its similarity to the few others whose sentences and clues are most like its own."""
    words = clues.select("term", "is_subject", word=col("lemmas").str.split(" "))
    words = words.explode("word", empty_as_null=False).filter(col("word") != "")
    words = words.select("term", feature=pl.format("{} {}", "is_subject", "word"))
    near, wide = _profiles(words, terms), _profiles(around, terms)
    rows = np.unique(clues["term"].to_numpy())
    parts = [pl.DataFrame(schema={"term": pl.Int64, "other": pl.Int64, "weight": pl.Float64})]
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        alike = (CLAUSE * near[block] @ near.T + (1 - CLAUSE) * wide[block] @ wide.T).tocoo()
        part = pl.DataFrame(
            [block.take(alike.coords[0]), alike.coords[1], alike.data], parts[0].schema, orient="col"
        )
        part = part.filter(col("term") != col("other")).sort("term", -col("weight").round(9), "other")
        parts.append(part.filter(pl.int_range(pl.len()).over("term") < NEIGHBOURS))
    found = pl.concat(parts)
    return sparse(found["term"], found["other"], found["weight"], (terms, terms))
