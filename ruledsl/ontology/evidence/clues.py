"""Clue extraction: running the clue rules, and tabulating what their triples say about each term."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Bools, Ints
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.ruleset import RuleSet
from ruledsl.ontology.evidence.lexicon import Vectors, likeness
from ruledsl.ontology.evidence.qualities import CLASS, PEER, ROLE, THAT, TOPIC

CLEARLY = 0.05  # the least difference between two cosines that counts

SCHEMA = pl.Schema(
    {
        "term": pl.Int64,  # its entity number
        "place": pl.Int64,  # the sentence's index; negative for one of an earlier run
        "rule": pl.String,
        "label": pl.String,  # the rule's quality label
        "kind": pl.String,  # CLASS, TOPIC, PEER or ROLE
        "is_subject": pl.Boolean,  # the term's side
        "words": pl.String,  # what is looked up in the ontology, in lower case
        "lemmas": pl.String,  # the lemmas of those words
        "least": pl.Int64,  # how many of the last words a label must have: 2 for "made by"
        "filler": pl.String,  # the other side of a ROLE or PEER clue
        "other": pl.Int64,  # the entity that the filler names, or -1
    }
)
# The term's side in words, and the entities on the two sides.
SIDE = pl.when("is_subject").then(pl.lit("subject")).otherwise(pl.lit("object")).alias("side")
SUBJECT = pl.when("is_subject").then("term").otherwise("other").alias("subject")
OBJECT = pl.when("is_subject").then("other").otherwise("term").alias("object")


def lemmas_of(corpus: Corpus) -> dict[str, str]:
    """The commonest lemma of each word in lower case, where that is another word."""
    form, lemma = corpus.column("lower"), corpus.column("lemma").map(str.lower)
    pairs = pl.DataFrame({"word": form.strings(), "base": lemma.strings()}).group_by("word", "base").len()
    # Ties go by spelling, since a fresh parse and a cached one number their strings differently.
    found = pairs.sort(-col("len").cast(pl.Int64), "base").unique("word", keep="first").drop("len").rows()
    return {word: base for word, base in found if base != word and len(base.split()) == 1}


def _is_fragment(corpus: Corpus, first: Ints, last: Ints) -> Bools:
    """Which runs of tokens are a mere part of a name or a value, as in "1588-2632" or "Bank of Peru"."""
    pos, end = corpus.column("pos"), len(corpus.head) - 1

    def continues(beside: Ints, *others: str) -> Bools:
        token = beside.clip(0, end)
        is_word = ~pos.among({"PUNCT", "CCONJ", "DET", "AUX", *others}, token)
        below = (corpus.head.take(token) >= first) & (corpus.head.take(token) <= last)
        return np.asarray((token == beside) & below & is_word)

    # Whether each token touches the next, and that one the one after it.
    touches = np.append(~corpus.space, [False, False])
    touches[corpus.starts[1:] - 1] = False
    joined = (touches[last] & touches[last + 1]) | (touches[first - 1] & touches[first - 2])
    return joined | continues(first - 1, "ADP") | continues(last + 1)


def _nouns(found: pl.DataFrame, names: Sequence[str], vectors: Vectors | None) -> pl.Series:
    """Each `noun`, or its `instead` where the subject's name is clearly nearer to `unless_like`."""
    if vectors is None or "unless_like" not in found:
        return found["noun"]
    rows = found.filter(col("unless_like").is_not_null(), col("subject").is_between(0, len(names) - 1))
    name = pl.Series(names, dtype=pl.String).gather(rows["subject"])
    own = likeness(vectors, name, rows["noun"].str.extract("^([^/]*)"))
    rows = rows.filter(likeness(vectors, name, rows["unless_like"]) > own + CLEARLY)
    instead = rows["instead"].fill_null("") if "instead" in rows else ""
    return found["noun"].scatter(rows["order"], instead)


