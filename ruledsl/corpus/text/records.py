"""Documents as passages, and what a parsed sentence takes from its passage: ids, fields and spans."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise

import numpy as np
import polars as pl

from ruledsl.arrays import Ints
from ruledsl.corpus.batching import sized
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import Corpus, file_name
from ruledsl.corpus.documents import Document, GivenSpan, Section
from ruledsl.corpus.inputs import printable
from ruledsl.corpus.layout.excerpts import HEADING, LOWER_MASK, UPPER_MASK, Excerpt
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.spans import SPAN_SCHEMA, SpanLayers
from ruledsl.corpus.text.passages import Passage, sentence_passages, text_passages
from ruledsl.errors import LimitError, RuledslError

_AHEAD_CHARACTERS = 1_000_000
_MASKED = re.compile(f"[{UPPER_MASK}{LOWER_MASK}]+")


def _named(documents: Iterable[Document]) -> Iterator[Document]:
    """A document with no id takes its line's number, or `line7` if another has the id 7, so far as seen."""
    for _, source in groupby(documents, lambda document: document.source):
        given: set[str] = set()
        runs = sized(source, lambda each: 1 + sum(len(s.text) for s in each.sections), _AHEAD_CHARACTERS)
        for run, ahead in pairwise(chain(runs, [[]])):
            given.update(each.id for each in (*run, *ahead) if each.id.isdecimal())
            for each in run:
                name = "line" * (str(each.line) in given) + str(each.line or file_name(each.source))
                yield each if each.id else replace(each, id=name)


def _masked(section: Section, spans: Sequence[GivenSpan]) -> str:
    """The text with letters for its spans, so that layout neither divides them nor takes anything out."""
    characters = list(section.text)
    for span in spans:
        first, end = span.start - section.start, span.end - section.start
        characters[first:end] = LOWER_MASK * (end - first)
        if not section.text[first].islower():
            characters[first] = UPPER_MASK
    return "".join(characters)


def _unmasked(passage: Passage, section: Section, spans: Sequence[GivenSpan]) -> Passage:
    """The passage with its own text again, and with those of the spans that it has."""
    excerpt, characters = passage.excerpt, list(passage.text)
    found: list[GivenSpan] = []
    for run in _MASKED.finditer(passage.text):
        start, end = excerpt.offset(run.start()), excerpt.offset(run.end() - 1) + 1
        found += spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
        for index in range(*run.span()):
            characters[index] = section.text[excerpt.offset(index) - section.start]
    return passage._replace(text="".join(characters), spans=found)


def _section_passages(
    document: Document, section: Section, spans: Sequence[GivenSpan], options: ReadOptions
) -> list[Passage]:
    source, text = document.source, _masked(section, spans) if spans else section.text
    try:
        if section.whole:
            passages = sentence_passages(Excerpt(text, section.start), source, None, options)
        else:
            passages = list(text_passages([text], source, options, section.start))
    except LimitError as error:
        raise LimitError(error.message, source, document.line) from None
    if not spans:
        return passages
    passages = [_unmasked(passage, section, spans) for passage in passages]
    # A span in what layout leaves out, such as code, is read on its own.
    kept = {span for passage in passages for span in passage.spans}
    for run in _MASKED.finditer(text) if not kept.issuperset(spans) else ():
        start = section.start + run.start()
        alone = _unmasked(Passage(source, None, run[0], start, True, block=start), section, spans)
        passages += [alone] * (not kept.issuperset(alone.spans))
    return sorted(passages, key=lambda passage: passage.block)


def _trimmed(span: GivenSpan, section: Section) -> GivenSpan | None:
    """The span without white space at its ends, if it has any text."""
    text = section.text[span.start - section.start : max(0, span.end - section.start)]
    start = span.start + len(text) - len(text.lstrip())
    return span._replace(start=start, end=start + len(text.strip())) if text.strip() else None


