"""Reading any mix of inputs as a stream of batches, or as one corpus."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from pathlib import PurePath

import polars as pl

from ruledsl import activity
from ruledsl.corpus.batching import BATCH_WORDS, collect, pooled
from ruledsl.corpus.conllu import read_conllu
from ruledsl.corpus.corpus import Corpus, file_name
from ruledsl.corpus.documents import Document
from ruledsl.corpus.formats.annotations import AnnotationFaults
from ruledsl.corpus.formats.bioc import bioc_documents
from ruledsl.corpus.formats.brat import brat_documents
from ruledsl.corpus.formats.docbin import read_docbin
from ruledsl.corpus.formats.pubtator import pubtator_documents
from ruledsl.corpus.formats.records import TEXT_FIELDS, Record, json_records, record_documents
from ruledsl.corpus.formats.stored import read_stored
from ruledsl.corpus.formats.tables import table_records
from ruledsl.corpus.inputs import Input, InputFormat, annotated_text, find_files, open_input, printable
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.streams import text_blocks, text_lines
from ruledsl.corpus.text.parsing import parse_documents, parse_passages
from ruledsl.corpus.text.passages import Passage, text_passages
from ruledsl.files import StrPath

_RAW_BATCH_WORDS = 50_000  # Parsing is slow, and results should appear as it goes.
_ANNOTATED = {
    InputFormat.PUBTATOR: pubtator_documents,
    InputFormat.BIOC: bioc_documents,
    InputFormat.BRAT: brat_documents,
}


def _passages(given: Input, options: ReadOptions) -> Iterator[Passage]:
    blocks = text_blocks(given.chunks, given.source, options.encoding)
    return text_passages((block.data.decode() for block in blocks), given.source, options)


def _read_text(inputs: Iterable[Input], options: ReadOptions, invalid: Invalid) -> Iterator[Corpus]:
    passages = chain.from_iterable(_passages(given, options) for given in inputs)
    return pooled(parse_passages(passages, options, invalid), _RAW_BATCH_WORDS)


def documents_of(
    given: Input, options: ReadOptions, invalid: Invalid, faults: AnnotationFaults
) -> Iterator[Document]:
    """The documents in a file of records or of annotated text."""
    source, kind, chunks = given
    records: Iterable[Record]
    if kind in _ANNOTATED:
        return _ANNOTATED[kind](given, options, faults)
    if kind is InputFormat.TABLE:
        records = table_records(chunks, source, TEXT_FIELDS, options.encoding, invalid.add)
    else:
        records = json_records(text_lines(chunks, source, options.encoding), source, invalid)
    return record_documents(records, source, invalid, faults)


def _in_documents(corpus: Corpus) -> Corpus:
    """Put each record that has both an id and a `doc_id` into that document."""
    named = corpus.sentence_field("meta").map(lambda meta: json.loads(meta or "{}").get("doc_id", ""))
    if any(named.vocabulary.strings):
        names = named.strings()
        corpus.sentences = corpus.sentences.with_columns(
            doc_id=names.zip_with(names != "", corpus.sentences["doc_id"])
        )
    return corpus


def _read_documents(inputs: Iterable[Input], options: ReadOptions, invalid: Invalid) -> Iterator[Corpus]:
    faults = AnnotationFaults(options.skip_invalid)
    documents: Iterable[Document]
    documents = chain.from_iterable(documents_of(given, options, invalid, faults) for given in inputs)
    if options.ignore_entities:  # Their boundaries would guide the tokeniser and the parser.
        documents = (replace(each, spans=()) for each in documents)
    yield from pooled(map(_in_documents, parse_documents(documents, options, invalid)), _RAW_BATCH_WORDS)
    faults.warn()


def _read_docbins(inputs: Iterable[Input], _options: ReadOptions, _invalid: Invalid) -> Iterator[Corpus]:
    return pooled(chain.from_iterable(map(read_docbin, inputs)))


def _read_stored(inputs: Iterable[Input], options: ReadOptions, _invalid: Invalid) -> Iterator[Corpus]:
    return pooled(chain.from_iterable(read_stored(given, options) for given in inputs), BATCH_WORDS // 2)


# A reader takes a run of files, so that it can put small ones into one batch.
_READERS: dict[InputFormat, Callable[[Iterable[Input], ReadOptions, Invalid], Iterator[Corpus]]] = {
    InputFormat.CONLLU: read_conllu,
    InputFormat.DOCBIN: _read_docbins,
    InputFormat.STORED: _read_stored,
    InputFormat.TEXT: _read_text,
    **dict.fromkeys((InputFormat.JSONL, InputFormat.TABLE, *_ANNOTATED), _read_documents),
}


def read_inputs(inputs: Iterable[Input], options: ReadOptions) -> Iterator[Corpus]:
    """The sentences of opened inputs, in order. No batch is empty."""
    invalid = Invalid(options.skip_invalid)
    for reader, run in groupby(inputs, lambda given: _READERS[given.format]):
        for corpus in filter(len, reader(run, options, invalid)):
            activity.report("read", len(corpus.head))
            yield corpus.read_as(options)
    activity.report("done")
    invalid.warn()


def _shared_names(files: Sequence[str]) -> dict[str, str]:
    """By source, each `doc_id` that several files would take from their names."""
    names = {}
    for file in files:
        source = printable(annotated_text(file))
        names[source] = file_name(source) if source == printable(file) else PurePath(source).stem
    counts = Counter(names.values())
    return {source: name for source, name in names.items() if counts[name] > 1}


def _batches(files: list[str], options: ReadOptions) -> Iterator[Corpus]:
    shared = _shared_names(files)
    for corpus in read_inputs((open_input(file, options.encoding) for file in files), options):
        if shared:
            clashes = pl.col("doc_id") == pl.col("source").replace_strict(shared, default=None)
            corpus.sentences = corpus.sentences.with_columns(
                doc_id=pl.when(clashes).then("source").otherwise("doc_id")
            )
        yield corpus


def read_batches(inputs: Sequence[StrPath], options: ReadOptions) -> Iterator[Corpus]:
    """The sentences of files, folders or `-`, in order. No batch is empty. A missing file fails at once."""
    return _batches(find_files(inputs), options)


def parse_text(text: str, options: ReadOptions, source: str) -> Corpus:
    """Parse a string as if it were a text file."""
    invalid = Invalid(options.skip_invalid)
    corpus = collect(parse_passages(text_passages([text], source, options), options, invalid))
    invalid.warn()
    return corpus
