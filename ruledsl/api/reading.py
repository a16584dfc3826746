"""Reading corpora from Python."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.joining import collect
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.parsing import doc_batches
from ruledsl.corpus.reading import parse_text, read_batches
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath

if TYPE_CHECKING:
    from spacy.tokens import Doc

Readable: TypeAlias = Union[Corpus, StrPath, "Doc", Iterable["Readable"]]


def _kind(item: object) -> str | None:
    if isinstance(item, Corpus):
        return "corpus"
    if isinstance(item, str | os.PathLike):
        return "path"
    # Whoever holds a Doc has imported spaCy, and the others should not pay for it.
    tokens = sys.modules.get("spacy.tokens")
    return "doc" if tokens and isinstance(item, tokens.Doc) else None


def _items(given: object) -> Iterator[Any]:
    if _kind(given):
        yield given
    elif isinstance(given, Iterable) and not isinstance(given, bytes):
        for item in given:
            yield from _items(item)
    else:
        raise TypeError(f"expected a Corpus, a path or a spaCy Doc, not {type(given).__name__}")


def _from_paths(paths: list[StrPath], options: ReadOptions) -> Iterator[Corpus]:
    try:
        return read_batches(paths, options)
    except RuledslError as error:
        if error.hint or len((error.file or "").split()) < 3:
            raise
        hint = "a string is a path; for raw text, use ruledsl.read(text=...)"
        raise RuledslError(error.message, error.file, hint=hint) from None


def batches(given: Readable, options: ReadOptions) -> Iterator[Corpus]:
    """Stream a Corpus, a path, a Doc, or an iterable of those."""
    doc_sentences = 0
    for kind, run in groupby(_items(given), _kind):
        if kind == "corpus":
            yield from run
        elif kind == "path":
            yield from _from_paths(list(run), options)
        else:
            for corpus in doc_batches(run, "<doc>", doc_sentences):
                doc_sentences += len(corpus)
                yield corpus


def read(*inputs: Readable, text: str | None = None, **options: Any) -> Corpus:
    """Read files, folders, corpora and parsed spaCy Docs, or parse `text`, into one corpus.

    The options are `model`, `lines`, `pretokenized`, `enhanced`, `encoding` and `skip_invalid`, as on the
    command line, and `attributes`: the only node attributes that parsing has to provide.
    """
    settings = ReadOptions(**options)
    if text is None and not inputs:
        raise TypeError("read() needs a path, a Corpus, a Doc or text=...")
    parsed = [] if text is None else [parse_text(text, settings, "<text>")]
    return collect(batches([inputs, parsed], settings))
