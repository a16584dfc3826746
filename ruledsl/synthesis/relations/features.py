"""What a rule may ask of a pair of mentions, and the table of which pairs pass.

Each feature is a piece of the rule language, so that a rule's matches can be counted with no engine run.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from polars import col
from scipy import sparse

from ruledsl.arrays import offsets, ranges
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.entities import Mentions
from ruledsl.corpus.heads import to_root
from ruledsl.syntax.printer import print_choice
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.word_lists import word_attribute
from ruledsl.synthesis.relations.pairs import WINDOWS, MentionPairs, Window

FeatureTable = sparse.csr_array[Any, tuple[int, int]]

VALUE = "\t"  # where a feature's text takes its value; no word or label has a tab
LONGEST_PATH = 5
# The features whose words are united in lists.
ROLES = {
    "subjects": "Subjects",
    "objects": "Objects",
    "between": "Words from the subject to the object",
    "reversed": "Words from the object to the subject",
    "over_object": "Words after the subject and above the object",
    "over_subject": "Words after the object and above the subject",
}
_WORDS_APART = (1, 2, 3, 4, 6, 9)
_NEAR = 7  # words; a part of speech is too common to be looked for at any distance
_EDGES_APART = (2, 3, 4)
_FEW = (1, 2, 3, 5)  # bounds on `rank` and `mentions`
# A type's mentions are names if this share of the same texts has the same id, or of their words is marked.
_NAMELIKE = 0.8


class PairFeature(NamedTuple):
    """A test of the node `s` or `o`, the `steps` from one to the other, or a `where` condition.

    The values of a feature that has a `role` may be united in a word list, which is named after it.
    """

    place: Literal["s", "o", "steps", "where"]
    text: str
    value: str = ""
    role: str = ""


def feature_table(pairs: MentionPairs, corpus: Corpus) -> tuple[FeatureTable, list[PairFeature]]:
    """A row for each pair and a column for each feature."""
    describer = _Describer(corpus, pairs.mentions)
    own, tests = _table(map(describer.of_mention, range(len(pairs.mentions))))
    joint, features = _table(map(describer.of_pair, pairs.subject.tolist(), pairs.object.tolist()))
    features += (test._replace(role=test.role and "subjects") for test in tests)
    features += (test._replace(place="o", role=test.role and "objects") for test in tests)
    return sparse.hstack([joint, own[pairs.subject], own[pairs.object]], format="csr"), features


def _table(rows: Iterable[Iterable[PairFeature]]) -> tuple[FeatureTable, list[PairFeature]]:
    numbers: dict[PairFeature, int] = {}
    columns = [sorted({numbers.setdefault(each, len(numbers)) for each in row}) for row in rows]
    starts = offsets(np.array([*map(len, columns)], np.intp))
    indices = np.array([column for row in columns for column in row], np.intp)
    table = sparse.csr_array(
        (np.ones(len(indices), np.float32), indices, starts), (len(columns), len(numbers))
    )
    return table, list(numbers)


def named_types(corpus: Corpus, mentions: Mentions) -> list[str]:
    """The types whose mentions are names or terms, as against nouns that the labels happen to mark."""
    words = corpus.column("lower")
    tokens = np.unique(ranges(mentions.first, mentions.last - mentions.first + 1)[1])
    marked = np.bincount(words.codes.take(tokens), minlength=len(words.counts))
    word = words.codes.take(mentions.head)
    frame = mentions.frame.select("kind", "id", "document").with_columns(
        text=pl.Series(corpus.texts(mentions.first, mentions.last)).str.to_lowercase(),
        marked=marked.take(word) - 1,
        uses=words.counts.take(word) - 1,
    )
    # Each mention is compared with the other uses of its word, and with the other documents.
    frame = frame.unique(["kind", "id", "document", "text"]).with_columns(
        same=pl.len().over("kind", "text", "id") - 1, others=pl.len().over("kind", "text") - 1
    )
    shares = (
        (col(part) / col(whole)).fill_nan(None).mean().fill_null(1) >= _NAMELIKE
        for part, whole in (("marked", "uses"), ("same", "others"))
    )
    return frame.group_by("kind").agg(named=pl.any_horizontal(shares)).filter("named")["kind"].to_list()


@cache
def _label(label: str) -> str:
    return print_choice(trees.words([label]))


class _Describer:
    """Lists the features that hold. None of them has a name as its value."""

    def __init__(self, corpus: Corpus, mentions: Mentions) -> None:
        attribute = word_attribute(corpus)
        self.is_word, self.mentions = f"{attribute}={VALUE}", mentions.frame.rows(named=True)
        self.tops, self.head = mentions.head.tolist(), corpus.head.tolist()
        self.sentence = [*corpus.sentence.tolist(), -1]  # The extra entry is beyond either end.
        self.values = {
            name: corpus.column(name).strings().to_list()
            for name in ("dep", "pos", "tag", "suffix", "section")
        }
        self.named = named_types(corpus, mentions)
        names = corpus.column("pos").among(["PROPN"], np.arange(len(corpus.head)))
        own = mentions.kind.among(self.named, np.arange(len(mentions)))
        names[ranges(mentions.first[own], (mentions.last - mentions.first + 1)[own])[1]] = True
        words = corpus.column(attribute)
        names = 2 * np.bincount(words.codes, names, len(words.counts)) > words.counts
        self.word = words.strings().set(pl.Series(names.take(words.codes)), "").to_list()
        self.conjuncts = "conj" in corpus.column("dep").vocabulary.codes
        self.children: dict[int, list[int]] = {}
        for token, head in enumerate(self.head):
            self.children.setdefault(head, []).append(token)
        self.words = [range(each["first"], each["last"] + 1) for each in self.mentions]

    def of_mention(self, row: int) -> Iterator[PairFeature]:
        """As the subject."""
        mention, top, words = self.mentions[row], self.tops[row], self.words[row]
        common = mention["kind"] not in self.named and self.word[top]
        if common:
            yield PairFeature("s", self.is_word, common, "own")
        for name in ("dep", "tag", "section", *["suffix"] * bool(common)):
            yield PairFeature("s", f"{name}={VALUE}", self.values[name][top])
        yield PairFeature("s", f"type={VALUE}", mention["type"])
        for name in ("rank", "mentions"):
            yield from (PairFeature("s", _up_to(name, most)) for most in _FEW if mention[name] <= most)
        near = [("<@next", words[0] - 1), (">@next", words[-1] + 1)]
        for word in words:
            near += ((">@dep", child) for child in self.children.get(word, ()))
            near.append(("<@dep", head := self.head[word]))
            if self.values["dep"][word] == "pobj" and head >= 0 and head not in words:
                near.append(("<pobj <@dep", self.head[head]))
        for steps, token in near:
            if token not in words and self.sentence[token] == self.sentence[top] and self.word[token]:
                yield PairFeature("s", f"has {steps}[{self.is_word}]", self.word[token])

    def of_pair(self, s: int, o: int) -> Iterator[PairFeature]:
        subject, object_ = self.words[s], self.words[o]
        forward = self.tops[s] < self.tops[o]
        apart = abs(self.sentence[subject[0]] - self.sentence[object_[0]])
        if not apart:
            yield from self._in_tree(s, o)
            between = range(min(subject.stop, object_.stop), max(subject.start, object_.start))
            step, role = (">@next", "between") if forward else ("<@next", "reversed")
            gap, near = f"{step}+", f"{step}{{1,{_NEAR}}}"
            for token in between:
                if self.word[token]:
                    yield PairFeature("steps", f"{gap} _[{self.is_word}] {gap}", self.word[token], role)
                if max(token - between.start, between.stop - 1 - token) < _NEAR:
                    yield PairFeature("steps", f"{near} _[pos={VALUE}] {near}", self.values["pos"][token])
            yield from (_within(0, most) for most in _WORDS_APART if len(between) < most)
        yield from (_within(most) for most, _ in WINDOWS if most is not None and apart <= most)
        yield PairFeature("where", "s before o" if forward else "s after o")
        one, other = self.mentions[s], self.mentions[o]
        if one["kind"] == other["kind"] and "" != one["id"] != other["id"] != "":
            yield PairFeature("where", "s.id != o.id")

    def _in_tree(self, s: int, o: int) -> Iterator[PairFeature]:
        subject, object_ = self.words[s], self.words[o]
        up, down = to_root(self.head, self.tops[s]), to_root(self.head, self.tops[o])
        for heads, other, steps, role in (
            (down, subject, f">@next+ _[{self.is_word}] >@dep+", "over_object"),
            (up, object_, f"<@dep+ _[{self.is_word}] <@next+", "over_subject"),
        ):
            words = (self.word[token] for token in heads[1:] if token >= other.stop)
            yield from (PairFeature("steps", steps, word, role) for word in words if word)
        if up[-1] != down[-1]:
            return
        while len(up) > 1 and len(down) > 1 and up[-2] == down[-2]:
            del up[-1], down[-1]
        nodes, dep = up + down[-2::-1], self.values["dep"]
        edges = [f"<{_label(dep[t])}" for t in up[:-1]] + [f">{_label(dep[t])}" for t in down[-2::-1]]
        # A step leaves a mention by any of its words.
        while len(edges) > 1 and nodes[1] in subject:
            del nodes[0], edges[0]
        while len(edges) > 1 and nodes[-2] in object_:
            del nodes[-1], edges[-1]
        for most in _EDGES_APART:
            if len(edges) <= most:
                yield PairFeature("steps", f"(<@dep | >@dep){{1,{most}}}")
        # A conjunct plays the part of the first one.
        while len(edges) > 1 and edges[0] == "<conj":
            del nodes[0], edges[0]
        while len(edges) > 1 and edges[-1] == ">conj":
            del nodes[-1], edges[-1]
        if len(edges) <= LONGEST_PATH:
            if self.conjuncts:
                edges[0] = f"<conj* {edges[0]}"
                edges[-1] += " >conj*"
            yield PairFeature("steps", " ".join(edges))
            for i, node in enumerate(nodes[1:-1], 1):
                if self.word[node]:
                    steps = " ".join([*edges[:i], f"_[{self.is_word}]", *edges[i:]])
                    yield PairFeature("steps", steps, self.word[node])


@cache
def _up_to(attribute: str, most: int) -> str:
    return f"{attribute}={' | '.join(map(str, range(1, most + 1)))}"


@cache
def _within(sentences: int, words: int | None = None) -> PairFeature:
    return PairFeature("where", str(Window(sentences, words)))
