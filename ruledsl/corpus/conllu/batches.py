"""Cutting large CoNLL-U files, and pooling small ones, into batches of whole sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ruledsl import limits
from ruledsl.corpus import streams
from ruledsl.corpus.conllu.lines import STANDARD
from ruledsl.corpus.joining import sized
from ruledsl.corpus.streams import Block, count_lines
from ruledsl.errors import LimitError, RuledslError

_LEADING_COMMENTS = re.compile(rb"(?:\s*+#[^\n]*+)*+")
_LAYOUT = re.compile(rb"#[ \t]*global\.columns[ \t]*=(.*)")
_TO_LAST_BLANK_LINE = re.compile(rb".*\n[ \t]*\n", re.DOTALL)


class Part(NamedTuple):
    """Whole sentences of one file."""

    block: Block
    layout: tuple[str, ...]
    opens_file: bool


def _layout(block: Block) -> tuple[str, ...]:
    comments = _LEADING_COMMENTS.match(block.data)
    found = comments and _LAYOUT.search(comments[0])
    if not found:
        return STANDARD
    layout = tuple(found[1].decode().upper().split())
    if missing := [name for name in ("ID", "FORM", "HEAD", "DEPREL") if name not in layout]:
        line = block.line + block.data.count(b"\n", 0, found.start())
        raise RuledslError(f"global.columns lacks {', '.join(missing)}, which rules need", block.source, line)
    return layout


def _whole_sentences(blocks: Iterable[Block]) -> Iterator[Block]:
    held: Block | None = None
    for source, line, data in blocks:
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if held:
            whole = _TO_LAST_BLANK_LINE.match(held.data)
            rest = held.data[whole.end() if whole else 0 :]
            if whole:
                yield held._replace(data=whole[0])
            line, data = line - count_lines(rest), rest + data
            if len(rest) > limits.LINE_BYTES:
                raise LimitError(f"no blank line follows within {limits.LINE_BYTES:,} bytes", source, line)
        held = Block(source, line, data)
    if held:
        yield held


def _parts(files: Iterable[Iterable[Block]]) -> Iterator[Part]:
    for blocks in files:
        layout = STANDARD
        for index, block in enumerate(_whole_sentences(blocks)):
            layout = layout if index else _layout(block)
            yield Part(block, layout, not index)


def pooled_parts(files: Iterable[Iterable[Block]]) -> Iterator[list[Part]]:
    """Batches whose parts have the same columns."""
    for _, parts in groupby(_parts(files), lambda part: part.layout):
        yield from sized(parts, lambda part: len(part.block.data), 0.9 * streams.BLOCK_BYTES)
