"""Writing CoNLL-U with changes to some words' fields, and every other byte as the writer gives it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from io import BytesIO
from typing import BinaryIO

import numpy as np
import polars as pl

from ruledsl.corpus.conllu.lines import STANDARD
from ruledsl.corpus.conllu.writer import write_conllu
from ruledsl.corpus.corpus import Corpus

# Some tokens, and a function that changes the fields of one of them in place, by their names.
Amendments = tuple[Iterable[int], Callable[[int, dict[str, str]], None]]


def write_amended(batches: Iterable[tuple[Corpus, Amendments]], stream: BinaryIO) -> int:
    """Returns the number of sentences that the amendments changed."""
    written, changed = BytesIO(), 0

    def corpora() -> Iterator[Corpus]:
        nonlocal changed
        for corpus, amendments in batches:
            yield corpus
            # The writer asks for the next batch once it has written this one.
            text, tokens = _amended(written.getvalue().decode(), amendments)
            stream.write(text.encode())
            changed += len(np.unique(corpus.sentence.take(tokens)))
            written.seek(0)
            written.truncate()

    write_conllu(corpora(), written)
    return changed


def _amended(text: str, amendments: Amendments) -> tuple[str, list[int]]:
    lines, (tokens, amend) = text.split("\n"), amendments
    words = np.flatnonzero(pl.Series(lines).str.contains(r"^[0-9]+\t")).tolist()
    changed = []
    for token in tokens:
        fields = dict(zip(STANDARD, (old := lines[words[token]]).split("\t"), strict=True))
        amend(token, fields)
        lines[words[token]] = "\t".join(field or "_" for field in fields.values())
        changed += [token] * (lines[words[token]] != old)
    return "\n".join(lines), changed


def items_of(field: str) -> Mapping[str, str]:
    """The `KEY=value` items of a FEATS or MISC field."""
    return dict(item.partition("=")[::2] for item in field.split("|") if "=" in item)
