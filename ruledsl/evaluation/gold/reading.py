"""Reading labels: `# triple =` comments, tables, CaRB, BenchIE, and corpora that have relations by id."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl
from polars import col

from ruledsl import activity
from ruledsl.arrays import Bools
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.batching import collect, concatenate
from ruledsl.corpus.conllu import read_commented
from ruledsl.corpus.corpus import Corpus, file_name
from ruledsl.corpus.formats.tables import MissingColumns, parse_table
from ruledsl.corpus.inputs import (
    SUFFIXES,
    Input,
    InputFormat,
    as_input,
    detect_format,
    find_files,
    open_input,
    printable,
    refuse_unconverted,
    suffix_of,
)
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.reading import read_batches, read_inputs
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.streams import BLOCK_BYTES, read_bytes
from ruledsl.corpus.text.parsing import parse_passages
from ruledsl.corpus.text.passages import Passage
from ruledsl.corpus.text.shards import even_spacing
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.evaluation.gold.fields import FIELD_COLUMNS, with_fields
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, LONE, Gold, rows_in
from ruledsl.evaluation.gold.ids import id_table, own_facts, tabled_facts
from ruledsl.evaluation.gold.marks import MARKS, scorable
from ruledsl.evaluation.gold.openie import Benchmark, in_tokens, read_benchmark
from ruledsl.evaluation.gold.unparsed import unparsed
from ruledsl.evaluation.gold.wording import folded, pieces, places, trimmed
from ruledsl.files import StrPath, decode

_CONLLU_SUFFIXES = tuple(suffix for suffix, kind in SUFFIXES.items() if kind is InputFormat.CONLLU)
_GOLD_SUFFIXES = tuple(
    suffix for suffix, kind in SUFFIXES.items() if kind not in (InputFormat.TEXT, InputFormat.DOCBIN)
)
_WITH_IDS = (InputFormat.PUBTATOR, InputFormat.BIOC, InputFormat.BRAT, InputFormat.STORED, InputFormat.DOCBIN)
_RELATIONS = re.compile(rb'(?i)"relations"\s*:\s*\[\s*\{[^{}]*"subject[_ ]id"|\{\s*""subject_id""')
_TRIPLE_COMMENT = r"(?im)^\s*#\s*triple\s*=.*$"
# Comments and then a word's number, where a table would have its header.
_CONLLU_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?:\s*+#[^\r\n]*+)*+\s*+[01][-.\d]*\t")
_PLACE = ("source", "sentence_id")
_OPTIONAL = (*_PLACE, "doc_id", *MARKS)
_REPORTED = 10


def _is_brat(file: str) -> bool:
    return SUFFIXES.get(suffix_of(file)) is InputFormat.BRAT


def _files(path: StrPath) -> list[str]:
    return find_files([path], _GOLD_SUFFIXES, "files of labelled triples")


def gold_files(path: StrPath) -> list[str]:
    """The file itself, or the files of a folder that can hold labels. Its name stands for its brat files."""
    return list(dict.fromkeys(os.fspath(path) if _is_brat(file) else file for file in _files(path)))


def read_gold(path: StrPath, options: ReadOptions, parse: bool = True) -> Gold:
    """One file's sentences and labelled triples. With `parse`, spaCy parses those that come as text."""
    source = os.fspath(path)
    if suffix_of(source) in _CONLLU_SUFFIXES:
        return _commented(open_input(source, options.encoding), options)
    if Path(source).is_dir() and (brat := [*filter(_is_brat, _files(source))]):
        return in_corpus(source, collect(read_batches(brat, options)), options)
    return parse_gold(b"".join(read_bytes(source)), source, options, parse)


def labelled_by(table: pl.DataFrame, source: str, corpus: Corpus, options: ReadOptions) -> Gold:
    """A corpus with the labels in an `id_table`."""
    return _by_id(source, corpus, tabled_facts(table, corpus, options))


def corpus_format(data: bytes, source: str, encoding: str | None) -> InputFormat | None:
    """The format of a file that is a corpus, and not a table of triples or a benchmark's file."""
    refuse_unconverted(source, data[:BLOCK_BYTES])
    try:
        kind = detect_format(source, data[:BLOCK_BYTES], encoding)
    except RuledslError:
        return None  # The reader of tables has its own message.
    return kind if kind in _WITH_IDS or _RELATIONS.search(data.replace(b"\0", b"")) else None


def _by_id(source: str, corpus: Corpus, facts: pl.DataFrame) -> Gold:
    if facts.is_empty():
        hint = "the labels of a corpus are its documents' relations, or `# triple` lines in CoNLL-U"
        raise RuledslError("this file has no labelled triples", source, hint=hint)
    return Gold(printable(Path(source).name), corpus, facts, "ids")


def triple_comments(corpus: Corpus) -> pl.DataFrame:
    """The `value` of each `# triple` comment that a corpus keeps, without its `line`."""
    return (
        pl.DataFrame({"value": corpus.sentence_field("comments").strings()})
        .with_row_index("sentence_index")
        .with_columns(col("value").str.extract_all(_TRIPLE_COMMENT), line=None)
        .explode("value", empty_as_null=False)
        .with_columns(col("value").str.replace("^[^=]*=", ""))
    )


