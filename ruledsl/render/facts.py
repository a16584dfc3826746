"""The distinct facts among a stream of triples, as the nodes and edges of a graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Ints
from ruledsl.compiler.ir import COLUMNS, SLOTS
from ruledsl.corpus.spans import COREFERENCE, ID_SEPARATOR, NUMBERED
from ruledsl.engine.triples import Triples
from ruledsl.evaluation.gold.wording import folded
from ruledsl.render.files.columns import triple_frame

ENDS = ("subject", "object")
EVIDENCE = ("sentence", "source", "doc_id", "sentence_id")
# The most sentences that are kept for one fact.
MOST_EVIDENCE = 5
# The fields that keep a fact from being asserted, with its status. The first that is filled decides.
STATUSES = {"negated": "negated", "hedge": "hedged", "attributed_to": "attributed"}
ASSERTED = "asserted"

_REFERENT = "subject_referent"
_FURTHER = "sentence of object"
# For a corpus that has no parts of speech. In capitals, "IT" and "US" are names.
_PRONOUNS = "i|me|we|us|you|he|him|she|her|it|they|them|this|that|these|those|who|whom|which"
_OPTIONAL = (*(f"{end}_{part}" for end in ENDS for part in ("id", "type")), _REFERENT)
_MERGED_ROWS = 50_000


def _key(text: pl.Expr) -> pl.Expr:
    return folded(text).str.replace_all(r"\s+", " ").str.strip_chars()


class _Groups:
    """Rows that are united by `keys` as they come, with the number of their `documents`."""

    def __init__(self, keys: Sequence[str], *aggregates: pl.Expr) -> None:
        self._keys, self._aggregates = keys, aggregates
        self._parts: list[pl.DataFrame] = []
        self._waiting = 0

    def add(self, rows: pl.DataFrame) -> None:
        self._parts.append(rows.with_columns(documents=pl.lit(1, pl.Int64), last="first"))
        self._waiting += len(rows)
        # Waiting for as many rows as there are groups keeps the total time linear.
        if self._waiting > max(_MERGED_ROWS, len(self._parts[0])):
            self._parts, self._waiting = [self.united()], 0

    def united(self) -> pl.DataFrame:
        """Documents come one after another, so one can only go on from the `last` of the row before."""
        rows = pl.concat(self._parts, how="diagonal")
        repeats = (col("first") == col("last").shift()).sum()
        return rows.group_by(self._keys, maintain_order=True).agg(
            col("documents").sum() - repeats, col("first").first(), col("last").last(), *self._aggregates
        )


class FactCollector:
    """Takes batches of triples that have these columns. `left_out` counts triples by the reason."""

    def __init__(self, schema: pl.Schema) -> None:
        self.qualifiers = [name for name in schema if name not in (*SLOTS, *COLUMNS, _REFERENT)]
        self.left_out: Counter[str] = Counter()
        # No field's name has a space, so none of the working columns can be taken for one.
        self._fields = {name: f"field {name}" for name in self.qualifiers}
        evidence = col("evidence").explode().unique(maintain_order=True)
        surest = evidence.sort_by(-evidence.struct["confidence"].fill_null(-1), maintain_order=True)
        self._edges = _Groups(
            [*(f"{slot}_key" for slot in SLOTS), *(f"key of {name}" for name in self.qualifiers)],
            *(col(name).first() for name in self._fields.values()),
            col("relation").max(),
            col("confidence").max(),
            col("rules").explode().unique().sort(),
            surest.head(MOST_EVIDENCE),
        )
        self._names = _Groups(["key", "id", "type", "name"])
        self._schema = schema
        self._add(schema.to_frame(), dict.fromkeys(ENDS, pl.lit(False)))

    def add(self, triples: Triples) -> None:
        if len(triples):
            rows = _without_mention_numbers(triple_frame(triples), triples)
            if "object_sentence_id" in self._schema:
                rows = rows.with_columns(_object_sentences(triples).alias(_FURTHER))
            self._add(rows, {end: _is_pronoun(triples, end) for end in ENDS})

    def _add(self, rows: pl.DataFrame, pronoun: dict[str, pl.Expr]) -> None:
        missing = {name: pl.lit(None, pl.String) for name in _OPTIONAL if name not in self._schema}
        rows = rows.rename(self._fields).with_columns(
            **missing,
            confidence=col("confidence") if "confidence" in self._schema else pl.lit(None, pl.Float64),
        )
        unresolved = (pronoun["subject"] & col("subject_id").is_null() & col(_REFERENT).is_null()) | (
            pronoun["object"] & col("object_id").is_null()
        )
        rows = rows.with_columns(subject=pl.coalesce(_REFERENT, "subject"), pronoun=unresolved)
        for reason, test in (("empty", pl.any_horizontal(col(SLOTS) == "")), ("pronoun", col("pronoun"))):
            self.left_out[reason] += len(rows) - len(rows := rows.filter(~test))
        evidence = [pl.struct(*EVIDENCE, "confidence")]
        if _FURTHER in rows.columns:
            evidence.append(col(_FURTHER).struct.with_fields("confidence"))
        rows = rows.with_columns(
            *(_node_key(end).alias(f"{end}_key") for end in ENDS),
            *(_key(col(own)).alias(f"key of {name}") for name, own in self._fields.items()),
            relation_key=_key(col("relation").str.replace_all("_", " ", literal=True)),
            evidence=pl.concat_list(evidence),
            first=pl.struct("source", "doc_id").hash(),
        )
        working = col(r"^(?:field .*|key of .*|.*_key)$")
        self._edges.add(rows.select(working, "relation", "confidence", "rules", "evidence", "first"))
        names = [
            pl.struct("first", key=f"{end}_key", id=f"{end}_id", type=f"{end}_type", name=end) for end in ENDS
        ]
        self._names.add(
            rows.select(node=pl.concat_list(names)).explode("node", empty_as_null=False).unnest("node")
        )

    def nodes(self) -> pl.DataFrame:
        """Each node's `key`, `id` if it has one, `types`, and the `name` that most documents give it."""
        names = self._names.united()
        return names.group_by("key", maintain_order=True).agg(
            col("id").first(),
            col("name").sort_by(-col("documents"), maintain_order=True).first(),
            types=col("type").drop_nulls().unique(maintain_order=True),
        )

    def edges(self, nodes: pl.DataFrame) -> pl.DataFrame:
        """A row for each fact in the order of first mention."""
        edges = self._edges.united()
        for end in ENDS:
            about: dict[str, str | pl.Expr] = {
                f"{end}_key": "key",
                end: "name",
                f"{end}_id": "id",
                f"{end}_type": col("types").list.first(),
            }
            edges = edges.join(nodes.select(**about), on=f"{end}_key", how="left", maintain_order="left")
        marks = (
            pl.when(col(self._fields[name]).is_not_null()).then(pl.lit(status))
            for name, status in STATUSES.items()
            if name in self._fields
        )
        return edges.select(
            "subject",
            # Of its spellings, the greatest is the one in lower case.
            col("relation").max().over("relation_key"),
            "object",
            *(f"{end}_{part}" for end in ENDS for part in ("id", "type")),
            pl.coalesce(*marks, pl.lit(ASSERTED)).alias("status"),
            *(col(own).alias(column_of(name)) for name, own in self._fields.items()),
            "documents",
            "confidence",
            "rules",
            "evidence",
            *(f"{end}_key" for end in ENDS),
        )


