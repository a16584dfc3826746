"""What CoNLL-U's comments say: where documents and paragraphs start, and each sentence's fields."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
import polars as pl

from ruledsl.arrays import NO_INTS, Ints, changes
from ruledsl.corpus.columns import Column, encode
from ruledsl.corpus.conllu.batches import FilePart, numbers_in_file
from ruledsl.corpus.conllu.fields import pieces
from ruledsl.corpus.conllu.lines import STANDARD, Lines
from ruledsl.corpus.conllu.trees import Trees
from ruledsl.corpus.corpus import Corpus, file_name
from ruledsl.corpus.deferred import DeferredColumn
from ruledsl.corpus.inputs import printable
from ruledsl.lazy import lazy

DOCUMENT_PREFIX = "meta::"
# These are never a document's fields. A `meta::` field of the same name hides them.
_OWN_KEYS = ("sent_id", "text", "section", "triple", "relations")
_PAIR = re.compile(r"^[ \t]*#[# \t]*([^=\n]*)(?:=(.*))?", re.MULTILINE)
_JSON = json.JSONEncoder(ensure_ascii=False)
_OPENS_SENTENCE = re.compile(r"sent_id|text|newpar([ _]id)?", re.IGNORECASE)


class _Excerpts:
    """Some lines of a batch by their paragraph. Those in a paragraph with no rows go to the next one."""

    def __init__(self, lines: Lines, found: Ints) -> None:
        self._source: tuple[Lines, Ints] | None = lines, found
        self._owners, self._runs = NO_INTS, list[bytes]()

    def detach(self) -> None:
        """Copy the lines, and let go of the batch."""
        if source := self._source:
            lines, found = source
            opens = changes(found - np.arange(len(found)))
            first, last = found[opens], found[np.roll(opens, -1)]
            self._owners = lines.owner(first)
            self._runs = pieces(lines.data, lines.start.take(first), lines.end.take(last))
            self._source = None

    @lazy
    def texts(self) -> dict[int, str]:
        self.detach()
        grouped: dict[int, list[bytes]] = {}
        for paragraph, run in zip(self._owners.tolist(), self._runs, strict=True):
            grouped.setdefault(paragraph, []).append(run)
        return {paragraph: b"\n".join(runs).decode() for paragraph, runs in grouped.items()}

    def of(self, paragraphs: Ints) -> list[str]:
        return [self.texts.get(paragraph, "") for paragraph in paragraphs.tolist()]

    def field(self, strings: Callable[[], Iterable[str]]) -> Column:
        """A field that is worked out from these lines."""
        return DeferredColumn(lambda: encode(strings()), self.detach)


def _pairs(comments: str) -> list[tuple[str, str]]:
    return [(key.strip(), value.strip()) for key, value in _PAIR.findall(comments)]


def _value(comments: str, wanted: str) -> str:
    pairs = _pairs(comments) if wanted in comments.lower() else ()
    return next((value for key, value in pairs if key.lower() == wanted), "")


@lru_cache(1)
def _document_fields(comments: str) -> dict[str, str]:
    """Of a document's first comments, the `meta::` ones, and those that stand beside `# newdoc`."""
    runs: list[dict[str, str]] = [{}]
    for key, value in _pairs(comments):
        if _OPENS_SENTENCE.fullmatch(key):
            runs.append({})
        elif key.lower() not in _OWN_KEYS:
            runs[-1][key] = value
    return {
        key.removeprefix(DOCUMENT_PREFIX): value
        for run in runs
        for beside in [any(key.lower().startswith("newdoc") for key in run)]
        for key, value in run.items()
        if beside or key.startswith(DOCUMENT_PREFIX)
    }


def _meta(opening: str, comments: str) -> str:
    fields = dict(_document_fields(opening))
    for key, value in _pairs(comments):
        if key not in _OWN_KEYS or key not in fields:
            fields[key.removeprefix(DOCUMENT_PREFIX)] = value
    stated = {key: value for key, value in fields.items() if key and value}
    return _JSON.encode(stated) if stated else ""


def _relations(opening: str) -> str:
    """The value of `# relations`, if it is a JSON list of triples and not some other remark."""
    value = _value(opening, "relations")
    with suppress(ValueError, RecursionError):
        if isinstance(rows := json.loads(value or "0"), list) and all(
            isinstance(row, list) and [*map(type, row)] == [str] * 3 for row in rows
        ):
            return value
    return ""