def _passages(document: Document, options: ReadOptions) -> Iterator[Passage]:
    given = sorted(document.spans)
    starts, shares = [span.start for span in given], []
    placed: set[int] = set()
    for section in document.sections:
        rows = range(
            bisect_left(starts, section.start), bisect_left(starts, section.start + len(section.text))
        )
        spans = {row: span for row in rows if (span := _trimmed(given[row], section))}
        placed.update(spans)
        shares.append(sorted(spans.values()))
    if lost := next((span for row, span in enumerate(given) if row not in placed), None):
        message = f"the span from {lost.start} to {lost.end} has no words of document `{document.id}`"
        raise RuledslError(message, document.source, document.line)
    name, empty = printable(document.id), True
    for section, share in zip(document.sections, shares, strict=True):
        for passage in _section_passages(document, section, share, options):
            empty = False
            kind = HEADING if passage.section == HEADING else section.name or passage.section
            yield passage._replace(line=document.line, record=name, section=kind, document=document)
    if empty and document.relations:
        raise RuledslError(f"document `{name}` has labels but no words", document.source, document.line)


def document_passages(
    documents: Iterable[Document], options: ReadOptions, invalid: Invalid | None
) -> Iterator[Passage]:
    for document in _named(documents):
        try:
            yield from _passages(document, options)
        except RuledslError as error:
            if invalid is None:
                raise
            invalid.add(error)


def _json(value: object) -> str:
    return printable(json.dumps(value, ensure_ascii=False))


class SentenceLabeller:
    """Gives sentences their fields, and ids that differ within a source: 1, 2, ... or ID-1, ID-2, ..."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str | None]] = Counter()
        self._block: tuple[object, ...] = ()
        self._blocks = 0

    def _id(self, passage: Passage, alone: bool) -> str:
        key = passage.source, passage.record
        self._counts[key] += 1
        count = self._counts[key]
        if passage.record is None:
            return str(count)
        name = passage.record if alone and count == 1 else f"{passage.record}-{count}"
        if name != passage.record:
            # Another record may have this name as its own id.
            if self._counts[passage.source, name]:
                return self._id(passage, False)
            self._counts[passage.source, name] = 1
        return name

    def _block_number(self, passage: Passage) -> str:
        block = passage.source, passage.record, passage.document, passage.block
        if block != self._block:
            self._blocks = self._blocks + 1 if self._block[:1] == block[:1] else 1
            self._block = block
        return str(self._blocks)

    def label(self, corpus: Corpus, passages: Sequence[Passage], owners: Ints) -> None:
        """`owners` has each sentence's passage."""
        owning = [passages[row] for row in owners.tolist()]
        sources = {source: printable(source) for source in {passage.source for passage in passages}}
        names = {source: file_name(shown) for source, shown in sources.items()}
        corpus.sentences = corpus.sentences.with_columns(
            pl.Series("source", [sources[owner.source] for owner in owning]),
            pl.Series("doc_id", [owner.record or names[owner.source] for owner in owning]),
            pl.Series("sentence_id", [self._id(owner, _is_alone(owner)) for owner in owning]),
        )
        documents = {passage.document for passage in passages if passage.document}
        metas = {each: _json(dict(each.meta)) for each in documents if each.meta}
        labels = {each: _json(list(each.relations)) for each in documents if each.relations is not None}
        fields = {
            "section": [printable(passage.section) for passage in passages],
            "block": [*map(self._block_number, passages)],
            "meta": [metas.get(each.document, "") if each.document else "" for each in passages],
            "relations": [labels.get(each.document, "") if each.document else "" for each in passages],
        }
        corpus.fields = {
            name: Column.of(values).take(owners) for name, values in fields.items() if any(values)
        }
        if any(passage.spans for passage in passages):
            corpus.spans = SpanLayers.of(_token_spans(corpus, passages, owners))


def _is_alone(passage: Passage) -> bool:
    """Whether it is its record's only sentence."""
    document = passage.document
    return [section.whole for section in document.sections[:2]] == [True] if document else passage.whole


def _token_spans(corpus: Corpus, passages: Sequence[Passage], owners: Ints) -> pl.DataFrame:
    rows = []
    bounds = corpus.starts.take(owners.searchsorted(np.arange(len(passages) + 1))).tolist()
    for passage, (low, high) in zip(passages, pairwise(bounds), strict=True):
        for span in passage.spans if low < high else ():
            first = low + int(corpus.end[low : high - 1].searchsorted(span.start, "right"))
            last = max(first, low + int(corpus.begin[low:high].searchsorted(span.end)) - 1)
            last = min(last, int(corpus.starts[corpus.sentence[first] + 1]) - 1)
            rows.append((first, last, *map(printable, (span.layer, span.type, span.id))))
    return pl.DataFrame(rows, SPAN_SCHEMA, orient="row")
