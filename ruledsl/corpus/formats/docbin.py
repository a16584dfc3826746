"""spaCy's DocBin files, read as arrays: no model is loaded and no Doc is made."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.arrays import changes, offsets
from ruledsl.corpus.batching import BATCH_WORDS
from ruledsl.corpus.corpus import COLUMNS, Corpus
from ruledsl.corpus.inputs import Input, printable
from ruledsl.corpus.streams import check_expansion
from ruledsl.corpus.tokens import ATTRIBUTES, DocDetails, Tokens, numbered, to_corpus
from ruledsl.errors import RuledslError


def _unpacked(packed: bytes, source: str) -> bytes:
    allowance = len(packed) * limits.UNPACKED_RATIO + limits.UNPACKED_BYTES + 1
    data = zlib.decompressobj().decompress(packed, allowance)
    check_expansion(len(packed), len(data), source)
    return data


def _tokens(packed: bytes, source: str) -> tuple[Tokens, list[DocDetails]]:
    import srsly  # type: ignore[import-untyped]
    from spacy.attrs import IDS  # type: ignore[import-not-found]
    from spacy.strings import StringStore

    message = srsly.msgpack_loads(_unpacked(packed, source))
    attributes = list(message["attrs"])
    stored = np.frombuffer(message["tokens"], np.uint64).reshape(-1, len(attributes))
    counts = np.frombuffer(message["lengths"], np.int32).astype(np.intp)
    if counts.sum() != len(stored) or (counts < 0).any():
        raise ValueError
    values = np.zeros((len(stored), len(ATTRIBUTES)), np.uint64, order="F")
    for index, name in enumerate(ATTRIBUTES):
        if IDS[name] in attributes:
            values[:, index] = stored[:, attributes.index(IDS[name])]
    if IDS["HEAD"] not in attributes:
        values[:, ATTRIBUTES.index("DEP")] = 0
    values[:, ATTRIBUTES.index("SPACY")] = np.frombuffer(message["spaces"], bool)
    strings = StringStore([*message["strings"], "_"])
    for index in range(len(COLUMNS)):
        for key in pl.Series(values[:, index]).unique().to_list():
            strings[key]  # A missing string must fail here, not when a rule first reads the column.
    details = []
    extras = (message.get(key) or [b""] * len(counts) for key in ("user_data", "span_groups"))
    for number, user_data, groups in zip(range(1, len(counts) + 1), *extras, strict=True):
        given = srsly.msgpack_loads(user_data, use_list=False) if user_data else {}
        details.append(DocDetails.of(number, given, groups, strings))
    return Tokens(values, counts, strings), details


def read_docbin(given: Input) -> Iterator[Corpus]:
    """The format is one compressed message, so a whole file is in memory at once."""
    source = printable(given.source)
    try:
        (values, counts, strings), details = _tokens(b"".join(given.chunks), source)
    except (zlib.error, struct.error, AttributeError, ValueError, KeyError, TypeError, IndexError):
        raise RuledslError("this is not a spaCy DocBin file, or it is damaged", source) from None
    firsts = offsets(counts)
    cuts = [*np.flatnonzero(changes(firsts[:-1] // BATCH_WORDS)).tolist(), len(counts)]
    done = 0
    for first, last in pairwise(cuts):
        tokens = Tokens(values[firsts[first] : firsts[last]], counts[first:last], strings)
        corpus = to_corpus(tokens, source, numbered(source, done), details=details[first:last])
        done += len(corpus)
        yield corpus
