"""The match mode `ids`, which compares the distinct facts of each document."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl
from polars import col

from ruledsl.arrays import Ints, row_keys
from ruledsl.corpus.columns import encode_series
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.entities import given
from ruledsl.corpus.spans import ID_SEPARATOR
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.evaluation.gold.fields import field_values
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.ids import ID_SLOTS
from ruledsl.evaluation.gold.wording import folded

_NAMED = 8
_Key = tuple[int, str]  # a document, and an id in it


def fact_classes(triples: pl.DataFrame, gold: Gold) -> Ints:
    """An integer for each labelled triple and then each extraction, the same for one fact in one document.

    A slot that has no id is known by its text, and so equals no label.
    """
    if not set(ID_SLOTS.values()) <= set(gold.triples.columns):
        raise RuledslError("these labels have no ids", gold.name, hint="use another match mode")
    absent = {name: pl.lit(None, pl.String) for name in ID_SLOTS.values() if name not in triples.columns}
    parts = (
        col("sentence_index").cast(pl.Int64),
        folded(col("relation")),
        *(pl.coalesce("#" + col(name), " " + folded(col(slot))) for slot, name in ID_SLOTS.items()),
    )
    named = [part.alias(str(place)) for place, part in enumerate(parts)]
    sentence, *texts = pl.concat([gold.triples.select(named), triples.with_columns(**absent).select(named)])
    document = gold.corpus.document.take(sentence.to_numpy())
    return row_keys([document, *(encode_series(each)[0] for each in texts)])


def require_ids(columns: Collection[str], gold: Gold) -> None:
    """Refuse triples with these columns if they can equal no label by id."""
    if not set(ID_SLOTS.values()) <= set(columns):
        hint = "they come from rules whose subject and object are mentions, as in x[is Chemical]"
        raise RuledslError("the labels are by id, but the triples have no ids", gold.name, hint=hint)


def spelled_out(triples: pl.DataFrame, gold: Gold, mode: str) -> tuple[pl.DataFrame, Gold]:
    """Extractions and labels whose slots show all that is compared: ids beside names, and fields.

    A label by id moves to the sentence that is likeliest to state it.
    """
    labels = gold.triples
    if mode == "ids":
        names, places = _mentioned(triples, gold.corpus)
        documents = gold.corpus.document.take(labels["sentence_index"].to_numpy()).tolist()
        for slot, name in ID_SLOTS.items():
            text = pl.Series([*map(names.get, zip(documents, labels[name], strict=True))], dtype=pl.String)
            labels = labels.with_columns(
                pl.coalesce(pl.lit(text) + pl.format(" ({})", name), slot).alias(slot)
            )
            both = pl.when(col(slot) != col(name)).then(pl.format("{} ({})", slot, name))
            triples = triples.with_columns(pl.coalesce(both, slot).alias(slot))
        facts = zip(documents, *labels.select("sentence_index", *ID_SLOTS.values()), strict=True)
        sentences = [
            min(places[at, s] & places[at, o] or places[at, s] or places[at, o] or {first})
            for at, first, s, o in facts
        ]
        labels = labels.with_columns(
            sentence_index=pl.Series(sentences, dtype=labels["sentence_index"].dtype)
        )

    def with_fields(rows: pl.DataFrame) -> pl.DataFrame:
        values = ((name, pl.lit(field_values(rows, name)).replace("", None)) for name in gold.fields)
        parts = (f" | {name}=" + value for name, value in values)
        return rows.with_columns(pl.concat_str("object", *parts, ignore_nulls=True))

    return with_fields(triples), replace(gold, triples=with_fields(labels))


def _mentioned(triples: pl.DataFrame, corpus: Corpus) -> tuple[dict[_Key, str], dict[_Key, set[int]]]:
    """Each id's first marked mention, or else one that was extracted, and the sentences that mark it."""
    spans, rows = given(corpus), triples["sentence_index"].to_numpy()
    first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
    found = [(corpus.sentence.take(first), spans["id"], corpus.texts(first, last))]
    found += [(rows, triples[name], triples[slot].to_list()) for slot, name in ID_SLOTS.items()]
    names: dict[_Key, str] = {}
    places: dict[_Key, set[int]] = defaultdict(set)
    for source, (sentences, ids, texts) in enumerate(found):
        documents = corpus.document.take(sentences).tolist()
        for document, sentence, joined, text in zip(documents, sentences.tolist(), ids, texts, strict=True):
            for name in (joined or "").split(ID_SEPARATOR):
                names.setdefault((document, name), text)
                if source == 0:  # A triple's sentence need not be that of both its slots.
                    places[document, name].add(sentence)
    return names, places


def _distinct(relations: pl.Series) -> dict[str, str]:
    """Each relation's first spelling, by its folded one."""
    names = relations.unique(maintain_order=True).to_frame("name")
    return dict(names.select(folded(col("name")).alias("key"), "name").reverse().rows())


def _listed(names: Collection[str]) -> str:
    shown = ", ".join(f"`{name[:40]}`" for name in sorted(names)[:_NAMED])
    return shown + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)


def aligned(golds: Sequence[Gold], relations: Sequence[str]) -> Sequence[Gold]:
    """The labels for triples with these relations. If each side has one, it is the same by any name."""
    by_id = [gold.triples["relation"] for gold in golds if gold.mode == "ids"]
    if not by_id or not relations:
        return golds
    extracted, labelled = _distinct(pl.Series(relations)), _distinct(pl.concat(by_id))
    if not (unknown := [name for key, name in extracted.items() if key not in labelled]):
        return golds
    ours, theirs = _listed(unknown), _listed(labelled.values())
    if len(labelled) == len(extracted) == 1:
        warnings.warn(
            f"the labels' one relation, {theirs}, is taken to be {ours}", RuledslWarning, stacklevel=2
        )
        name = pl.lit(relations[0])
        return [
            replace(g, triples=g.triples.with_columns(relation=name)) if g.mode == "ids" else g for g in golds
        ]
    message = f"triples with the relation {ours} count as wrong, since the labels have only {theirs}"
    warnings.warn(message, RuledslWarning, stacklevel=2)
    return golds
