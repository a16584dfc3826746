"""One run of the rules over a batch of Docs, from plain arrays to plain rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ruledsl.api.rules import Rules
from ruledsl.arrays import NO_INTS, Ints, offsets
from ruledsl.authoring.fit.annotation import annotation_of_parser
from ruledsl.compiler.program import Program
from ruledsl.corpus.columns import Column, encode
from ruledsl.corpus.tokens import DocDetails, Tokens, numbered, to_corpus
from ruledsl.engine.cells import Cells
from ruledsl.engine.triples import Triples

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from ruledsl.component.triples import Stored

SOURCE = "<doc>"
# A corpus can only infer these. A Doc has them, with whatever its pipeline has changed.
GIVEN = {"norm": "NORM", "is_stop": "IS_STOP", "like_num": "LIKE_NUM"}
_CODED = {"is_stop": ("no", "yes"), "like_num": ("no", "yes")}


class Batch(NamedTuple):
    tokens: Tokens
    given: dict[str, Column]
    details: list[DocDetails]

    @classmethod
    def of(cls, docs: Sequence[Doc], attributes: Iterable[str]) -> Batch:
        # Each Doc is a document of its own, whatever id it has.
        details = [
            DocDetails.of(number, {}, doc.spans.to_bytes() if doc.spans else b"", doc.vocab.strings)
            for number, doc in enumerate(docs)
        ]
        return cls(Tokens.of(docs), {name: _given(docs, name) for name in attributes}, details)


def _given(docs: Sequence[Doc], attribute: str) -> Column:
    values = np.concatenate([doc.to_array([GIVEN[attribute], "IS_SPACE"]).reshape(-1, 2) for doc in docs])
    seen, which = np.unique(values[values[:, 1] == 0, 0], return_inverse=True)
    names: Any = _CODED.get(attribute, docs[0].vocab.strings)
    codes, vocabulary = encode(names[key] for key in seen.tolist())
    return Column.encoded(codes.take(which), vocabulary)


class Engine:
    """`labels` are those that the pipeline can give, and `parser` is its name and version."""

    def __init__(self, program: Program, labels: frozenset[str], parser: str, min_confidence: float) -> None:
        self._rules = Rules(program).choose(min_confidence=min_confidence)
        self._labels, self._parser = labels, parser
        self._annotations = annotation_of_parser(labels)
        self._vetted = False

    def __call__(self, batch: Batch) -> list[list[Stored]]:
        """Each Doc's rows."""
        owners = NO_INTS

        def name(documents: Ints) -> tuple[list[str], list[str]]:
            nonlocal owners
            owners = documents
            return numbered(SOURCE)(documents)

        corpus, count = to_corpus(batch.tokens, SOURCE, name, details=batch.details), len(batch.tokens.counts)
        corpus.columns, corpus.parser = {**corpus.columns, **batch.given}, self._parser
        if not len(corpus):
            return [[] for _ in range(count)]
        if self._vetted:
            self._rules.admit(corpus, self._annotations)
        else:
            self._rules = self._rules.suited(corpus, self._annotations)
            # The first Doc may be one sentence, so the pipeline's labels count as present too.
            self._rules.vet(corpus, self._annotations, self._labels)
            self._vetted = True
        triples = self._rules.ruleset.extract(corpus)
        rows = _rows(triples) if len(triples) else []
        bounds = owners.take(triples.sentence).searchsorted(np.arange(count + 1))
        return [rows[start:end] for start, end in pairwise(bounds.tolist())]


def _columns(triples: Triples, cells: Cells) -> tuple[list[list[str]], list[list[tuple[int, ...]]]]:
    """Each slot's texts, and the places of its words."""
    corpus, width = triples.corpus, cells.width
    real = cells.token >= 0
    token = cells.token[real]
    places = tuple(np.column_stack([corpus.begin.take(token), corpus.end.take(token)]).ravel().tolist())
    bounds = 2 * offsets(real.astype(np.intp)).take(cells.starts)
    cell = (width * triples.row[:, None] + np.arange(width)).ravel()
    texts = [*map(cells.strings.__getitem__, cells.text.take(cell).tolist())]
    slots = [*map(places.__getitem__, map(slice, bounds.take(cell).tolist(), bounds.take(cell + 1).tolist()))]
    return [texts[slot::width] for slot in range(width)], [slots[slot::width] for slot in range(width)]


def _rows(triples: Triples) -> list[Stored]:
    corpus, rule_set = triples.corpus, triples.rule_set.tolist()
    fields: list[dict[str, object]] = [{} for _ in rule_set]
    if triples.named:
        texts, slots = _columns(triples, triples.named.cells)
        for name, own_texts, own_places in zip(triples.named.names, texts, slots, strict=True):
            for row, text, places in zip(fields, own_texts, own_places, strict=True):
                if text:
                    row[name] = text, places
    texts, slots = _columns(triples, triples.cells)
    return [
        *zip(
            *texts,
            *slots,
            map(triples.rule_sets.__getitem__, rule_set),
            corpus.begin.take(corpus.starts.take(triples.sentence)).tolist(),
            corpus.end.take(corpus.starts.take(triples.sentence + 1) - 1).tolist(),
            fields,
            map((triples.confidences or [None] * len(triples.rule_sets)).__getitem__, rule_set),
            strict=True,
        )
    ]
