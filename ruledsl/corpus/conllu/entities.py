"""Entities and other spans in CoNLL-U's MISC column: `NER=`, CorefUD's `Entity=`, and our own `Spans=`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from urllib.parse import quote, unquote

import numpy as np
import polars as pl

from ruledsl.arrays import Ints
from ruledsl.corpus.columns import Column, Encoded, Vocabulary
from ruledsl.corpus.conllu.fields import number
from ruledsl.corpus.deferred import DeferredColumn
from ruledsl.corpus.spans import COREFERENCE, ENTITY, SPAN_SCHEMA, SpanLayers

NER = re.compile(r"(?:^|\|)NER?=(?:([BIESLU])-)?([^|]*)", re.IGNORECASE)
_SPANS = re.compile(r"(?:^|\|)(Entity|Spans)=([^|]*)")
_BRACKET = re.compile(r"(\(?)([^()]+)(\)?)")
_RESERVED = re.compile(r"[%|=,:\s]")

_Span = tuple[int, int, str, str, str]


def escaped(text: str) -> str:
    return _RESERVED.sub(lambda found: quote(found[0]), text)


def _tag(misc: str) -> str:
    """A word's tag as its prefix, `I` if it has none, and its type; or the empty string."""
    found = NER.search(misc)
    kind = found[2].strip() if found else "O"
    return (
        ""
        if not found or kind in ("O", "_", "")
        else (found[1] or "I").upper() + " ".join(unquote(kind).split())
    )


def entity_type(misc: str) -> str:
    return _tag(misc)[1:]


def _iob(tags: Column, ent: Column, starts: Ints) -> Encoded:
    inside = tags.apply(bool)
    continues = inside & (ent.codes == np.roll(ent.codes, 1))
    if inside.any():
        continues &= ~tags.apply(lambda tag: tag[:1] in "BSU")
        continues &= ~np.roll(tags.apply(lambda tag: tag[:1] in "ELSU"), 1)
        continues[starts[:-1]] = False
    return inside.astype(np.int8) + continues, Vocabulary(["O", "B", "I"])


def _stated_spans(misc: Column, starts: Ints, layout: tuple[str, ...]) -> Iterator[_Span]:
    """Brackets that lack their other half in the sentence, as beside an empty node, give no span."""
    strings = misc.vocabulary.strings
    if not any(key in text for text in ["".join(strings)] for key in ("Entity=", "Spans=")):
        return
    items = [_SPANS.findall(each) for each in strings]
    words = np.flatnonzero(np.array([*map(bool, items)]).take(misc.codes))
    ends = starts.take(starts.searchsorted(words, "right"))
    opened: dict[tuple[int, str], list[tuple[int, str]]] = {}
    for word, end, code in zip(words.tolist(), ends.tolist(), misc.codes.take(words).tolist(), strict=True):
        for key, value in items[code]:
            for parts in (each.split(":") for each in value.split(",") if key == "Spans"):
                if len(parts) == 4 and 0 < (size := number(parts[3])) <= end - word:
                    yield word, word + size - 1, unquote(parts[0]), unquote(parts[1]), unquote(parts[2])
            for opens, text, closes in _BRACKET.findall(value) if key == "Entity" else ():
                mention = dict(zip(layout, text.split("-"), strict=False))
                # The pieces of a discontinuous mention, `e1[1/2]`, are a span each.
                name = (mention.get("eid") or mention.get("grp") or text).partition("[")[0]
                stack = opened.setdefault((end, name), [])
                if opens:
                    stack.append((word, unquote(mention.get("etype") or mention.get("entity") or "")))
                if closes and stack:
                    first, kind = stack.pop()
                    for layer in (ENTITY, COREFERENCE) if kind else (COREFERENCE,):
                        yield first, word, layer, kind, name


def read_entities(
    misc: Column, starts: Ints, layout: tuple[str, ...]
) -> tuple[dict[str, Column], SpanLayers]:
    """The columns `ent` and `iob`, and the spans. `layout` is that of `# global.Entity`."""
    types = misc.map(entity_type)
    ent = DeferredColumn(lambda: (types.codes, types.vocabulary), misc.encode_now)
    iob = DeferredColumn(lambda: _iob(misc.map(_tag), ent, starts), misc.encode_now)

    def spans() -> pl.DataFrame:
        rows = sorted(_stated_spans(misc, starts, layout), key=lambda span: span[0])
        return pl.DataFrame(rows, SPAN_SCHEMA, orient="row")

    return {"ent": ent, "iob": iob}, SpanLayers(spans)


def written_spans(spans: pl.DataFrame) -> pl.DataFrame:
    """For each `first` word of these spans, its `item` in MISC."""
    safe = cache(escaped)
    items = [
        f"{safe(layer)}:{safe(kind)}:{safe(name)}:{last - first + 1}"
        for first, last, layer, kind, name in spans.select(*SPAN_SCHEMA).rows()
    ]
    listed = spans.select("first", item=pl.Series(items, dtype=pl.String))
    return listed.group_by("first").agg(item="Spans=" + pl.col("item").str.join(","))
