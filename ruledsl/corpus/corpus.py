"""A corpus: flat arrays over all its tokens. A token is an index into them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import NO_INTS, Bools, Ints, changes, offsets, ranges
from ruledsl.corpus.attributes import derive
from ruledsl.corpus.columns import Column, detokenize
from ruledsl.corpus.heads import depths
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.spans import ENTITY, NO_SPANS, NUMBERED, SpanLayers
from ruledsl.errors import RuledslError

# A value that the input does not give is the empty string. `feats` is written `Number=Sing|Person=3`.
COLUMNS = ("form", "lemma", "pos", "tag", "dep", "feats", "ent")

# `iob` is there if entities' boundaries are known. The others are as written in CoNLL-U, even if `_`.
OPTIONAL_COLUMNS = ("iob", "deps", "misc")

# `sentence` is the tokens spaced as in the source, on one line. `sentence_start` is where it begins
# in the text that the offsets count in: the original for raw text, else the sentence itself.
# A document is a run of sentences with one `source` and `doc_id`.
SENTENCE_SCHEMA = pl.Schema(
    {
        "source": pl.String,
        "sentence_id": pl.String,
        "sentence": pl.String,
        "sentence_start": pl.Int64,
        "doc_id": pl.String,
    }
)

# What else may be known of a sentence. A field that a corpus lacks is the empty string.
FIELDS = (
    "section",  # the kind of its block: title, heading, list or the input's own name; empty for `body`
    "block",  # equal for neighbours in one paragraph, heading or list item
    "meta",  # a JSON object of strings: its document's fields, then its own
    "relations",  # its document's labels, as a JSON list of [subject id, relation, object id]
    "comments",  # its comment lines in CoNLL-U, as written
    "other_rows",  # its ranges and empty nodes in CoNLL-U, likewise
)


def file_name(source: str) -> str:
    """The `doc_id` of a file that names no document."""
    return PurePath(source).name


class Contractions(NamedTuple):
    """Runs of tokens whose surface form is not their forms put together, as "zum" for "zu dem".

    They are in order and don't overlap. Their tokens have a space between them and share one span.
    """

    first: Ints = NO_INTS
    last: Ints = NO_INTS
    surface: Column = Column.of(())


class Enhanced(NamedTuple):
    """Edges beyond the basic tree, from CoNLL-U's DEPS column. Rules match all that a corpus has."""

    head: Ints = NO_INTS
    dependent: Ints = NO_INTS
    label: Column = Column.of(())


