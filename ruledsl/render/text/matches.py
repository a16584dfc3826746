"""The results of `search`, in each format."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence

import polars as pl
from polars import col

from ruledsl.authoring.concordance import Found
from ruledsl.corpus.corpus import SENTENCE_SCHEMA
from ruledsl.render.files.columns import PLACE
from ruledsl.render.files.writers import isolated_cells, quote_openers
from ruledsl.render.text.bidi import CLOSE, MARK, OPEN, read_from_right
from ruledsl.render.text.styles import (
    BLUE,
    BOLD,
    CONTROLS,
    CYAN,
    DIM,
    GREEN,
    MAGENTA,
    RED,
    YELLOW,
    coloured,
    escape,
)

PALETTE = (GREEN, RED, BLUE, YELLOW, MAGENTA, CYAN)


def _safe(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(col(pl.String).str.replace_all(CONTROLS, "\ufffd"))


def _marks(found: Found) -> list[tuple[str, str]]:
    names = found.matches.names or [""] * len(found.names)
    if not coloured():
        return [(f"[{name}: " if name else "[", "]") for name in names]
    return [
        (f"{escape(DIM)}{name and name + ':'}{escape()}{escape(BOLD, PALETTE[i % len(PALETTE)])}", escape())
        for i, name in enumerate(names)
    ]


def print_highlighted(parts: Iterable[Found], with_source: bool) -> int:
    """A line for each match. Returns their number."""
    count = 0
    before, after = (escape(DIM), escape()) if coloured() else ("", "")
    place = pl.concat_str(["source", "sentence_id"] if with_source else ["sentence_id"], separator=":")
    for found in filter(len, parts):
        sentences = _safe(found.corpus.sentences)
        from_right = read_from_right(sentences["sentence"])
        for chunk in found.chunks():
            marked = chunk.marked(sentences["sentence"], _marks(chunk))
            if from_right.any():
                # A node's name would otherwise join a Latin word before it, and stand on its far side.
                turned = OPEN + marked.str.replace_all(escape(DIM), MARK + escape(DIM), literal=True) + CLOSE
                marked = turned.zip_with(from_right.gather(chunk.sentence), marked)
            lines = sentences[chunk.sentence].select(pl.lit(before) + place + pl.lit(f":{after} ") + marked)
            lines.write_csv(sys.stdout.buffer, include_header=False, quote_style="never")
        sys.stdout.buffer.flush()
        count += len(found)
    return count


def flat_frames(
    parts: Iterable[Found], nodes: Sequence[str] | None, mentions: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """Tables that all have the same columns, so a path's nodes share one. The first is empty.

    The nodes in `mentions` have their ids at the end.
    """
    names = [name + "_" * (name in SENTENCE_SCHEMA) for name in nodes or ["path"]]
    yield pl.DataFrame(
        schema=dict.fromkeys([*names, *PLACE, "doc_id", *map("{}.id".format, mentions)], pl.String)
    )
    for chunk in (chunk for found in parts for chunk in found.chunks()):
        texts = pl.DataFrame([chunk.values(name) for name in chunk.names])
        if nodes is None:
            texts = texts.select(pl.concat_str(pl.all(), separator=" | ", ignore_nulls=True))
        texts.columns = names
        ids = (chunk.values(name, "id").alias(f"{name}.id") for name in mentions)
        yield texts.hstack(chunk.corpus.sentences[chunk.sentence].select(*PLACE, "doc_id", *ids))


def print_frames(frames: Iterable[pl.DataFrame], output_format: str) -> None:
    """Stream tables as one TSV table, as JSON Lines, or as one JSON list."""
    stream, started = sys.stdout.buffer, False
    for frame in map(_safe, frames) if sys.stdout.isatty() else frames:
        if output_format == "tsv":
            frame = pl.DataFrame([quote_openers(column.cast(pl.String)) for column in frame])
            frame = isolated_cells(frame) if sys.stdout.isatty() else frame
            frame.write_csv(stream, separator="\t", include_header=not started, quote_style="never")
            started = True
        elif output_format == "jsonl":
            frame.write_ndjson(stream)
        elif len(frame):
            rows = frame.write_ndjson()[:-1].replace("\n", ",\n")
            stream.write(f"{',' if started else '['}\n{rows}".encode())
            started = True
        stream.flush()
    if output_format == "json":
        stream.write(b"\n]\n" if started else b"[]\n")