def in_corpus(source: str, corpus: Corpus, options: ReadOptions) -> Gold:
    """The labels that a corpus keeps in its fields."""
    if (comments := triple_comments(corpus)).is_empty():
        return _by_id(source, corpus, own_facts(corpus, source))
    return _gold(source, corpus, slots_of(comments, source, options))


def parse_gold(
    data: bytes, source: str, options: ReadOptions, parse: bool, corpus: Corpus | None = None
) -> Gold:
    """As `read_gold`, for a file's content, which tells its format. A table of ids needs `corpus`."""
    if corpus is not None:
        return labelled_by(id_table(data, source, options), source, corpus, options)
    # Without its zero bytes, the start of UTF-16 text reads as ASCII.
    if _CONLLU_START.match(data[:100_000].replace(b"\0", b"")):
        return _commented(as_input(source, iter([data]), options.encoding), options)
    if kind := corpus_format(data, source, options.encoding):
        chunks = (data[at : at + BLOCK_BYTES] for at in range(0, len(data), BLOCK_BYTES))
        return in_corpus(source, collect(read_inputs([Input(source, kind, chunks)], options)), options)
    invalid = Invalid(options.skip_invalid, "line")
    try:
        table = label_table(data, source, options, invalid)
    except MissingColumns as error:
        with suppress(MissingColumns):
            id_table(data, source, options)
            hint = "name the corpus that it labels with --corpus, or in Python with corpus="
            raise RuledslError("this table of ids has no sentences", source, hint=hint) from None
        text = decode(data, source, options.encoding) if error.delimited else ""
        if not (found := read_benchmark(text, source, invalid.add)):
            raise
        invalid.warn()
        return _benchmark(found, source, options, parse)
    invalid.warn()
    table, remarks = scorable(table, source)
    corpus, triples = parsed_table(table.with_columns(file=pl.lit(source)), source, options, parse)
    return replace(_gold(source, corpus, triples), remarks=remarks)


def label_table(data: bytes, source: str, options: ReadOptions, invalid: Invalid) -> pl.DataFrame:
    required = ["sentence", *SLOTS]
    table = parse_table(data, source, required, options.encoding, _OPTIONAL, invalid.add)
    return with_fields(table, data, source, options.encoding, required)


def parsed_table(
    table: pl.DataFrame, source: str, options: ReadOptions, parse: bool
) -> tuple[Corpus, pl.DataFrame]:
    """The sentences and triples of a `label_table`, or of several, with each row's `file`."""
    sentences, triples = _tabled(table, source, options)
    corpus, kept = _corpus(sentences["sentence"].to_list(), sentences["file"].to_list(), options, parse)
    if (sentences["doc_id"] != "").any():
        names = pl.coalesce(_documents(sentences).filter(kept), LONE + col("sentence_id"))
        corpus.sentences = corpus.sentences.with_columns(doc_id=names)
    return corpus, rows_in(triples, kept)


def _documents(sentences: pl.DataFrame) -> pl.Series:
    """Each sentence's `doc_id`. It is null where the table names no document."""
    several = sentences.select(col("source").n_unique().over("file") > 1).to_series()
    rows = sentences.select("source", "doc_id", several=several).rows()
    # `extract` gives the name of a file for want of documents, and two files may use the same ids.
    return pl.Series(
        [
            f"{source}:{name}" if name and several else name if name not in ("", file_name(source)) else None
            for source, name, several in rows
        ],
        dtype=pl.String,
    )


def _benchmark(found: Benchmark, source: str, options: ReadOptions, parse: bool) -> Gold:
    found, cuts = (found, {}) if options.pretokenized else in_tokens(found, options.model)
    corpus, kept = _corpus(
        found.sentences, [source] * len(found.sentences), replace(options, pretokenized=True), parse
    )
    corpus.sentences = corpus.sentences.with_columns(sentence_id=pl.Series(found.ids).filter(kept))
    return Gold(printable(Path(source).name), corpus, rows_in(found.triples, kept), found.mode, cuts)


def _gold(source: str, corpus: Corpus, triples: pl.DataFrame) -> Gold:
    report_doubtful(corpus, triples.with_columns(file=pl.lit(source)))
    labelled = triples.select(*LABELLED_SCHEMA, FIELD_COLUMNS).cast(LABELLED_SCHEMA)
    return Gold(printable(Path(source).name), corpus, labelled)