def _standard(rows: str, layout: tuple[str, ...]) -> str:
    """Rows with the ten standard columns."""
    if layout == STANDARD or not rows:
        return rows
    named = (dict(zip(layout, row.split("\t"), strict=False)) for row in rows.split("\n"))
    return "\n".join("\t".join(row.get(name, "_") for name in STANDARD) for row in named)


def _in_force(marks: Ints, lines: Ints) -> Ints:
    """For each line, the index of the last mark at or before it. Of two on one line, the later counts."""
    order = marks.argsort(kind="stable")
    return order.take(marks.take(order).searchsorted(lines, "right") - 1)


class DocumentReader:
    """Gives the batches of a stream their documents and fields. A long document goes on in the next one."""

    def __init__(self) -> None:
        self._name = self._opening = ""  # the open document's id and first comments
        self._count = 0  # of the open file's documents
        self._block = 0  # the line on which the open paragraph starts

    def annotate(self, corpus: Corpus, parts: list[FilePart], trees: Trees) -> None:
        lines = trees.lines
        opened = np.flatnonzero([part.opens_file for part in parts])
        newdoc, at = lines.marks("newdoc")
        ids = lines.rest(newdoc, at)
        names = pl.Series([file_name(printable(part.block.source)) for part in parts])
        numbers, self._count = numbers_in_file(parts, lines.block(newdoc), self._count)
        if not (stated := ids != "").all():
            made = names.gather(lines.block(newdoc)) + "#" + pl.Series(numbers).cast(pl.String)
            ids = ids.zip_with(stated, made)
        ids = pl.concat([pl.Series([self._name]), names.gather(opened), ids])
        marks = np.concatenate([[-1], lines.firsts.take(opened), newdoc])
        # The batch's end comes after its sentences, to find what stays open.
        places = np.append(trees.words.take(corpus.starts[:-1]), len(lines.start))
        document = _in_force(marks, places)
        corpus.sentences = corpus.sentences.with_columns(doc_id=ids.gather(document[:-1]))

        newpar = lines.marks("newpar")[0]
        numbered = lines.line_numbers(np.concatenate([newdoc, newpar]))
        blocks = np.concatenate([[self._block], np.zeros_like(opened), numbered])
        block = blocks.take(_in_force(np.concatenate([marks, newpar]), places))

        heads = np.append(-1, lines.owner(marks[1:])).take(document)
        paragraphs, carried = lines.paragraph.take(places[:-1]), self._opening
        corpus.fields = _fields(trees, paragraphs, heads[:-1], block[:-1], carried)
        self._name, self._block = ids[int(document[-1])], int(block[-1])
        if document[-1]:
            bounds = np.array([lines.paragraph[marks[document[-1]]], heads[-1] + 1], lines.paragraph.dtype)
            low, high = lines.comment_lines.searchsorted(lines.paragraph.searchsorted(bounds))
            self._opening = "\n".join(map(lines.text, lines.comment_lines[low:high]))


def _fields(trees: Trees, paragraphs: Ints, heads: Ints, block: Ints, carried: str) -> dict[str, Column]:
    """`heads` has the paragraph that opens each sentence's document, or -1 if its comments are `carried`."""
    lines = trees.lines
    comments, rows = _Excerpts(lines, lines.comment_lines), _Excerpts(lines, trees.others)
    layout = lines.layout

    def openings() -> Iterator[str]:
        return (carried if head < 0 else comments.texts.get(head, "") for head in heads.tolist())

    def sections() -> Iterator[str]:
        names = (_value(each, "section") for each in comments.of(paragraphs))
        return ("" if name == "body" else name for name in names)

    return {
        "section": comments.field(sections),
        "block": comments.field(lambda: (str(line or "") for line in block.tolist())),
        "meta": comments.field(lambda: map(_meta, openings(), comments.of(paragraphs))),
        "relations": comments.field(lambda: map(cache(_relations), openings())),
        "comments": comments.field(lambda: comments.of(paragraphs)),
        "other_rows": rows.field(lambda: (_standard(each, layout) for each in rows.of(paragraphs))),
    }
