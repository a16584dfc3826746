"""Converting spaCy's token arrays to a corpus. Docs, DocBin files and parsed text all come this way."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.arrays import Bits, Bools, Ints, changes, offsets
from ruledsl.corpus.batching import BATCH_WORDS, sized
from ruledsl.corpus.columns import Column, Encoded, Vocabulary, detokenize, encode
from ruledsl.corpus.corpus import COLUMNS, SENTENCE_SCHEMA, Corpus, file_name
from ruledsl.corpus.formats.records import ID_FIELDS, as_text
from ruledsl.corpus.formats.spacy_spans import DocSpan, group_spans, span_frame
from ruledsl.corpus.heads import bypass, in_cycles, tree_starts
from ruledsl.corpus.inputs import printable
from ruledsl.corpus.spans import ENTITY, NO_SPANS, SpanLayers
from ruledsl.errors import LimitError, RuledslError

if TYPE_CHECKING:
    from spacy.strings import StringStore
    from spacy.tokens import Doc

# The first ones are COLUMNS under spaCy's names.
ATTRIBUTES = (
    "ORTH",
    "LEMMA",
    "POS",
    "TAG",
    "DEP",
    "MORPH",
    "ENT_TYPE",
    "HEAD",
    "SPACY",
    "ENT_IOB",
    "ENT_KB_ID",
    "ENT_ID",
)
_ORTH, _DEP, _HEAD, _SPACY = map(ATTRIBUTES.index, ("ORTH", "DEP", "HEAD", "SPACY"))
_TYPE, _IOB, _KB_ID, _ID = map(ATTRIBUTES.index, ("ENT_TYPE", "ENT_IOB", "ENT_KB_ID", "ENT_ID"))
_BEGINS = 3  # in ENT_IOB
_BREAKS = re.compile(r"[\t\r\n]")

# Gives the sources and ids of sentences from the indices of their documents.
SentenceNamer = Callable[[Ints], tuple[list[str], list[str]]]


class Tokens(NamedTuple):
    """The tokens of some documents, one after another."""

    values: Bits  # a row for each token, a column for each of ATTRIBUTES
    counts: Ints  # each document's number of tokens
    strings: StringStore

    @classmethod
    def of(cls, docs: Sequence[Doc]) -> Tokens:
        """The docs must share a vocabulary, and there must be one at least."""
        values = np.concatenate([doc.to_array(list(ATTRIBUTES)) for doc in docs])
        return cls(values.view(np.uint64), np.array([len(doc) for doc in docs]), docs[0].vocab.strings)


class DocDetails(NamedTuple):
    """What a Doc has beside its tokens."""

    id: str
    spans: Sequence[DocSpan]
    fields: Mapping[str, str]  # `meta` and `relations`, as a corpus holds them
    sections: Sequence[tuple[int, str]]  # each one's first token and its name, in order

    @classmethod
    def of(cls, number: int, user_data: Mapping[Any, Any], groups: bytes, strings: StringStore) -> DocDetails:
        """The id is in `user_data`, itself or as an extension such as `doc._.doc_id`, or else is `number`."""
        keys = (key for name in ("doc_id", *ID_FIELDS) for key in (name, ("._.", name, None, None)))
        found = (user_data.get(key) for key in keys)
        name = next((as_text(each) for each in found if isinstance(each, str | int | float)), "")
        fields, meta, facts = {}, user_data.get("meta"), user_data.get("relations")
        if isinstance(meta, Mapping) and meta:
            fields["meta"] = json.dumps({str(key): str(value) for key, value in meta.items()})
        if _is_table(facts, str, str, str):
            fields["relations"] = json.dumps(facts)
        sections = (
            sorted(map(tuple, marks)) if _is_table(marks := user_data.get("sections"), int, str) else []
        )
        return cls(printable(name) or str(number), list(group_spans(groups, strings)), fields, sections)

    def section_at(self, token: int) -> str:
        begun = bisect_right(self.sections, token, key=itemgetter(0))
        return self.sections[begun - 1][1] if begun else ""


def _is_table(rows: object, *types: type) -> TypeGuard[Sequence[Sequence[Any]]]:
    """Whether a value in `user_data` is a list of rows with these types, and not something of the user's."""
    return isinstance(rows, list | tuple) and all(
        isinstance(row, list | tuple) and tuple(map(type, row)) == types for row in rows
    )


def _column(keys: Bits, strings: StringStore, name: str) -> Column:
    def make() -> Encoded:
        seen, inverse = np.unique(keys, return_inverse=True)
        found = [strings[key] for key in seen.tolist()]
        if _BREAKS.search("".join(found)):
            found = [_BREAKS.sub(" ", text) for text in found]
        codes, vocabulary = encode(
            ["" if text == "_" else text for text in found] if name == "feats" else found
        )
        return codes.take(inverse), vocabulary

    return Column(make)


def _heads(values: Bits, document: Ints, firsts: Ints, source: str) -> Ints:
    shift = values[:, _HEAD].astype(np.int64)
    head = np.arange(len(values)) + shift
    outside = (head < firsts.take(document)) | (head >= firsts.take(document + 1))
    head[shift == 0] = -1
    if outside.any() or in_cycles(head).any():
        raise RuledslError("the heads of a Doc do not form trees", source)
    return head


def _entity_numbers(values: Bits, document: Ints) -> Ints:
    """A number for each token that changes where an entity starts or ends."""
    begins: Bools = changes(values[:, _TYPE]) | changes(document) | (values[:, _IOB] == _BEGINS)
    return begins.cumsum()