@dataclass(eq=False, repr=False)
class Corpus:
    """Parsed sentences, none empty. Its length is their number."""

    sentences: pl.DataFrame  # SENTENCE_SCHEMA
    starts: Ints  # each sentence's first token, then the number of tokens
    head: Ints  # each token's head token, -1 for a root; there are no cycles
    columns: Mapping[str, Column]  # COLUMNS; no string has a tab or a line break
    space: Bools  # whether white space follows the token in the source
    begin: Ints  # the token's character offsets
    end: Ints
    contractions: Contractions = field(default_factory=Contractions)
    enhanced: Enhanced = field(default_factory=Enhanced)
    parser: str | None = None  # the spaCy model's name and version, where known
    fields: Mapping[str, Column] = field(default_factory=dict)  # of FIELDS, with a value for each sentence
    spans: SpanLayers = NO_SPANS
    given_language: str | None = None  # the user's word for it
    _derived: dict[str, Column] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} sentences, {len(self.head):,} words>"

    @property
    def language(self) -> str | None:
        """The code that starts its parser's name, or else the user's. `xx` is spaCy's for no one language."""
        found = re.match(r"(?!xx)[a-z]{2,3}(?=_|$)", self.parser or "")
        return self.given_language or (found[0] if found else None)

    def in_language(self, code: str | None) -> Corpus:
        """The corpus, with the language that `--language` gives it. `pt-BR` counts as `pt`."""
        if code is None or (code := re.split("[-_]", code.lower())[0]) == self.language:
            return self
        if self.parser and self.language:
            message = f"--language is `{code}`, but the text was parsed as `{self.language}`"
            raise RuledslError(message, hint=f"give --model a model for `{code}`")
        return replace(self, given_language=code)

    def without_entities(self) -> Corpus:
        """The corpus less the entities that came with it. Those that a known model found stay."""
        tags = () if self.parser else self.columns.keys() & {"ent", "iob"}
        columns = {**self.columns, **dict.fromkeys(tags, Column.constant("", len(self.head)))}
        others = self.spans.frame.filter(~pl.col("layer").is_in([ENTITY, NUMBERED]))
        return replace(self, columns=columns, spans=SpanLayers.of(others))

    def read_as(self, options: ReadOptions) -> Corpus:
        """The corpus, under those options that also hold for input that comes parsed."""
        corpus = self.in_language(options.language)
        return corpus.without_entities() if options.ignore_entities else corpus

    @cached_property
    def sentence(self) -> Ints:
        """Each token's sentence."""
        return np.arange(len(self)).repeat(np.diff(self.starts))

    @cached_property
    def document(self) -> Ints:
        """Each sentence's document, numbered from 0."""
        runs = self.sentences.select(pl.struct("source", "doc_id").rle_id()).to_series()
        return runs.to_numpy().astype(np.intp)

    @cached_property
    def document_starts(self) -> Ints:
        """Each document's first sentence, then the number of sentences."""
        return np.append(changes(self.document).nonzero()[0], len(self))

    @cached_property
    def has_documents(self) -> Bools:
        """Whether each sentence is in a known document, and not merely in the only file."""
        firsts = self.sentences[self.document_starts[:-1]].select("source", "doc_id")
        several = firsts["source"].n_unique() > 1
        known = [several or name not in (source, file_name(source)) for source, name in firsts.rows()]
        return np.array(known, bool).take(self.document)

    @cached_property
    def is_first(self) -> Bools:
        """Whether each token starts its sentence."""
        first = np.zeros(len(self.head), bool)
        first[self.starts[:-1]] = True
        return first

    @cached_property
    def depth(self) -> Ints:
        """Each token's distance from its root."""
        return depths(self.head)

    def column(self, attribute: str) -> Column:
        """One of COLUMNS, an attribute that follows from them, or the value of a feature such as `Tense`."""
        if attribute in self.columns:
            return self.columns[attribute]
        if attribute not in self._derived:
            self._derived[attribute] = derive(self, attribute)
        return self._derived[attribute]

    def word_ids(self, tokens: Ints) -> Ints:
        """Tokens as CoNLL-U numbers them: from 1 in each sentence, and 0 for no token."""
        return np.where(tokens < 0, 0, tokens - self.starts.take(self.sentence.take(tokens)) + 1)

    def texts(self, first: Ints, last: Ints) -> list[str]:
        """The text of each run of tokens, spaced as in the source."""
        form, tokens = self.columns["form"], ranges(first, last - first + 1)[1]
        codes, starts = form.codes.take(tokens), offsets(last - first + 1)
        return detokenize(form.vocabulary.strings, codes, self.space.take(tokens), starts)

    def sentence_field(self, name: str) -> Column:
        """One of FIELDS."""
        return self.fields.get(name) or Column.constant("", len(self))

    def take(self, sentences: Ints) -> Corpus:
        """The corpus of these sentences, which must be distinct and in order."""
        sizes = np.diff(self.starts).take(sentences)
        tokens = ranges(self.starts.take(sentences), sizes)[1]
        moved = np.full(len(self.head) + 1, -1)  # The extra entry keeps a root's head at -1.
        moved[tokens] = np.arange(len(tokens))
        first, last, surface = self.contractions
        head, dependent, label = self.enhanced
        runs, edges = np.flatnonzero(moved[first] >= 0), np.flatnonzero(moved[head] >= 0)

        def spans() -> pl.DataFrame:
            frame = self.spans.frame
            ends = {name: moved[frame[name].to_numpy()] for name in ("first", "last")}
            return frame.with_columns(**ends).filter(ends["first"] >= 0)

        return Corpus(
            self.sentences[sentences],
            offsets(sizes),
            moved[self.head[tokens]],
            {name: column.take(tokens) for name, column in self.columns.items()},
            self.space[tokens],
            self.begin[tokens],
            self.end[tokens],
            Contractions(moved[first[runs]], moved[last[runs]], surface.take(runs)),
            Enhanced(moved[head[edges]], moved[dependent[edges]], label.take(edges)),
            self.parser,
            {name: column.take(sentences) for name, column in self.fields.items()},
            NO_SPANS if self.spans is NO_SPANS else SpanLayers(spans),
            self.given_language,
        )