def _corpus(
    sentences: Sequence[str], files: Sequence[str], options: ReadOptions, parse: bool
) -> tuple[Corpus, Bools]:
    """The sentences of these files as a corpus, and which of them it has: the parser may refuse some."""
    source, invalid = files[0], Invalid(options.skip_invalid)
    if not parse:
        return unparsed(sentences, source), np.ones(len(sentences), bool)
    names = [str(number) for _, own in groupby(files) for number, _ in enumerate(own, 1)]
    passages = (
        Passage(file, None, even_spacing(sentence), whole=True, record=name)
        for file, name, sentence in zip(files, names, sentences, strict=True)
    )
    batches = list(parse_passages(passages, options, invalid))
    activity.report("done")
    invalid.warn()
    if not batches:
        raise RuledslError("this file has no valid sentence", source)
    corpus = concatenate(batches)
    return corpus, pl.Series(names).is_in(corpus.sentences["sentence_id"].implode()).to_numpy()


def split_triples(texts: pl.Series) -> pl.Series:
    """The slots of each "subject | relation | object", untrimmed."""
    # A slot may hold a bar, as in "P(a|b)", if the bars between the slots have spaces round them.
    spaced = (" " + texts + " ").str.replace_all(r"\s+", "  ").str.split(" | ")
    return spaced.zip_with(spaced.list.len() == 3, texts.str.split("|"))


def _commented(given: Input, options: ReadOptions) -> Gold:
    corpus, comments = read_commented(given, options, "triple")
    if comments.is_empty() and any(corpus.sentence_field("relations").vocabulary.strings):
        return _by_id(given.source, corpus, own_facts(corpus, given.source))
    return _gold(given.source, corpus, slots_of(comments, given.source, options))


def slots_of(comments: pl.DataFrame, source: str, options: ReadOptions) -> pl.DataFrame:
    """The `value` of each `# triple` comment, as three columns."""
    form = "write `# triple = subject | relation | object` above the sentence's first word"
    triples = comments.with_columns(slots=split_triples(comments["value"]))
    invalid, whole = Invalid(options.skip_invalid, "line"), col("slots").list.len() == 3
    for line, slots in triples.filter(~whole).select("line", "slots").rows():
        invalid.add(RuledslError(f"a triple has 3 slots, but this one has {len(slots)}", source, line, form))
    invalid.warn()
    if (triples := triples.filter(whole)).is_empty():
        raise RuledslError("this file has no labelled triples", source, hint=form)
    return triples.with_columns(
        col("slots").list.get(i).str.replace_all(r"\s+", " ").str.strip_chars().alias(slot)
        for i, slot in enumerate(SLOTS)
    )


def _tabled(table: pl.DataFrame, source: str, options: ReadOptions) -> tuple[pl.DataFrame, pl.DataFrame]:
    invalid, blank = Invalid(options.skip_invalid), col("sentence").str.contains(r"^[\s\x1c-\x1f]*$")
    for line in table.filter(blank)["line"]:
        hint = "repeat the sentence in the row of each of its triples"
        invalid.add(RuledslError("this row has no sentence", source, line, hint))
    invalid.warn()
    table = table.filter(~blank).with_columns(key=col("file") + "\0" + folded(col("sentence")))
    sentences = table.unique("key", keep="first", maintain_order=True).with_row_index("sentence_index")
    triples = table.filter(pl.any_horizontal(col(SLOTS) != "")).join(
        sentences.select("key", "sentence_index"), on="key", maintain_order="left"
    )
    # `extract` lists a repeated sentence's triples again for each place, but here it is one sentence.
    triples = triples.filter(
        pl.all_horizontal(col(name) == col(name).first().over("key", *SLOTS) for name in _PLACE)
    )
    if triples.is_empty():
        hint = "fill in a row's subject, relation and object"
        raise RuledslError("this file has no labelled triples", source, hint=hint)
    return sentences, triples


def report_doubtful(corpus: Corpus, triples: pl.DataFrame) -> None:
    """Warn of each subject or object that is empty or has a word that its sentence lacks."""
    cells = triples.select(
        "file", "line", "subject", "object", sentence=col("sentence_index").cast(pl.Int64)
    ).unpivot(
        ["subject", "object"], index=["file", "line", "sentence"], variable_name="slot", value_name="text"
    )
    doubtful = (
        cells.with_columns(piece=trimmed(cells["text"]))
        .with_columns(pieces(col("piece")))
        .explode("piece", empty_as_null=True)
        .filter(col("piece").is_null() | col("piece").str.contains(r"[\p{L}\p{N}]"))
        .join(places(corpus).filter("written"), on=["sentence", "piece"], how="anti", maintain_order="left")
        .unique(["line", "sentence", "slot", "text"], keep="first", maintain_order=True)
        .sort("line", maintain_order=True)
    )
    for (source,), own in sorted(doubtful.partition_by("file", as_dict=True).items()):
        messages = [
            f"{source}{f':{line}' if line else ''}: the "
            + (f"word `{word}` of the {slot} `{text}` is not in its sentence" if word else f"{slot} is empty")
            for line, slot, text, word in own.select("line", "slot", "text", "piece").head(_REPORTED).rows()
        ]
        if len(own) > _REPORTED:
            messages.append(
                f"{source}: {len(own) - _REPORTED:,} more subjects or objects are not in their sentences"
            )
        for message in messages:
            warnings.warn(message, RuledslWarning, stacklevel=2)