def _iob(tokens: Tokens, document: Ints, kept: Ints, first: Ints) -> Column:
    def make() -> Encoded:
        continues = ~changes(_entity_numbers(tokens.values, document).take(kept))
        continues[first] = False
        inside = tokens.values[kept, _TYPE] != 0
        return inside.astype(np.int32) + (inside & continues), Vocabulary(["O", "B", "I"])

    return Column(make)


def _spans(tokens: Tokens, document: Ints, details: Sequence[DocDetails]) -> Iterator[DocSpan]:
    """The entities that have an id, and the span groups, counting the tokens of the whole batch."""
    values, counts, strings = tokens
    edges = np.append(changes(_entity_numbers(values, document)).nonzero()[0], len(values))
    for row in values[edges[:-1], _TYPE].nonzero()[0].tolist():
        keys = values[edges[row], [_TYPE, _KB_ID, _ID]].tolist()
        kind, linked, own = (strings[key] if key in strings else "" for key in keys)  # noqa: SIM401
        if linked or own:
            yield DocSpan(int(edges[row]), int(edges[row + 1]), ENTITY, kind, linked or own)
    for each, first, size in zip(details, offsets(counts).tolist(), counts.tolist(), strict=False):
        for span in each.spans:
            yield span._replace(start=first + max(span.start, 0), end=first + min(span.end, size))


def to_corpus(
    tokens: Tokens,
    source: str,
    name: SentenceNamer,
    whole: Bools | None = None,
    details: Sequence[DocDetails] = (),
) -> Corpus:
    """A corpus whose offsets count in each document's text, without its white-space tokens.

    Each document marked in `whole` is one sentence, and the others have a sentence for each tree.
    Without `details` for each, they all have their source's name.
    """
    values, counts, strings = tokens
    firsts, document = offsets(counts), np.arange(len(counts)).repeat(counts)
    head = _heads(values, document, firsts, source)
    form = _column(values[:, _ORTH], strings, "form")
    length = form.apply(len, np.intp)
    space = values[:, _SPACY] != 0
    begin = offsets(length + space)
    begin = begin[:-1] - begin.take(firsts.take(document))
    white = form.apply(lambda word: not word.strip())
    owners, kept = document, np.flatnonzero(~white)
    if white.any():
        space[:-1] |= white[1:]
        head = bypass(head, white)
        values, document, length, space, begin = (
            array[~white] for array in (values, document, length, space, begin)
        )
        form = _column(values[:, _ORTH], strings, "form")
    parsed = np.zeros(len(counts), bool)
    parsed[document[values[:, _DEP] != 0]] = True
    if not parsed.take(document).all():
        raise RuledslError(
            "a Doc has no dependency parse",
            source,
            hint="run it through a pipeline that has a parser, such as en_core_web_sm",
        )
    opens = tree_starts(head) if whole is None else tree_starts(head) & ~whole.take(document)
    first = np.flatnonzero(opens | changes(document))
    starts = np.append(first, len(head))
    sources, ids = name(document.take(first))
    if len(long := np.flatnonzero(np.diff(starts) > limits.SENTENCE_WORDS)):
        message = f"sentence {ids[long[0]]} has more than {limits.SENTENCE_WORDS:,} words"
        raise LimitError(message, sources[long[0]])
    columns = {name: _column(values[:, index], strings, name) for index, name in enumerate(COLUMNS)}
    texts = detokenize(form.vocabulary.strings, form.codes, space, starts)
    names = [details[row].id for row in document.take(first).tolist()] if details else map(file_name, sources)
    table = pl.DataFrame([sources, ids, texts, begin.take(first), [*names]], SENTENCE_SCHEMA, orient="col")
    columns |= {"form": form, "iob": _iob(tokens, owners, kept, first)}
    spans = NO_SPANS
    if values[:, [_KB_ID, _ID]].any() or any(each.spans for each in details):
        spans = SpanLayers(lambda: span_frame(_spans(tokens, owners, details), kept, starts))
    fields = {
        name: Column.of([each.fields.get(name, "") for each in details]).take(document.take(first))
        for name in {name for each in details for name in each.fields}
    }
    if any(each.sections for each in details):
        rows = document.take(first)
        places = zip(rows.tolist(), (kept.take(first) - firsts.take(rows)).tolist(), strict=True)
        fields["section"] = Column.of([details[row].section_at(token) for row, token in places])
    return Corpus(table, starts, head, columns, space, begin, begin + length, fields=fields, spans=spans)


def numbered(source: str, done: int = 0) -> SentenceNamer:
    """Name sentences by their number in one source, of which `done` came before."""
    return lambda rows: ([source] * len(rows), [*map(str, range(done + 1, done + len(rows) + 1))])


def doc_batches(
    docs: Iterable[Doc], source: str, done: int = 0, numbers: Iterator[int] | None = None
) -> Iterator[Corpus]:
    """Parsed Docs in batches. Sentences are numbered on from `done`, and Docs by `numbers`."""
    numbers = numbers or count(1)
    for _, run in groupby(docs, lambda doc: id(doc.vocab)):
        for batch in sized(run, len, BATCH_WORDS):
            details = [
                DocDetails.of(
                    next(numbers),
                    doc.user_data,
                    doc.spans.to_bytes() if doc.spans else b"",
                    doc.vocab.strings,
                )
                for doc in batch
            ]
            corpus = to_corpus(Tokens.of(batch), source, numbered(source, done), details=details)
            corpus.parser = batch[0].lang_ or None  # A Doc knows its language, but not its model.
            done += len(corpus)
            yield corpus
