"""Reading CoNLL-U files as corpora, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Ints, changes
from ruledsl.corpus.batching import collect, empty_corpus
from ruledsl.corpus.columns import with_nulls
from ruledsl.corpus.conllu.annotation import beyond_the_tree, read_columns, read_deps
from ruledsl.corpus.conllu.batches import FilePart, numbers_in_file, pooled_parts
from ruledsl.corpus.conllu.comments import DocumentReader
from ruledsl.corpus.conllu.entities import read_entities
from ruledsl.corpus.conllu.lines import Lines
from ruledsl.corpus.conllu.spacing import read_spacing
from ruledsl.corpus.conllu.trees import Fault, Trees
from ruledsl.corpus.corpus import SENTENCE_SCHEMA, Corpus, Enhanced
from ruledsl.corpus.inputs import Input, printable
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.streams import text_blocks
from ruledsl.errors import RuledslError
from ruledsl.sharding import map_shards

COMMENT_SCHEMA = pl.Schema({"sentence_index": pl.Int64, "line": pl.Int64, "value": pl.String})


_SKIPPED, _NO_WORDS = -1, -2


class _ConlluBatch(NamedTuple):
    """A batch's corpus, with the lines that it was read from."""

    corpus: Corpus
    parts: list[FilePart]
    trees: Trees
    sentence: Ints  # each paragraph's sentence, or _SKIPPED, or _NO_WORDS
    error: RuledslError | None  # of the first skipped sentence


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
    return with_nulls(values.gather(rows), owner[rows], sentence.max() + 1)


def _corpus(trees: Trees, edges: Enhanced | None, sentence: Ints, entity_layout: tuple[str, ...]) -> Corpus:
    """The corpus without its documents, and with a null id for each sentence that states none."""
    lines, columns = trees.lines, read_columns(trees.fields)
    texts, space, begin, end, contractions = read_spacing(
        trees, columns["form"], _comment(lines, sentence, "text")
    )
    sources = pl.Series([printable(block.source) for block in lines.blocks])
    block = lines.block(trees.words.take(trees.starts[:-1]))
    table = [
        sources.gather(block),
        _comment(lines, sentence, "sent_id"),
        texts,
        np.zeros(len(texts), np.int64),
        sources.gather(block),
    ]
    sentences = pl.DataFrame(dict(zip(SENTENCE_SCHEMA, table, strict=True)))
    enhanced = Enhanced() if edges is None else beyond_the_tree(edges, trees.head, columns["dep"])
    tags, spans = read_entities(columns["misc"], trees.starts, entity_layout)
    return Corpus(
        sentences,
        trees.starts,
        trees.head,
        columns | tags,
        space,
        begin,
        end,
        contractions,
        enhanced,
        spans=spans,
    )


def _batch(parts: list[FilePart], enhanced: bool) -> _ConlluBatch:
    lines = Lines([part.block for part in parts], parts[0].layout)
    sentence = np.full(lines.paragraph[-1] + 1, _NO_WORDS)
    trees, edges = _trees(lines, lines.rows, enhanced)
    error = trees.first_error() if trees.faults else None
    if error:
        sentence[trees.faulty_paragraphs()] = _SKIPPED
        trees, edges = _trees(lines, lines.rows[sentence[lines.paragraph[lines.rows]] != _SKIPPED], enhanced)
    paragraphs = lines.paragraph.take(trees.words.take(trees.starts[:-1]))
    sentence[paragraphs] = np.arange(len(paragraphs))
    corpus = _corpus(trees, edges, sentence, parts[0].entity_layout) if len(paragraphs) else empty_corpus()
    return _ConlluBatch(corpus, parts, trees, sentence, error)


def _batches(inputs: Iterable[Input], options: ReadOptions, invalid: Invalid) -> Iterator[_ConlluBatch]:
    files = (text_blocks(chunks, source, options.encoding) for source, _, chunks in inputs)
    done, documents = 0, DocumentReader()
    for _, batch in map_shards(lambda parts: _batch(parts, options.enhanced), pooled_parts(files), "local"):
        corpus, parts, trees, sentence, error = batch
        lines = trees.lines
        if error:
            invalid.add(error, int((sentence == _SKIPPED).sum()))
        # Skipped sentences keep their numbers, so that the others' ids don't move when they are mended.
        counted = np.flatnonzero(sentence != _NO_WORDS).astype(lines.paragraph.dtype)
        numbers, done = numbers_in_file(parts, lines.block(lines.paragraph.searchsorted(counted) + 1), done)
        if (ids := corpus.sentences["sentence_id"]).has_nulls():
            ids = ids.fill_null(pl.Series(numbers[sentence[counted] >= 0]).cast(pl.String))
            corpus.sentences = corpus.sentences.with_columns(ids)
        documents.annotate(corpus, parts, trees)
        yield batch._replace(corpus=corpus.read_as(options))


def read_conllu(inputs: Iterable[Input], options: ReadOptions, invalid: Invalid) -> Iterator[Corpus]:
    return (batch.corpus for batch in _batches(inputs, options, invalid))


def read_commented(given: Input, options: ReadOptions, key: str) -> tuple[Corpus, pl.DataFrame]:
    """A file's corpus, and its `# key = value` comments as rows of COMMENT_SCHEMA."""
    source, invalid = given.source, Invalid(options.skip_invalid)
    tables = [pl.DataFrame(schema=COMMENT_SCHEMA)]

    def corpora() -> Iterator[Corpus]:
        done = 0
        for corpus, _, trees, sentence, _ in _batches([given], options, invalid):
            lines = trees.lines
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
