"""One writer for each output format. A writer takes batches of triples and an open stream."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import BinaryIO

import polars as pl

from ruledsl.corpus.gold import SLOTS
from ruledsl.export.columns import triple_frame
from ruledsl.extraction.triples import Triples

FLAT_COLUMNS = (*SLOTS, "rules", "source", "sentence_id", "sentence")


def _flat(triples: Triples) -> pl.DataFrame:
    rules = pl.Series("rules", [",".join(names) for names in triples.rule_sets], pl.String)
    sentences = triples.corpus.sentences[triples.sentence]
    return sentences.hstack([*triples.slots(), rules.gather(triples.rule_set)])[list(FLAT_COLUMNS)]


def _quote_openers(column: pl.Series) -> pl.Series:
    """Quote only a field that starts with a quote mark, so that both `cut` and CSV readers are served."""
    rows = column.str.starts_with('"').arg_true()
    return column.scatter(rows, '"' + column[rows].str.replace_all('"', '""') + '"') if len(rows) else column


def write_tsv(batches: Iterable[Triples], stream: BinaryIO) -> None:
    header = ("\t".join(FLAT_COLUMNS) + "\n").encode()
    for triples in batches:
        frame = pl.DataFrame([_quote_openers(column) for column in _flat(triples)])
        stream.write(header)
        header = b""
        frame.write_csv(stream, separator="\t", include_header=False, quote_style="never")
    stream.write(header)


def write_jsonl(batches: Iterable[Triples], stream: BinaryIO) -> None:
    for triples in batches:
        triple_frame(triples).write_ndjson(stream)


WRITERS: dict[str, Callable[[Iterable[Triples], BinaryIO], None]] = {"tsv": write_tsv, "jsonl": write_jsonl}
