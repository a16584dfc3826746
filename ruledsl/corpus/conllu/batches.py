"""Cutting large CoNLL-U files, and pooling small ones, into batches of whole sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ruledsl import limits
from ruledsl.corpus.batching import sized
from ruledsl.corpus.conllu.lines import STANDARD
from ruledsl.corpus.streams import Block
from ruledsl.errors import LimitError, RuledslError

BATCH_BYTES = 14_000_000  # 200,000 to 400,000 words; larger is a little faster, but takes a gigabyte

_HEADER = re.compile(rb"(?:\s++|#[^\n]*+)*+")
_LAYOUT = re.compile(rb"#[ \t]*global\.columns[ \t]*=(.*)")
_BLANK_LINE = re.compile(rb"^[ \t]*+\n", re.MULTILINE)


class FilePart(NamedTuple):
    """Whole sentences of one file."""

    block: Block
    layout: tuple[str, ...]
    opens_file: bool


def _layout(block: Block, header: bytes) -> tuple[str, ...] | None:
    found = _LAYOUT.search(header)
    if not found:
        return None
    layout = tuple(found[1].decode().upper().split())
    if missing := [name for name in ("ID", "FORM", "HEAD", "DEPREL") if name not in layout]:
        line = block.line + block.data.count(b"\n", 0, found.start())
        raise RuledslError(f"global.columns lacks {', '.join(missing)}, which rules need", block.source, line)
    return layout


def _whole_sentences(blocks: Iterable[Block]) -> Iterator[Block]:
    source, line, held = "", 1, bytearray()
    for source, block_line, data in blocks:
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # Cutting at the first blank line, not the last, leaves few lines to count.
        if block_line > 1 and (blank := _BLANK_LINE.search(data)):
            yield Block(source, line, b"".join([held, data[: blank.end()]]))
            line, held = block_line + data.count(b"\n", 0, blank.end()), bytearray()
            held += memoryview(data)[blank.end() :]
        else:
            held += data
        if len(held) > limits.LINE_BYTES:
            line += held.count(b"\n", 0, held.rfind(b"\n\n") + 2)
            raise LimitError(f"no blank line follows within {limits.LINE_BYTES:,} bytes", source, line)
    if held:
        yield Block(source, line, bytes(held))


def _parts(files: Iterable[Iterable[Block]]) -> Iterator[FilePart]:
    for blocks in files:
        layout = STANDARD
        in_header = True
        for index, block in enumerate(_whole_sentences(blocks)):
            if in_header:
                header = _HEADER.match(block.data)
                assert header
                layout = _layout(block, header[0]) or layout
                in_header = header.end() == len(block.data)
            yield FilePart(block, layout, not index)


def pooled_parts(files: Iterable[Iterable[Block]]) -> Iterator[list[FilePart]]:
    """Batches whose parts have the same columns."""
    for _, parts in groupby(_parts(files), lambda part: part.layout):
        yield from sized(parts, lambda part: len(part.block.data), BATCH_BYTES)
