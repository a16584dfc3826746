"""The parts of a stored corpus, and the sentences of a batch, in which some rules can match."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ruledsl.arrays import Bools
from ruledsl.compiler.ir import Values
from ruledsl.compiler.prefilter import ANYWHERE, WORDS, Prefilter
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.stored.directory import StoredPart
from ruledsl.corpus.formats.stored.index import WordIndex, is_indexed


def _bits(marks: Bools) -> int:
    return (
        ANYWHERE if marks.all() else int.from_bytes(np.packbits(marks, bitorder="little").tobytes(), "little")
    )


def _marks(bits: int, size: int) -> Bools:
    data = (bits & (1 << size) - 1).to_bytes(-(-size // 8), "little")
    return np.unpackbits(np.frombuffer(data, np.uint8), count=size, bitorder="little").astype(bool)


def candidate_parts(
    prefilter: Prefilter, index: WordIndex, parts: Sequence[StoredPart]
) -> Iterator[StoredPart]:
    """The parts that may have a match, and enough others that warnings about the corpus are true of it all.

    Those are the first part, which shows the label scheme, and the first that has each value in the rules.
    No part is left out while a value that the index can't find is still unseen.
    """
    # Parts that share a document are one unit, if the rules look beyond a sentence.
    opens = [
        not (number and part.continues and prefilter.whole_documents) for number, part in enumerate(parts)
    ]
    unit, firsts = np.cumsum(opens) - 1, np.flatnonzero(opens)

    def having(attribute: str, values: Values) -> int:
        return _bits(np.logical_or.reduceat(index.parts(attribute, values), firsts))

    prefilter.indexed = True
    prefilter.unseen = [test for test in prefilter.unseen if not is_indexed(*test)]
    wanted = _marks(prefilter.candidates(having), len(firsts))
    wanted[0] = True
    for test in prefilter.single_tests if not wanted.all() else ():
        if is_indexed(*test):
            wanted[unit[index.parts(*test).argmax()]] = True
    for part, own, opening in zip(parts, unit.tolist(), opens, strict=True):
        if opening and not wanted[own]:
            wanted[own] = bool(prefilter.unseen)
        if wanted[own]:
            yield part
        else:
            prefilter.skipped += part.sentences


def candidate_sentences(prefilter: Prefilter, batch: Corpus) -> Corpus:
    """The sentences that have the words which the rules need, if those are few."""

    def marked(attribute: str, values: Values) -> Bools:
        column = batch.column(attribute)
        return column.vocabulary.mask(values).take(column.codes)

    def having(attribute: str, values: Values) -> int:
        if attribute not in WORDS:
            return ANYWHERE
        return _bits(np.logical_or.reduceat(marked(attribute, values), batch.starts[:-1]))

    prefilter.unseen = [test for test in prefilter.unseen if not marked(*test).any()]
    if not prefilter.narrows_sentences:
        return batch
    kept = np.flatnonzero(_marks(prefilter.candidates(having), len(batch)))
    return batch.take(kept) if 2 * len(kept) < len(batch) else batch
