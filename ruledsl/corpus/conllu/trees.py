"""Reading the words, heads and multiword ranges of CoNLL-U rows, and finding the malformed ones."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ruledsl import limits
from ruledsl.arrays import Bools, Ints, changes
from ruledsl.corpus.conllu.fields import is_empty_node, number
from ruledsl.corpus.conllu.lines import Lines
from ruledsl.corpus.heads import in_cycles
from ruledsl.errors import LimitError, RuledslError


class Fault(NamedTuple):
    """Lines with one kind of fault. The message may name columns of the row, `{found}` and `{wanted}`."""

    lines: Ints
    message: str
    hint: str | None = None
    wanted: Ints | None = None
    kind: type[RuledslError] = RuledslError


def _range(text: str) -> tuple[int, int]:
    """A range's first and last word, (0, 0) for an empty node, and (-1, -1) for anything else."""
    if is_empty_node(text.strip()):
        return 0, 0
    first, _, last = text.partition("-")
    return (number(first), number(last)) if min(number(first), number(last)) > 0 else (-1, -1)


class Trees:
    """The basic trees of some rows. They can be used only if there are no `faults`."""

    def __init__(self, lines: Lines, rows: Ints) -> None:
        self.lines = lines
        self.faults: list[Fault] = []
        whole = lines.width.take(rows) == len(lines.layout)
        self._check(
            rows,
            ~whole,
            f"expected {len(lines.layout)} columns separated by tabs, found {{found}}",
            "a column with no value holds `_`, and a comment starts with `#`",
        )
        rows = rows[whole]
        ids = lines.fields(rows).numbers("ID")
        is_word = ids >= 0
        self.words = rows[is_word]  # each word's line
        self.fields = lines.fields(self.words)
        self.starts = np.append(np.flatnonzero(changes(lines.paragraph.take(self.words))), len(self.words))
        self._read_heads(ids[is_word])
        self.others = rows[~is_word]  # the lines of ranges and empty nodes
        self._read_ranges(self.others)

    def _check(
        self, lines: Ints, bad: Bools, message: str, hint: str | None = None, wanted: Ints | None = None
    ) -> None:
        if bad.any():
            self.faults.append(Fault(lines[bad], message, hint, None if wanted is None else wanted[bad]))

    def _read_heads(self, ids: Ints) -> None:
        words, sizes = self.words, np.diff(self.starts)
        before = (self.starts[:-1] - 1).repeat(sizes)
        size = sizes.repeat(sizes)
        position = np.arange(len(words)) - before
        self._check(
            words,
            ids != position,
            "word ids are out of sequence: expected {wanted}, found {ID}",
            "ids count from 1, and a blank line ends each sentence",
            position,
        )
        if sizes.max(initial=0) > limits.SENTENCE_WORDS:
            message = f"this sentence has more than {limits.SENTENCE_WORDS:,} words"
            firsts = words[self.starts[:-1][sizes > limits.SENTENCE_WORDS]]
            self.faults.append(Fault(firsts, message, kind=LimitError))
        for name in ("FORM", "DEPREL"):
            self._check(words, self.fields.is_empty(name), f"the {name} column is empty")
        head = self.fields.numbers("HEAD")
        self._check(
            words,
            head < 0,
            "HEAD is `{HEAD}`, not a word's number",
            "rules need parsed sentences, in which a root has HEAD 0",
        )
        beyond = head > size
        self._check(words, beyond, "HEAD {HEAD} is out of range: the last word is {wanted}", wanted=size)
        self.head = np.where((head <= 0) | beyond, -1, head + before)
        self._check(words, in_cycles(self.head), "the heads form a cycle through word {ID} (HEAD {HEAD})")

    def _read_ranges(self, rows: Ints) -> None:
        ids = self.lines.fields(rows).column("ID")
        first, last = np.array([*map(_range, ids.vocabulary.strings)], np.intp).reshape(-1, 2)[ids.codes].T
        self._check(rows, first < 0, "ID is `{ID}`, not a number, a range such as 2-3 or an empty node")
        self.ranges = rows = rows[first > 0]  # each range's line
        first, last = first[first > 0], last[first > 0]
        self.first = self.words.searchsorted(rows)
        self.last = self.first + last - first
        sentence = self.starts.searchsorted(self.first, "right") - 1
        paragraph = np.append(self.lines.paragraph.take(self.words[self.starts[:-1]]), np.intp(-1))
        placed = (paragraph[sentence] == self.lines.paragraph[rows]) & (
            self.first - self.starts[sentence] + 1 == first
        )
        self._check(rows, ~placed, "the range {ID} does not stand just before its first word")
        fits = (last >= first) & (self.last < self.starts.take(sentence + 1, mode="clip"))
        self._check(rows, ~fits, "the range {ID} is not a run of this sentence's words")
        overlaps = (self.first[1:] <= self.last[:-1]) & (placed & fits)[:-1]
        self._check(rows[1:], overlaps, "the range {ID} overlaps the one before it")
        self._check(rows, self.lines.fields(rows).is_empty("FORM"), "the FORM column is empty")

    def faulty_paragraphs(self) -> Ints:
        return np.unique(self.lines.paragraph[np.concatenate([fault.lines for fault in self.faults])])

    def first_error(self) -> RuledslError:
        """The first faulty sentence's first kind of fault, since the later kinds may follow from it."""
        lines = self.lines
        fault = min(self.faults, key=lambda fault: int(lines.paragraph[fault.lines[0]]))
        line = fault.lines[:1]
        values = lines.text(line[0]).split("\t")
        message = fault.message.format_map(
            dict(zip(lines.layout, (value[:40] for value in values), strict=False))
            | {"found": len(values), "wanted": None if fault.wanted is None else fault.wanted[0]}
        )
        source = lines.blocks[lines.block(line)[0]].source
        return fault.kind(message, source, int(lines.line_numbers(line)[0]), fault.hint)
