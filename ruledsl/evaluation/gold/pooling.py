"""Reading many small files of labels as one corpus, since each corpus costs a fixed time."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Ints, changes, offsets
from ruledsl.corpus.batching import collect
from ruledsl.corpus.conllu import read_conllu
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.inputs import SUFFIXES, InputFormat, as_input, suffix_of
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.streams import read_bytes
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold import reading
from ruledsl.evaluation.gold.fields import FIELD_COLUMNS
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.evaluation.gold.marks import MARKS

# So many files in a row are pooled, if they are of one kind and none is larger than this.
FEWEST_FILES, SMALL_BYTES = 4, 100_000

_COLUMNS = {b"sentence", b"subject", b"relation", b"object"}
# A label, and the word's line that must follow it after any other comments.
_LABEL = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?[# \t]*#[# \t]*triple[ \t]*=(?=.*\n(?:#.*\n)*+(\d)|)")


class GoldFiles(NamedTuple):
    """One or more files' labels as one `gold`. `starts` has each one's first sentence, and then the total."""

    gold: Gold
    names: Sequence[str]
    starts: Ints

    @classmethod
    def of(cls, gold: Gold) -> GoldFiles:
        return cls(gold, [gold.name], np.array([0, len(gold.corpus)]))

    def corpus(self, file: int) -> Corpus:
        whole = self.gold.corpus
        return whole if len(self.names) == 1 else whole.take(np.arange(*self.starts[file : file + 2]))

    def each(self) -> Iterator[Gold]:
        return map(self.file, range(len(self.names)))

    def file(self, file: int) -> Gold:
        triples = self.rows(self.gold.triples, file)
        return replace(self.gold, name=self.names[file], corpus=self.corpus(file), triples=triples)

    def rows(self, rows: pl.DataFrame, file: int) -> pl.DataFrame:
        """A file's rows, with `sentence_index` counting in that file."""
        if len(self.names) == 1:
            return rows
        first, end = self.starts[file : file + 2].tolist()
        index = pl.col("sentence_index")
        return rows.filter(index.is_between(first, end - 1)).with_columns(index - first)


def runs(items: Sequence[object]) -> Iterator[range]:
    """The positions of the items, in runs of files that may be pooled. Any other item is by itself."""

    def kind(position: int) -> str | int:
        item = items[position]
        small = isinstance(item, str) and Path(item).is_file() and Path(item).stat().st_size <= SMALL_BYTES
        return suffix_of(str(item)) if small else position

    for _, group in groupby(range(len(items)), kind):
        run = list(group)
        if len(run) >= FEWEST_FILES:
            yield range(run[0], run[-1] + 1)
        else:
            yield from (range(position, position + 1) for position in run)


def read_together(sources: Sequence[str], names: Sequence[str], options: ReadOptions) -> GoldFiles | None:
    """None unless all are faultless CoNLL-U or plain tables. Read one by one, they will say what is wrong."""
    read = _commented if SUFFIXES.get(suffix_of(sources[0])) is InputFormat.CONLLU else _tabled
    try:
        files = {source: b"".join(read_bytes(source)) for source in sources}
        found = read(files, replace(options, skip_invalid=False))
    except (RuledslError, OSError):
        return None
    if found is None or found[1]["file"].n_unique() < len(sources):
        return None
    corpus, triples = found
    reading.report_doubtful(corpus, triples)
    starts = np.append(changes(corpus.sentences["source"].rle_id().to_numpy()).nonzero()[0], len(corpus))
    labelled = triples.select(*LABELLED_SCHEMA, FIELD_COLUMNS).cast(LABELLED_SCHEMA)
    return GoldFiles(Gold(names[0], corpus, labelled), names, starts)


def _commented(files: dict[str, bytes], options: ReadOptions) -> tuple[Corpus, pl.DataFrame] | None:
    inputs = (as_input(source, iter([data]), options.encoding) for source, data in files.items())
    corpus = collect(read_conllu(inputs, options, Invalid(False)))
    labels = [(source, label) for source, data in files.items() for label in _LABEL.finditer(data)]
    comments = reading.triple_comments(corpus)
    if len(comments) != len(labels) or not all(label[1] for _, label in labels):
        return None
    comments = comments.with_columns(
        file=pl.Series([source for source, _ in labels], dtype=pl.String),
        line=pl.Series(
            [label.string.count(b"\n", 0, label.start()) + 1 for _, label in labels], dtype=pl.Int64
        ),
    )
    return corpus, reading.slots_of(comments, "", options)


def _shared_header(data: bytes) -> bytes | None:
    """The first line, if it is the header of a table whose rows can follow another file's."""
    header = data.partition(b"\n")[0]
    plain = not re.search(rb'["\0]|\r(?!\n)', data)
    return header if plain and set(re.split(rb"[\t,;]", header.strip().lower())) >= _COLUMNS else None


def _end_to_end(files: dict[str, bytes], options: ReadOptions) -> pl.DataFrame:
    """The rows of tables that have one header, each with its `file` and its `line` there."""
    first = next(iter(files))
    table = reading.label_table(b"\n".join(files.values()), first, options, Invalid(False))
    if len(files) == 1:
        return table.with_columns(file=pl.lit(first))
    before, line = (
        offsets(np.array([data.count(b"\n") + 1 for data in files.values()])),
        table["line"].to_numpy(),
    )
    file = before.searchsorted(line) - 1
    return table.with_columns(line=line - before.take(file), file=pl.Series(list(files)).gather(file))


def _tabled(files: dict[str, bytes], options: ReadOptions) -> tuple[Corpus, pl.DataFrame] | None:
    # A workbook's reader may warn, and would do so again if the files had to be read one by one.
    if suffix_of(next(iter(files))) not in (".tsv", ".csv", ".jsonl", ".ndjson"):
        return None
    if any(reading.corpus_format(data, source, options.encoding) for source, data in files.items()):
        return None
    alike = groupby(files, lambda source: _shared_header(files[source]) or source)
    tables = [_end_to_end({name: files[name] for name in run}, options) for _, run in alike]
    # A field counts only in the files that have its column.
    if any(each.columns != tables[0].columns for each in tables):
        return None
    table = pl.concat(tables, rechunk=True)
    if (table.select(MARKS).to_numpy() != "").any():
        return None
    return reading.parsed_table(table, "", options, parse=True)
