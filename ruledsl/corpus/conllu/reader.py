"""From batches of CoNLL-U to corpora."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Ints, changes
from ruledsl.corpus.conllu.annotation import beyond_the_tree, read_columns, read_deps
from ruledsl.corpus.conllu.batches import Part, pooled_parts
from ruledsl.corpus.conllu.lines import Lines
from ruledsl.corpus.conllu.spacing import read_spacing
from ruledsl.corpus.conllu.trees import Fault, Trees
from ruledsl.corpus.corpus import SENTENCE_SCHEMA, Corpus, Enhanced
from ruledsl.corpus.inputs import Input, open_input, printable
from ruledsl.corpus.joining import collect, empty_corpus
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.streams import text_blocks
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath

COMMENT_SCHEMA = pl.Schema({"sentence_index": pl.Int64, "line": pl.Int64, "value": pl.String})


class _Batch(NamedTuple):
    corpus: Corpus
    lines: Lines
    sentence: Ints  # each paragraph's sentence, or _SKIPPED, or _NO_WORDS


_SKIPPED, _NO_WORDS = -1, -2


def _trees(lines: Lines, rows: Ints, enhanced: bool) -> tuple[Trees, Enhanced | None]:
    trees = Trees(lines, rows)
    if not enhanced:
        return trees, None
    edges, malformed = read_deps(trees)
    if malformed.any():
        message = "DEPS is `{DEPS}`, not `head:label` pairs whose heads are in the sentence"
        trees.faults.append(Fault(trees.words[malformed], message))
    return trees, edges


def _comment(lines: Lines, sentence: Ints, key: str) -> pl.Series:
    """Each sentence's first value for the key, or null."""
    found, values = lines.comments(key)
    owner = sentence.take(lines.paragraph.take(found))
    rows = np.flatnonzero((owner >= 0) & changes(owner) & (values != "").to_numpy())
    picks = np.full(sentence.max() + 1, len(values))
    picks[owner[rows]] = rows
    return values.extend_constant(None, 1).gather(picks)


def _numbers(parts: list[Part], block: Ints, done: int) -> tuple[Ints, int]:
    """Each sentence's number in its file, and the last file's count, given the count so far."""
    counts = np.bincount(block, minlength=len(parts)).tolist()
    shifts, row = [], 0
    for part, count in zip(parts, counts, strict=True):
        done = 0 if part.opens_file else done
        shifts.append(done - row + 1)
        done, row = done + count, row + count
    return np.arange(len(block)) + np.array(shifts).take(block), done


def _batches(inputs: Iterable[Input], options: ReadOptions, invalid: Invalid) -> Iterator[_Batch]:
    done = 0
    for parts in pooled_parts(text_blocks(chunks, source, options.encoding) for source, _, chunks in inputs):
        lines = Lines([part.block for part in parts], parts[0].layout)
        sentence = np.full(lines.paragraph[-1] + 1, _NO_WORDS)
        trees, edges = _trees(lines, lines.rows, options.enhanced)
        if trees.faults:
            faulty = trees.faulty_paragraphs()
            invalid.add(trees.first_error(), len(faulty))
            sentence[faulty] = _SKIPPED
            sound = lines.rows[sentence[lines.paragraph[lines.rows]] != _SKIPPED]
            trees, edges = _trees(lines, sound, options.enhanced)
        paragraphs = lines.paragraph.take(trees.words.take(trees.starts[:-1]))
        sentence[paragraphs] = np.arange(len(paragraphs))
        # Skipped sentences keep their numbers, so that the others' ids don't move when they are mended.
        counted = np.flatnonzero(sentence != _NO_WORDS)
        block = lines.block(lines.paragraph.searchsorted(counted.astype(np.int32)) + 1)
        numbers, done = _numbers(parts, block, done)
        kept = sentence[counted] >= 0
        if kept.any():
            sources = pl.Series([printable(part.block.source) for part in parts]).gather(block[kept])
            ids = _comment(lines, sentence, "sent_id").fill_null(pl.Series(numbers[kept]).cast(pl.String))
            yield _Batch(
                _corpus(trees, edges, sources, ids, _comment(lines, sentence, "text")), lines, sentence
            )
        else:
            yield _Batch(empty_corpus(), lines, sentence)


def _corpus(
    trees: Trees, edges: Enhanced | None, sources: pl.Series, ids: pl.Series, texts: pl.Series
) -> Corpus:
    columns = read_columns(trees.fields)
    sentences, space, begin, end, contractions = read_spacing(trees, columns["form"], texts)
    table = pl.DataFrame(
        dict(zip(SENTENCE_SCHEMA, [sources, ids, sentences, np.zeros(len(ids), np.int64)], strict=True))
    )
    enhanced = Enhanced() if edges is None else beyond_the_tree(edges, trees.head, columns["dep"])
    return Corpus(table, trees.starts, trees.head, columns, space, begin, end, contractions, enhanced)


def read_conllu(inputs: Iterable[Input], options: ReadOptions, invalid: Invalid) -> Iterator[Corpus]:
    return (batch.corpus for batch in _batches(inputs, options, invalid))


def read_commented(path: StrPath, options: ReadOptions, key: str) -> tuple[Corpus, pl.DataFrame]:
    """A file's corpus, and its `# key = value` comments as rows of COMMENT_SCHEMA."""
    source, invalid = os.fspath(path), Invalid(options.skip_invalid)
    tables = [pl.DataFrame(schema=COMMENT_SCHEMA)]

    def corpora() -> Iterator[Corpus]:
        done = 0
        for corpus, lines, sentence in _batches([open_input(source, options.encoding)], options, invalid):
            found, values = lines.comments(key)
            owner, numbers = sentence[lines.paragraph[found]], lines.line_numbers(found)
            if (owner == _NO_WORDS).any():
                line = int(numbers[owner == _NO_WORDS][0])
                hint = "put it above the sentence's first word, with no blank line between them"
                raise RuledslError(f"this `# {key}` line belongs to no sentence", source, line, hint)
            table = pl.DataFrame(dict(zip(COMMENT_SCHEMA, [owner + done, numbers, values], strict=True)))
            tables.append(table.filter(owner >= 0))
            done += len(corpus)
            yield corpus

    corpus = collect(corpora())
    invalid.warn()
    return corpus, pl.concat(tables)