def column_of(field: str) -> str:
    """A field's name among the columns of edges."""
    taken = ("status", "documents", "evidence", "doc_ids", "subject_key", "object_key")
    return f"{field}_field" if field in taken else field


def _node_key(end: str) -> pl.Expr:
    """The id, or else the type and text around a character that no id has."""
    return pl.coalesce(f"{end}_id", _key(col(f"{end}_type").fill_null("")) + ID_SEPARATOR + _key(col(end)))


def _without_mention_numbers(rows: pl.DataFrame, triples: Triples) -> pl.DataFrame:
    """Clear the ids that hold in one document only: the numbers of mentions and of coreference chains."""
    if "subject_id" not in rows.columns:
        return rows
    corpus = triples.corpus
    spans = corpus.spans.frame.filter(col("layer").is_in([NUMBERED, COREFERENCE]))

    def in_document(sentences: Ints, name: pl.Expr) -> pl.Expr:
        return pl.format("{} {}", pl.lit(pl.Series(corpus.document.take(sentences))), name)

    local = spans.select(in_document(corpus.sentence.take(spans["first"].to_numpy()), col("id"))).to_series()
    return rows.with_columns(
        pl.when(~in_document(triples.sentence, own).is_in(local.implode())).then(own)
        for own in (col("subject_id"), col("object_id"))
    )


def _object_sentences(triples: Triples) -> pl.Series:
    """The EVIDENCE of each object's sentence, which need not be the subject's."""
    word = triples.cells.bounds[0].take(3 * triples.row + SLOTS.index("object"))
    sentence = np.where(word < 0, triples.sentence, triples.corpus.sentence.take(word))
    return triples.corpus.sentences[sentence].select(EVIDENCE).to_struct()


def _is_pronoun(triples: Triples, end: str) -> pl.Expr:
    """Whether a slot is one word, and that a pronoun."""
    first, last = (bound.take(3 * triples.row + SLOTS.index(end)) for bound in triples.cells.bounds)
    pos, word = triples.corpus.column("pos"), np.maximum(first, 0)
    marks = (first == last) & (first >= 0), pos.among(["PRON"], word), pos.among([""], word)
    alone, tagged, untagged = (pl.lit(pl.Series(each)) for each in marks)
    return alone & (tagged | (untagged & col(end).str.contains(f"^(?:{_PRONOUNS}|{_PRONOUNS.title()})$")))
