"""Triples as RDF. Users' text only ever stands in string literals."""

from __future__ import annotations

from collections.abc import Iterable
from typing import BinaryIO

import polars as pl

from ruledsl.compiler.ir import SLOTS
from ruledsl.render.files.columns import TRIPLE_SCHEMA

NAMESPACE = "urn:ruledsl:extract#"

_PROPERTIES = {name: name for name in (*SLOTS, "sentence", "source")} | {
    "sentence_id": "sentenceId",
    "doc_id": "docId",
}
_ESCAPES = {"\\": "\\\\", '"': '\\"'} | {
    chr(code): f"\\u{code:04X}" for code in (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029)
}


def escaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_ESCAPES)


def write_turtle(frames: Iterable[pl.DataFrame], schema: pl.Schema, stream: BinaryIO) -> None:
    """A blank node for each triple, so that the files of several runs can be loaded into one graph."""
    fields = {name: name for name in schema if name not in TRIPLE_SCHEMA}
    values = (
        pl.format(f'    rd:{name} "{{}}" ;\n', escaped(pl.col(key)))
        if schema[key] == pl.String
        else pl.format(f"    rd:{name} {{}} ;\n", key)
        for key, name in (_PROPERTIES | fields).items()
    )
    rules = pl.col("rules").list.eval(escaped(pl.element())).list.join('", "')
    statement = pl.concat_str(
        pl.lit("\n[] a rd:Triple ;\n"), *values, pl.format('    rd:rule "{}" .', rules), ignore_nulls=True
    )
    header = f"@prefix rd: <{NAMESPACE}> .\n".encode()
    for frame in frames:
        stream.write(header)
        header = b""
        frame.select(statement).write_csv(stream, include_header=False, quote_style="never")
    stream.write(header)