def find_clues(
    ruleset: RuleSet,
    corpus: Corpus,
    spans: pl.DataFrame,
    topic: Ints,
    names: Sequence[str],
    lemmas: dict[str, str],
    vectors: Vectors | None,
) -> pl.DataFrame:
    """A row for each triple with a quality label that has a term for its subject or object.

    `spans` has the mentions, and `names` the terms. The subject THAT stands for the sentence's `topic`.
    A term in the place of a class noun stands for its `head` phrase.
    """
    triples, terms = ruleset.extract(corpus), len(names)
    cells, cell = triples.cells, 3 * triples.row
    first, last = cells.bounds
    ends = pl.DataFrame({"first": first, "last": last})
    mention = ends.join(spans, on=["first", "last"], how="left", maintain_order="left")
    named = mention["entity"].fill_null(-1).to_numpy()
    subject, object_ = named.take(cell), named.take(cell + 2)
    lower = pl.Series(cells.strings, dtype=pl.String).str.to_lowercase()
    refers_back = (first.take(cell) < 0) & (lower == THAT).to_numpy().take(cells.text.take(cell))
    subject = np.where(refers_back, topic.take(triples.sentence), subject)
    wanted = np.flatnonzero(((subject >= 0) & (subject < terms)) | ((object_ >= 0) & (object_ < terms)))
    cell = cell.take(wanted)
    end = np.append(cells.token, -1).take(cells.starts.take(cell + 2) - 1)
    is_particle = corpus.column("pos").among({"ADP", "SCONJ", "PART"}, end)

    def fillers(chosen: Ints) -> pl.Series:
        cut = _is_fragment(corpus, first.take(chosen), last.take(chosen)) & (named.take(chosen) < 0)
        return cells.series(chosen).set(pl.Series(cut), "")

    found = pl.DataFrame(
        {
            "place": triples.sentence.take(wanted),
            "rule_set": triples.rule_set.take(wanted),
            "subject": subject.take(wanted),
            "object": object_.take(wanted),
            "subject_text": fillers(cell),
            "object_text": fillers(cell + 2),
            "relation": lower.gather(cells.text.take(cell + 1)),
            "noun": lower.gather(cells.text.take(cell + 2)),
            "head": mention["head"].gather(cell + 2).str.to_lowercase(),
            "indirect": mention["indirect"].gather(cell).fill_null(False),
            "ends_in_particle": (end < 0) | is_particle,
            "literal": first.take(cell + 1) < 0,
        }
    ).with_row_index("order")
    fields = [each.gather(wanted) for each in triples.fields() if each.name in ("unless_like", "instead")]
    found = found.with_columns(_nouns(found.hstack(fields), names, vectors))
    labels = {
        rule.name.text: rule.quality.text.upper().replace("_", "-") for rule in ruleset.rules if rule.quality
    }
    rules = pl.DataFrame(
        [
            (i, name, labels[name])
            for i, each in enumerate(triples.rule_sets)
            for name in each
            if name in labels
        ],
        {"rule_set": found.schema["rule_set"], "rule": pl.String, "label": pl.String},
        orient="row",
    )
    is_role, has_noun = col("kind") == ROLE, col("kind").is_in([CLASS, TOPIC])
    is_term = (col("kind") == CLASS) & col("object").is_between(0, terms - 1)
    marked = col("literal") & col("relation").is_in([CLASS, TOPIC, PEER])
    both = (
        found.lazy()
        .join(rules.lazy(), on="rule_set")
        .with_columns(kind=pl.when(marked).then("relation").otherwise(pl.lit(ROLE)))
        # Parsers take most acronyms for organisations.
        .filter(~(col("indirect") & col("label").str.ends_with("ENTITY")))
        .with_columns(
            words=pl.when(is_term)
            .then("head")
            .when(has_noun)
            .then("noun")
            .when(is_role)
            .then("relation")
            .otherwise(pl.lit("")),
            least=1 + (is_role & col("ends_in_particle")),
        )
    )
    sides = [
        both.filter(col(own).is_between(0, terms - 1), (own == "subject") | ~has_noun).with_columns(
            term=col(own),
            is_subject=own == "subject",
            filler=pl.when(has_noun).then(pl.lit("")).otherwise(col(f"{far}_text")),
            other=pl.when(has_noun).then(-1).otherwise(col(far)),
        )
        for own, far in (("subject", "object"), ("object", "subject"))
    ]
    clues = (
        pl.concat(sides).filter(col("term") != col("other")).sort("place", is_role, "order", "rule").collect()
    )
    phrases = clues["words"].unique()
    bases = [" ".join(lemmas.get(word, word) for word in phrase.split()) for phrase in phrases]
    clues = clues.with_columns(lemmas=col("words").replace_strict(phrases, bases, return_dtype=pl.String))
    return clues.select(SCHEMA.names()).cast(SCHEMA)


def constructions(clues: pl.DataFrame) -> pl.Series:
    """A number for each clue, equal for those that differ only in their rule or their filler."""
    return clues.select(pl.struct("term", "place", "label", "kind", "is_subject", "words").hash()).to_series()


def deduplicate(clues: pl.DataFrame) -> pl.DataFrame:
    """Keep one clue for each construction and filler. A filler that names an entity displaces the others.

    So "by the Aquarius company" gives the filler "Aquarius", and not "company" too.
    """
    keyed = clues.with_columns(key=constructions(clues))
    named = keyed.filter(col("other") >= 0)["key"].implode()
    keyed = keyed.filter((col("other") >= 0) | ~col("key").is_in(named))
    return keyed.unique(["key", "other"], keep="first", maintain_order=True).drop("key")
