"""Cutting large CoNLL-U files, and pooling small ones, into batches of whole documents."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ruledsl import limits
from ruledsl.arrays import Ints
from ruledsl.corpus.conllu.lines import STANDARD
from ruledsl.corpus.streams import Block
from ruledsl.errors import LimitError, RuledslError

BATCH_BYTES = 14_000_000  # 200,000 to 400,000 words; larger is a little faster, but takes a gigabyte

_HEADER = re.compile(rb"(?:\s++|#[^\n]*+)*+")
_LAYOUT = re.compile(rb"#[ \t]*global\.columns[ \t]*=(.*)")
_ENTITY_LAYOUT = re.compile(rb"#[ \t]*global\.Entity[ \t]*=[ \t]*(\S+)")
_NEWDOC = re.compile(rb"#[# \t]*newdoc(?:[ \t_]*id)?[ \t]*[=\n]")
_BLANK_LINE = re.compile(rb"^[ \t]*+\n", re.MULTILINE)


class FilePart(NamedTuple):
    """Whole sentences of one file."""

    block: Block
    layout: tuple[str, ...]
    entity_layout: tuple[str, ...]  # the parts of a mention in CorefUD's `Entity=`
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
        if BOM_UTF8[0] in data:  # Files that were joined keep their byte order marks.
            data = data.removeprefix(BOM_UTF8).replace(b"\n" + BOM_UTF8, b"\n")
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
        layout, entity_layout = STANDARD, "eid-etype"
        in_header = True
        for index, block in enumerate(_whole_sentences(blocks)):
            if in_header:
                header = _HEADER.match(block.data)
                assert header
                layout = _layout(block, header[0]) or layout
                if declared := _ENTITY_LAYOUT.search(header[0]):
                    entity_layout = declared[1].decode().lower()
                in_header = header.end() == len(block.data)
            yield FilePart(block, layout, tuple(entity_layout.split("-")), not index)


def _document_start(data: bytes) -> int | None:
    """Where the first sentence that has `# newdoc` starts."""
    if data.rfind(b"newdoc") < 0 or not (found := _NEWDOC.search(data)):
        return None
    rows = data.rfind(b"\t", 0, found.start())  # Lines of comments alone go with what follows them.
    blank = _BLANK_LINE.search(data, rows, found.start()) if rows >= 0 else None
    return blank.end() if blank else 0 if rows < 0 else None


def _count_words(data: bytes) -> int:
    """The lines, but the first, whose first field is a number."""
    buffer, words = np.frombuffer(data, np.uint8), 0
    at = np.flatnonzero(buffer == 10) + 1
    for _ in str(limits.SENTENCE_WORDS):
        at = at[buffer.take(at, mode="clip") - np.uint8(48) < 10] + 1
        words += int(np.count_nonzero(buffer.take(at, mode="clip") == 9))
    return words


def _open_words(held: list[FilePart], before: int) -> int:
    """The words so far of the last document, or enough to show that it is long. `before` precede `held`."""
    parts = []
    for part in reversed(held):
        if _document_start(part.block.data) is not None:
            before = 0
            break
        parts.append(part.block.data)
        if part.opens_file:
            before = 0
            break
    for data in parts:
        if before <= limits.DOCUMENT_WORDS:
            before += _count_words(data)
    return before


def _batches(parts: Iterable[FilePart]) -> Iterator[list[FilePart]]:
    held: list[FilePart] = []
    size = words = counted = 0  # `words` is of the open document, up to the first `counted` parts
    for part in parts:
        if size >= BATCH_BYTES:
            source, line, data = part.block
            cut = 0 if part.opens_file else _document_start(data)
            words, counted = 0 if cut is not None else _open_words(held[counted:], words), len(held)
            if cut:
                held.append(part._replace(block=Block(source, line, data[:cut])))
                part = part._replace(block=Block(source, line + data.count(b"\n", 0, cut), data[cut:]))
            if cut is not None or words > limits.DOCUMENT_WORDS:
                yield held
                held, size, counted = [], 0, 0
        held.append(part)
        size += len(part.block.data)
    if held:
        yield held


def pooled_parts(files: Iterable[Iterable[Block]]) -> Iterator[list[FilePart]]:
    """Batches whose parts have the same columns. Each ends with a document, unless that is too long."""
    for _, parts in groupby(_parts(files), lambda part: (part.layout, part.entity_layout)):
        yield from _batches(parts)


def numbers_in_file(parts: list[FilePart], block: Ints, done: int) -> tuple[Ints, int]:
    """Each item's number in its file, from its part; and the last file's count, given the count so far."""
    counts = np.bincount(block, minlength=len(parts)).tolist()
    shifts, row = [], 0
    for part, count in zip(parts, counts, strict=True):
        done = 0 if part.opens_file else done
        shifts.append(done - row + 1)
        done, row = done + count, row + count
    return np.arange(len(block)) + np.array(shifts).take(block), done
