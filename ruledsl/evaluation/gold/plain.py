"""Reading a corpus as if it marked no entities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from polars import col

from ruledsl import activity
from ruledsl.corpus.batching import collect
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.annotations import AnnotationFaults
from ruledsl.corpus.inputs import InputFormat, find_files, open_input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.reading import documents_of, read_inputs
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.spans import ENTITY, SpanLayers
from ruledsl.corpus.text.parsing import parse_documents
from ruledsl.files import StrPath

_NO_OFFSETS = (InputFormat.CONLLU, InputFormat.STORED, InputFormat.DOCBIN, InputFormat.TEXT)


def read_plain(paths: Sequence[StrPath], options: ReadOptions) -> Corpus:
    """Parse documents without their mentions, whose boundaries would else guide the tokeniser and parser."""
    invalid, faults = Invalid(options.skip_invalid), AnnotationFaults(options.skip_invalid)
    inputs = (open_input(file, options.encoding) for file in find_files(paths))
    parts: list[Corpus] = []
    for as_it_is, run in groupby(inputs, lambda given: given.format in _NO_OFFSETS):
        if as_it_is:
            parts += read_inputs(run, options)
            continue
        documents = (
            replace(each, id=each.meta.get("doc_id") or each.id, spans=())
            for given in run
            for each in documents_of(given, options, invalid, faults)
        )
        parts += parse_documents(documents, options, invalid)
    activity.report("done")
    invalid.warn()
    faults.warn()
    return without_entities(collect(parts))


def without_entities(corpus: Corpus) -> Corpus:
    """A parsed corpus less the entities that came with it. Those that a known model found stay."""
    tags = () if corpus.parser else corpus.columns.keys() & {"ent", "iob"}
    columns = {**corpus.columns, **dict.fromkeys(tags, Column.constant("", len(corpus.head)))}
    return replace(
        corpus, columns=columns, spans=SpanLayers.of(corpus.spans.frame.filter(col("layer") != ENTITY))
    )
