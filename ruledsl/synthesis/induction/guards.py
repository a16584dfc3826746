"""The guard that keeps a rule from what a sentence denies, and the labels that overrule it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Bools, Ints, row_keys
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.syntax import ast, schemes
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.drafts import Draft, Listing, matcher_of, path_of
from ruledsl.synthesis.induction.seeds import Case
from ruledsl.synthesis.induction.word_lists import WordLists
from ruledsl.synthesis.trees import BUILT

EVIDENCE = 3  # the labelled triples that it takes to overrule a guard
NEGATION = (
    *("not", "n't", "n’t", "cannot", "no", "never", "neither", "nor", "none", "nobody", "nothing", "without"),
    *("fail", "fails", "failed", "failing", "unable", "unlikely", "deny", "denies", "denied"),
)
DOUBT = ("may", "might", "could", "if", "unless", "whether")
# How such a word hangs on a verb or a noun.
_MARKERS = ("neg", "det", "advmod", "preconj", "cc:preconj", "cc", "aux", "mark", "case", "nsubj")
# Those of them by which the relation's phrase can take the word along.
_KEPT = frozenset({"neg", "advmod", "aux"})


class Guard(NamedTuple):
    """Rejects a node if it, or any node above it, is or has one of `words`."""

    words: tuple[str, ...]
    markers: tuple[str, ...]

    def kept_in_triple(self, draft: Draft) -> tuple[tuple[int, tuple[str, ...]], ...]:
        """The relation's nodes that take such words into the triple, and the edges by which they do."""
        taken = (
            (item.node, tuple(m for m in self.markers if m in shape.labels & _KEPT))
            for item, shape in draft.slots[1]
            if not item.lemma
        )
        return tuple((node, labels) for node, labels in taken if labels)

    def added_to(
        self, premise: ast.Pattern, draft: Draft, names: Sequence[str], listed: Listing = trees.words
    ) -> ast.Pattern:
        """A word that stays in the triple, as in "does not cause", is no reason to reject a match."""
        excuses = tuple(
            _pattern(trees.node(names[node]), trees.step(">", trees.words(labels)), trees.node("w"))
            for node, labels in self.kept_in_triple(draft)
        )
        denials = (self.denial(node, "w" if excuses else None, listed) for node in "so")
        return replace(premise, unlesses=tuple(replace(each, unlesses=excuses) for each in denials))

    def denial(self, node: str, word: str | None, listed: Listing) -> ast.Pattern:
        """The way from a node to a word that denies it."""
        steps = trees.step("<", None, 0, None), trees.step(">", listed(self.markers), 0, 2)
        return _pattern(
            trees.node(node), *steps, trees.node(word, trees.value_test("lower", listed(self.words)))
        )

    def blocked(self, graph: Graph) -> Bools:
        """The nodes that are rejected if no word is excused."""
        return _rejected(self.denial("x", None, trees.words), graph)

    def marked(self, graph: Graph) -> Bools:
        """The nodes that have one of the words themselves."""
        word = trees.node(None, trees.value_test("lower", trees.words(self.words)))
        return _rejected(_pattern(trees.node("x"), trees.step(">", trees.words(self.markers)), word), graph)


def _pattern(*items: ast.Node | ast.Step) -> ast.Pattern:
    return ast.Pattern(BUILT, (trees.chain(*items),))


def _rejected(denial: ast.Pattern, graph: Graph) -> Bools:
    """The nodes `x` that `unless` rejects with this pattern."""
    rejected = np.zeros(graph.size, bool)
    rejected[graph.live(np.arange(graph.size))] = True
    rejected[matcher_of(replace(_pattern(trees.node("x")), unlesses=(denial,)))(graph)["x"]] = False
    return rejected


def scheme_labels(corpus: Corpus, labels: Sequence[str]) -> tuple[str, ...]:
    """Those of the labels that the corpus has or that its scheme could give it."""
    present = set(corpus.column("dep").vocabulary.strings)
    votes = Counter(scheme for label in present for scheme in schemes.schemes_of(label))
    # A few short sentences fit several schemes, and a guard that guessed wrong would lack `neg`.
    most = max(votes.values(), default=0)
    likely = {scheme for scheme in schemes.SCHEMES if votes[scheme] == most}
    return tuple(label for label in labels if label in present or likely & {*schemes.schemes_of(label)})


def guard_for(corpus: Corpus, words: tuple[str, ...]) -> Guard:
    return Guard(words, scheme_labels(corpus, _MARKERS) or _MARKERS)


class Denials:
    """The guard for one set of labels. It covers doubt too, unless the labels pass over "may" and "if"."""

    def __init__(
        self, gold: Gold, cases: Sequence[Case], graphs: Mapping[int, Graph], lists: WordLists
    ) -> None:
        self._graphs, self._lists = graphs, lists
        priority, graph = next(iter(graphs.items()))
        doubted, silent = guard_for(gold.corpus, DOUBT).blocked(graph), _lacking(gold, DOUBT)
        own = [case for case in cases if case.seed.skeleton.priority == priority]
        count = sum(bool(silent[case.label] and doubted.take(case.seed.nodes).any()) for case in own)
        by_chance = len(own) * doubted.sum() / max(len(graph.live(np.arange(graph.size))), 1)
        self.guard = guard_for(
            gold.corpus, NEGATION + (() if count >= max(EVIDENCE, by_chance / 2) else DOUBT)
        )
        self._blocked = {priority: self.guard.blocked(graph) for priority, graph in graphs.items()}
        negation = guard_for(gold.corpus, NEGATION)
        self._negated = {priority: negation.marked(graph) for priority, graph in graphs.items()}
        self._silent = np.append(_lacking(gold, NEGATION), False)  # The extra entry is for wrong triples.
        self._denied: dict[object, Bools] = {}

    def denied(self, draft: Draft, matches: Matches) -> Bools:
        """Which matches of the draft's bare path the guard rejects."""
        if (key := (draft.skeleton, self.guard.kept_in_triple(draft))) not in self._denied:
            blocked = self._blocked[draft.skeleton.priority]
            denied = blocked.take(matches["s"]) | blocked.take(matches["o"])
            if key[1] and denied.any():
                premise = self.guard.added_to(
                    path_of(draft.skeleton, self._lists), draft, draft.plain_names()
                )
                left = matcher_of(premise)(self._graphs[draft.skeleton.priority])
                keys = row_keys([np.concatenate([matches[name], left[name]]) for name in matches.names])
                denied = ~np.isin(keys[: len(matches)], keys[len(matches) :])
            self._denied[key] = denied
        return self._denied[key]

    def overruled(self, draft: Draft, matches: Matches, label: Ints, among: Bools) -> bool:
        """Whether most matches that have a negation on the path itself are labelled as if they had none.

        `label` has each match's labelled triple, or -1.
        """
        marks = self._negated[draft.skeleton.priority]
        negated = among & np.any([marks.take(column) for column in matches.columns], axis=0)
        count = self._silent.take(label[negated]).sum()
        return bool(count >= EVIDENCE and 2 * count > negated.sum())


def _lacking(gold: Gold, words: Sequence[str]) -> Bools:
    """The labelled triples that have none of these words."""
    text = pl.concat_str(SLOTS, separator=" ").str.to_lowercase()
    return (
        gold.triples.select(~text.str.contains(rf"\b(?:{'|'.join(words)})\b|n['’]t\b")).to_series().to_numpy()
    )
