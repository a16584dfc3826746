"""Writing parsed corpora. A writer takes batches of sentences and an open stream."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from ruledsl.corpus.conllu.writer import write_conllu
from ruledsl.corpus.corpus import COLUMNS, Corpus
from ruledsl.corpus.formats.stored import write_stored
from ruledsl.corpus.tokens import ATTRIBUTES


def write_docbin(batches: Iterable[Corpus], stream: BinaryIO) -> None:
    """A Doc for each sentence. The format is one message, so all of it is held in memory."""
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    vocab, docs = Vocab(), DocBin()
    for corpus in batches:
        columns = []
        for name in COLUMNS[1:]:
            add = vocab.morphology.add if name == "feats" else vocab.strings.add
            keys = [add(string) if string else 0 for string in corpus.columns[name].vocabulary.strings]
            columns.append(np.array(keys, np.uint64).take(corpus.columns[name].codes))
        shift = np.where(corpus.head < 0, 0, corpus.head - np.arange(len(corpus.head)))
        entity = columns[-1]
        continues = (entity == np.roll(entity, 1)) & (corpus.sentence == np.roll(corpus.sentence, 1))
        continues[:1] = False
        iob = np.where(entity == 0, 0, np.where(continues, 1, 3))
        values = np.stack([*columns, shift.astype(np.uint64), iob.astype(np.uint64)], axis=1)
        words, spaces = corpus.columns["form"].strings().to_list(), corpus.space.tolist()
        for start, end in pairwise(corpus.starts.tolist()):
            doc = Doc(vocab, words[start:end], spaces[start:end])
            docs.add(doc.from_array([*ATTRIBUTES[1 : len(COLUMNS) + 1], "ENT_IOB"], values[start:end]))  # type: ignore[arg-type]
    stream.write(docs.to_bytes())


WRITERS: dict[str, Callable[[Iterable[Corpus], BinaryIO], None]] = {
    ".parquet": write_stored,
    ".conllu": write_conllu,
    ".spacy": write_docbin,
}
