"""Reading the triples of any system, and pairing them with labelled sentences."""

from __future__ import annotations

import math
import os
import warnings

import polars as pl
from polars import col

from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.parquet import MAGIC
from ruledsl.corpus.formats.tables import MissingColumns, parse_table
from ruledsl.corpus.streams import read_bytes
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.evaluation.gold.fields import header_names, with_fields
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.ids import ID_COLUMNS, ID_SLOTS, documents_by_name
from ruledsl.evaluation.gold.openie import is_number, last_spellings, sentence_key, trimmed_lines
from ruledsl.evaluation.gold.wording import folded
from ruledsl.files import StrPath, decode

_NAMES = ("sentence", "sentence_id")
_SCHEMA = pl.Schema({**dict.fromkeys((*SLOTS, *_NAMES, "confidence"), pl.String), "line": pl.Int64})
_FORMATS = (
    "extractions are a table with the columns sentence, subject, relation and object; or CaRB's lines of "
    "sentence, confidence, relation and arguments; or BenchIE's of id, subject, relation and object"
)


def read_extractions(path: StrPath, encoding: str | None = None) -> pl.DataFrame:
    """The slots, `sentence` and `sentence_id` (either may be ""), and `confidence` if the file has them.

    A table with ID_COLUMNS keeps those, and needs no others. The output of `extract` keeps its fields.
    """
    source = os.fspath(path)
    data = b"".join(read_bytes(source))
    if data.startswith(MAGIC):
        data, encoding = _json_lines(data, source), None
    header = set(header_names(data, source, encoding))
    required = ID_COLUMNS if header.issuperset(ID_COLUMNS) else SLOTS
    optional = [name for name in (*SLOTS, *_NAMES, "confidence") if name not in required]
    try:
        table = parse_table(data, source, required, encoding, optional)
        if "rules" in header:
            table = with_fields(table, data, source, encoding, required)
    except MissingColumns as error:
        table = _headerless(decode(data, source, encoding) if error.delimited else None, source, error)
    if required is ID_COLUMNS:
        for slot, name in ID_SLOTS.items():
            text = pl.when(col(slot) == "").then(name).otherwise(slot)
            table = table.with_columns(text.alias(slot), col(name).replace("", None))
    table = table.filter(pl.any_horizontal(col(SLOTS) != ""))
    places = pl.selectors.by_name(*_NAMES, "doc_id", require_all=False)
    for line in table.filter(pl.all_horizontal(places == ""))["line"].head(1):
        raise RuledslError("this triple has no `sentence` or `sentence_id`", source, line, _FORMATS)
    if (table["confidence"] == "").all():
        return table.drop("confidence")
    # `extract` leaves it empty for a rule that has none, which ranks last.
    cells = table["confidence"].replace("", "0") if "rules" in header else table["confidence"]
    numbers = cells.str.strip_chars().cast(pl.Float64, strict=False).fill_null(math.nan)
    for line, text in table.filter(~numbers.is_finite()).select("line", "confidence").head(1).rows():
        raise RuledslError(f"the confidence `{text[:50]}` is not a number", source, line)
    return table.with_columns(confidence=numbers)


def _json_lines(parquet: bytes, source: str) -> bytes:
    try:
        return pl.read_parquet(parquet).write_ndjson().encode()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise RuledslError("this Parquet file is damaged, or holds no table of triples", source) from None


def _headerless(text: str | None, source: str, error: MissingColumns) -> pl.DataFrame:
    rows = [(number, line.split("\t")) for number, line in trimmed_lines(text or "")]
    if text is None or (rows and (len(rows[0][1]) < 3 or rows[0][1][0].lower() in (*_NAMES, "source"))):
        raise RuledslError(error.message, source, error.line, _FORMATS)
    # A BenchIE line starts with an id, and a CaRB line with a sentence.
    carb = 2 * sum(" " in fields[0] for _, fields in rows) > len(rows)
    table = []
    for number, (name, *fields) in rows:
        if carb and len(fields) >= 2 and is_number(fields[0]):
            table.append(("".join(fields[2:3]), fields[1], " ".join(fields[3:]), name, "", fields[0], number))
        elif not carb and 1 <= len(fields) <= 3:
            subject, relation, object_ = (field.strip() for field in [*fields, "", ""][:3])
            table.append((subject, relation, object_, "", name.strip(), "", number))
        else:
            form = "CaRB's" if carb else "BenchIE's"
            raise RuledslError(f"this line is not in {form} format for systems", source, number, _FORMATS)
    frame = pl.DataFrame(table, _SCHEMA, orient="row")
    return last_spellings(frame) if carb else frame


def place(extractions: pl.DataFrame, gold: Gold, mode: str) -> pl.DataFrame:
    """Add each extraction's `sentence_index` in the labels' corpus, or null."""
    if mode != "ids":
        return _in_sentences(extractions, gold.corpus)
    if "doc_id" not in extractions.columns:
        hint = f"give them the columns {', '.join(ID_COLUMNS)}, as `extract` does for mentions"
        raise RuledslError("the labels are by id, but the extractions have no ids", gold.name, hint=hint)
    return _in_documents(extractions, gold.corpus)


def _in_documents(extractions: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Each goes to the first sentence of its document."""
    starts = corpus.document_starts.tolist()
    firsts = {name: starts[found[0]] for name, found in documents_by_name(corpus).items()}
    index = col("doc_id").replace_strict(firsts, default=None, return_dtype=pl.Int64)
    return extractions.with_columns(sentence_index=index)


def _in_sentences(extractions: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Ids serve where there is no text."""
    sentence, name = col("sentence"), col("sentence_id")
    known = corpus.sentences.select(_NAMES).with_columns(found=pl.int_range(pl.len()))
    placed = extractions.with_columns(sentence_index=pl.lit(None, pl.Int64))
    for key, usable in (
        (name, sentence == ""),
        (name + "\t" + sentence, sentence != ""),
        (sentence, sentence != ""),
        (sentence_key(sentence), sentence != ""),
        (sentence_key(folded(sentence)), sentence != ""),
    ):
        index = known.select("found", key=key).unique("key", keep="first")
        placed = (
            placed.with_columns(key=pl.when(usable).then(key))
            .join(index, on="key", how="left", maintain_order="left")
            .with_columns(sentence_index=pl.coalesce("sentence_index", "found"))
            .drop("key", "found")
        )
    return placed


def report_unplaced(placed: list[pl.DataFrame], source: StrPath) -> None:
    """Warn of the extractions that belong to none of the corpora, or refuse a file that has no others."""
    indexes = [frame["sentence_index"].alias(str(i)) for i, frame in enumerate(placed)]
    lost = placed[0].filter(pl.DataFrame(indexes).select(pl.all_horizontal(pl.all().is_null())).to_series())
    if len(lost) == len(placed[0]) > 0:
        hint = (
            "sentences are paired by their text, or by their id if the file gives no text; facts by `doc_id`"
        )
        raise RuledslError("none of these extractions is from a labelled sentence", source, hint=hint)
    if len(lost):
        message = (
            f"{source}:{lost['line'][0]}: this sentence is not among the labelled ones; "
            f"{len(lost):,} of {len(placed[0]):,} extractions are left out for that reason"
        )
        warnings.warn(message, RuledslWarning, stacklevel=2)
