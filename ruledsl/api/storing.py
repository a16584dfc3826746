"""Storing a parsed corpus."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ruledsl.api.options import Reading, read_options
from ruledsl.api.reading import Inputs, Readable, batches
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.text import cache
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, whole_file
from ruledsl.render.files.corpora import WRITERS


def parse(inputs: Readable, output: StrPath, **options: Unpack[Reading]) -> int:
    """Store anything that `read` takes as `.parquet`, `.conllu` or `.spacy`. Returns the number of words.

    A run that is interrupted finds its parses in the cache when it is started again.
    """
    return store(Inputs(inputs), output, read_options(options))


def store(inputs: Readable, output: StrPath, options: ReadOptions) -> int:
    """As `parse`, but every string is a path."""
    write = WRITERS.get(Path(output).suffix.lower())
    if not write:
        hint = f"end its name in {', '.join(WRITERS)}; Parquet is the quickest to read"
        raise RuledslError("the output's suffix names no format", output, hint=hint)
    given = batches(inputs, replace(options, enhanced=True, resumable=True))
    words = 0

    def counted() -> Iterator[Corpus]:
        nonlocal words
        for corpus in given:
            words += len(corpus.head)
            yield corpus

    with whole_file(output) as stream:
        write(counted(), stream)
    if size := cache.capacity():
        cache.trim(size)
    return words
