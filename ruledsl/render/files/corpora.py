"""Writing parsed corpora. A writer takes batches of sentences and an open stream."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import BinaryIO

import numpy as np
import polars as pl

from ruledsl.corpus.corpus import COLUMNS, Corpus
from ruledsl.corpus.formats.stored import to_frame, write_stored
from ruledsl.corpus.tokens import ATTRIBUTES


def _field(value: pl.Expr) -> pl.Expr:
    return value.cast(pl.String).fill_null("").replace("", "_")


def _misc(space: pl.Expr, *more: pl.Expr) -> pl.Expr:
    return _field(
        pl.concat_str(*more, pl.when(~space).then(pl.lit("SpaceAfter=No")), separator="|", ignore_nulls=True)
    )


def write_conllu(batches: Iterable[Corpus], stream: BinaryIO) -> None:
    number, words, extra = pl.col("id"), pl.col("surface_words"), pl.col("enhanced")
    edge = pl.format("{}:{}", pl.element().struct["head"], pl.element().struct["dep"])
    deps = pl.format("{}:{}|{}", "head", "dep", extra.list.eval(edge).list.join("|"))
    misc = _misc(pl.col("space_after"), pl.when(pl.col("ent") != "").then(pl.format("NER={}", "ent")))
    fields = [*map(pl.col, ("id", "form", "lemma", "pos", "tag", "feats", "head", "dep")), deps, misc]
    name = pl.col("sentence_id").str.replace_all(r"[\r\n]", " ")
    space_after_range = pl.col("space_after").gather(pl.int_range(pl.len()) + words.fill_null(1) - 1)
    text = pl.concat_str(
        pl.when(number == 1).then(pl.format("# sent_id = {}\n# text = {}\n", name, "sentence")),
        pl.format(
            "{}-{}\t{}" + "\t_" * 7 + "\t{}\n",
            number,
            number + words - 1,
            "surface",
            _misc(space_after_range),
        ),
        pl.concat_str(map(_field, fields), separator="\t"),
        pl.when(number.shift(-1, fill_value=1) == 1).then(pl.lit("\n")),
        ignore_nulls=True,
    )
    for corpus in batches:
        to_frame(corpus).select(text).write_csv(stream, include_header=False, quote_style="never")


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
