"""Writing parsed corpora. A writer takes batches of sentences and an open stream."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from ruledsl.arrays import Bits, changes
from ruledsl.corpus.batching import pooled
from ruledsl.corpus.conllu.writer import write_conllu
from ruledsl.corpus.corpus import COLUMNS, FIELDS, Corpus
from ruledsl.corpus.formats.stored import write_stored
from ruledsl.corpus.spans import COREFERENCE
from ruledsl.corpus.tokens import ATTRIBUTES

if TYPE_CHECKING:
    from spacy.vocab import Vocab

_WRITTEN = [*ATTRIBUTES[1 : len(COLUMNS) + 1], "ENT_IOB"]


def _token_values(corpus: Corpus, vocab: Vocab) -> Bits:
    """A row of _WRITTEN for each token."""
    columns = []
    for name in COLUMNS[1:]:
        add = vocab.morphology.add if name == "feats" else vocab.strings.add
        keys = [add(string) if string else 0 for string in corpus.columns[name].vocabulary.strings]
        columns.append(np.array(keys, np.uint64).take(corpus.columns[name].codes))
    shift = np.where(corpus.head < 0, 0, corpus.head - np.arange(len(corpus.head)))
    continues = corpus.column("iob").apply("I".__eq__) & ~changes(columns[-1])
    iob = np.where(columns[-1] == 0, 0, np.where(continues, 1, 3))
    return np.stack([*columns, shift.astype(np.uint64), iob.astype(np.uint64)], axis=1)


class _DocumentIds:
    """Ids for Docs. Neighbours with one id would be read as one, so the second takes its source's name."""

    def __init__(self) -> None:
        self._document, self._id = ("", ""), ""

    def of(self, source: str, name: str) -> str:
        if (source, name) != self._document:
            self._document, self._id = (source, name), source if name == self._id else name
        return self._id


def _user_data(corpus: Corpus, ids: _DocumentIds) -> Iterator[dict[str, object]]:
    """Each document's id, the fields that all its sentences share, its labels, sections and comments."""
    fields = {name: corpus.sentence_field(name).strings().to_list() for name in FIELDS}
    for first, end in pairwise(corpus.document_starts.tolist()):
        metas = [json.loads(each or "{}").items() for each in dict.fromkeys(fields["meta"][first:end])]
        data: dict[str, object] = {
            "doc_id": ids.of(corpus.sentences["source"][first], corpus.sentences["doc_id"][first]),
            "meta": dict(pair for pair in metas[0] if all(pair in meta for meta in metas)),
        }
        if relations := fields["relations"][first]:
            data["relations"] = json.loads(relations)
        if any(sections := fields["section"][first:end]):
            words = (corpus.starts[first:end] - corpus.starts[first]).tolist()
            runs = groupby(zip(words, sections, strict=True), itemgetter(1))
            data["sections"] = [next(run) for _, run in runs]
        if any(comments := fields["comments"][first:end]):
            data["comments"] = comments
        yield data


def write_docbin(batches: Iterable[Corpus], stream: BinaryIO) -> None:
    """A Doc for each document. The format is one message, so all of it is held in memory."""
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    vocab, docs, ids = Vocab(), DocBin(store_user_data=True), _DocumentIds()
    for corpus in pooled(batches):
        values, spans = _token_values(corpus, vocab), corpus.spans.frame.sort("first", maintain_order=True)
        words, spaces = corpus.columns["form"].strings().to_list(), corpus.space.tolist()
        bounds, rows = corpus.starts.take(corpus.document_starts), spans.rows()
        places = pairwise(zip(bounds.tolist(), spans["first"].to_numpy().searchsorted(bounds), strict=True))
        for ((start, low), (end, high)), user_data in zip(places, _user_data(corpus, ids), strict=True):
            doc = Doc(vocab, words[start:end], spaces[start:end], user_data=user_data)
            doc.from_array(_WRITTEN, values[start:end])  # type: ignore[arg-type]
            layers = defaultdict(list)
            for first, last, layer, kind, name in rows[low:high]:
                # spaCy's convention is a group for each chain, whose name starts with `coref`.
                chain = name if name.startswith("coref") else f"coref_{name}"
                layers[chain if layer == COREFERENCE else layer].append(
                    Span(doc, first - start, last - start + 1, kind, kb_id=name)
                )
            doc.spans.update(layers)
            docs.add(doc)
    stream.write(docs.to_bytes())


WRITERS: dict[str, Callable[[Iterable[Corpus], BinaryIO], None]] = {
    ".parquet": write_stored,
    ".conllu": write_conllu,
    ".spacy": write_docbin,
}
