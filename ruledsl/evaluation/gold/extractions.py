"""Reading the triples of any system, and pairing them with labelled sentences."""

from __future__ import annotations

import math
import os
import warnings

import polars as pl
from polars import col

from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.tables import MissingColumns, parse_table
from ruledsl.corpus.streams import read_bytes
from ruledsl.errors import RuledslError, RuledslWarning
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
    """The slots, `sentence` and `sentence_id` (either may be ""), and `confidence` if the file has them."""
    source = os.fspath(path)
    data = b"".join(read_bytes(source))
    try:
        table = parse_table(data, source, SLOTS, encoding, (*_NAMES, "confidence"))
    except MissingColumns as error:
        table = _headerless(decode(data, source, encoding) if error.delimited else None, source, error)
    table = table.filter(pl.any_horizontal(col(SLOTS) != ""))
    for line in table.filter(pl.all_horizontal(col(_NAMES) == ""))["line"].head(1):
        raise RuledslError("this triple has no `sentence` or `sentence_id`", source, line, _FORMATS)
    if (table["confidence"] == "").all():
        return table.drop("confidence")
    numbers = table["confidence"].str.strip_chars().cast(pl.Float64, strict=False).fill_null(math.nan)
    for line, text in table.filter(~numbers.is_finite()).select("line", "confidence").head(1).rows():
        raise RuledslError(f"the confidence `{text[:50]}` is not a number", source, line)
    return table.with_columns(confidence=numbers)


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


def place(extractions: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Add each extraction's `sentence_index` in the corpus, or null. Ids serve where there is no text."""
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
        hint = "sentences are paired by their text, or by their id if the file gives no text"
        raise RuledslError("none of these extractions is from a labelled sentence", source, hint=hint)
    if len(lost):
        message = (
            f"{source}:{lost['line'][0]}: this sentence is not among the labelled ones; "
            f"{len(lost):,} of {len(placed[0]):,} extractions are left out for that reason"
        )
        warnings.warn(message, RuledslWarning, stacklevel=2)
