"""The entities and span groups of spaCy Docs, as spans over a corpus's tokens."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Ints
from ruledsl.corpus.spans import COREFERENCE, ENTITY, NUMBERED, SPAN_SCHEMA

if TYPE_CHECKING:
    from spacy.strings import StringStore


class DocSpan(NamedTuple):
    """Tokens `start` to `end` of a Doc, counting white space. The end is exclusive."""

    start: int
    end: int
    layer: str
    type: str
    id: str


def group_spans(packed: bytes, strings: StringStore) -> Iterator[DocSpan]:
    """The spans in `doc.spans.to_bytes()`, which is also what a DocBin has.

    A group named as spaCy's coreference components name theirs is one chain.
    """
    import srsly  # type: ignore[import-untyped]

    groups = srsly.msgpack_loads(packed) if packed else ()
    for data in groups:
        group = srsly.msgpack_loads(data)
        name = str(groups[data][0] if isinstance(groups, dict) else group["name"])
        for span in group["spans"]:
            *keys, start, end, _, _ = struct.unpack(">QQQllll", span)
            own, linked, label = (strings[key] if key in strings else "" for key in keys)  # noqa: SIM401
            if name.startswith("coref"):
                yield DocSpan(start, end, COREFERENCE, label, name)
            elif name == NUMBERED:
                yield DocSpan(start, end, NUMBERED, label, linked)
            else:
                yield DocSpan(start, end, ENTITY, label or name, linked or own)


def span_frame(spans: Iterable[DocSpan], kept: Ints, starts: Ints) -> pl.DataFrame:
    """Spans that count the tokens of a batch, of which `kept` are words. Each ends with its sentence."""
    frame = pl.DataFrame(list(spans), SPAN_SCHEMA, orient="row")
    first, end = (kept.searchsorted(frame[name].to_numpy()) for name in ("first", "last"))
    end = np.minimum(end, starts.take(starts.searchsorted(first, "right"), mode="clip"))
    frame = frame.with_columns(first=first, last=end - 1).filter(first < end)
    return frame.unique(maintain_order=True).sort("first", maintain_order=True).cast(SPAN_SCHEMA)
