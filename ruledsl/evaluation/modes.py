"""Match modes: when an extraction equals another one, or a labelled triple."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Ints, row_keys
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.columns import encode_series
from ruledsl.errors import RuledslError
from ruledsl.evaluation.benchie import facts_hit
from ruledsl.evaluation.facts import fact_classes
from ruledsl.evaluation.gold.fields import field_values
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.evaluation.gold.wording import trimmed
from ruledsl.evaluation.heads import heads

MODES = ("exact", "head", "arguments", "carb", "benchie", "ids")
# These compare only some of a triple's words, so they can't tell "causes" from "does not cause".
PARTIAL_MODES = ("head", "arguments")


class Judgement(NamedTuple):
    """Which extractions are equal, and which are right. Both arrays have an entry for each."""

    key: Ints  # from 0, without gaps; extractions that are equal under the mode share one and count once
    hit: Ints  # the row of `gold.triples` that the key is paired with, or -1


def checked_mode(mode: str) -> str:
    """One of MODES, from its name in any letter case."""
    if mode.lower() not in MODES:
        raise RuledslError(f"unknown match mode `{mode}`", hint=f"the modes are {', '.join(MODES)}")
    return mode.lower()


def mode_for(gold: Gold, mode: str | None) -> str:
    """The mode asked for, or else the gold's own."""
    mode = checked_mode(gold.mode if mode is None else mode)
    if gold.mode == "ids" != mode:
        cause = f"these labels are by id, and have no words for the match mode `{mode}` to compare"
        raise RuledslError(cause, gold.name, hint="leave out --match")
    return mode


def distinct_triples(triples: pl.DataFrame) -> pl.DataFrame:
    """Each text once, with all its `rules`, in an order that does not depend on the choice of rules."""
    names = LABELLED_SCHEMA.names()
    rules = pl.selectors.by_name("rules", require_all=False).explode().unique(maintain_order=True)
    return triples.group_by(names).agg(rules).sort(names)


def numbered_triples(triples: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """`distinct_triples`, and the place among them of each row."""
    names = LABELLED_SCHEMA.names()
    rows = triples.select(names).cast(LABELLED_SCHEMA)
    texts = distinct_triples(rows)
    numbered = rows.join(texts.with_row_index(), on=names, maintain_order="left")
    return texts, numbered["index"].to_numpy().astype(np.intp)


def judge(triples: pl.DataFrame, gold: Gold, mode: str | None = None) -> Judgement:
    """Pair extractions (`sentence_index` and the slots) one to one with the labelled triples.

    Each of `gold.fields` must have the same wording too, and is empty where the extractions lack it.
    Of several labelled triples that are equal under the mode, only the first can be hit. The mode `carb`
    gives partial credit and so has no judgement; see `carb.Pairing`.
    """
    labelled, mode = len(gold.triples), mode_for(gold, mode)
    if mode == "carb":
        raise ValueError("CaRB's metric does not judge triples one by one")
    if mode == "benchie":
        hit = facts_hit(triples, gold)
        texts = [encode_series(triples[slot].str.strip_chars())[0] for slot in SLOTS]
        classes = np.where(hit < 0, labelled + row_keys([triples["sentence_index"].to_numpy(), *texts]), hit)
        return Judgement(np.unique(classes, return_inverse=True)[1], hit)
    rows = pl.concat(
        [frame.select(LABELLED_SCHEMA.names()).cast(LABELLED_SCHEMA) for frame in (gold.triples, triples)]
    )
    classes = fact_classes(triples, gold) if mode == "ids" else _classes(rows, gold, mode)
    for name in gold.fields:
        values = pl.concat([field_values(gold.triples, name), field_values(triples, name)])
        classes = row_keys([classes, encode_series(trimmed(values).str.replace_all(r"\s+", ""))[0]])
    _, first, group = np.unique(classes, return_index=True, return_inverse=True)
    group = group[labelled:]
    extracted = np.bincount(group, minlength=len(first)) > 0
    return Judgement((extracted.cumsum() - 1)[group], np.where(first < labelled, first, -1)[group])


def _classes(rows: pl.DataFrame, gold: Gold, mode: str) -> Ints:
    """One integer a row, the same for rows that are equal under the mode."""
    sentences = rows["sentence_index"].to_numpy()
    codes, seen = encode_series(pl.concat([rows[slot] for slot in SLOTS]))
    slots = codes.reshape(3, -1).T
    texts = trimmed(seen)
    wordings = encode_series(texts.str.replace_all(r"\s+", ""))[0][slots]
    if mode == "arguments":
        return row_keys([sentences, wordings[:, 0], wordings[:, 2]])
    exact = row_keys([sentences, *wordings.T])
    if mode == "exact":
        return exact
    # Heads are found once for each wording, so an exact match is always a match of heads too.
    _, first, group = np.unique(exact, return_index=True, return_inverse=True)
    tokens = heads(gold.corpus, sentences[first], slots[first], texts)
    # A head that subject and object share says nothing about either, so their texts are compared.
    by_text = (tokens < 0) | (tokens[:, :1] == tokens[:, 2:])
    compared = np.where(by_text, len(gold.corpus.head) + wordings[first].astype(np.int64), tokens)
    return row_keys([sentences[first], *compared.T])[group]
