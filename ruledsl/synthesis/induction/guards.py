"""The guard that keeps a rule from what a sentence denies, and the labels that overrule it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Bools, Ints, row_keys
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.matching.matches import Matches
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.syntax import schemes
from ruledsl.synthesis.induction.drafts import Draft, choice, parsed, premises
from ruledsl.synthesis.induction.seeds import Case
from ruledsl.synthesis.induction.vocabulary import Vocabulary

EVIDENCE = 3  # the labelled triples that it takes to overrule a guard
NEGATION = (
    *("not", "n't", "n’t", "cannot", "no", "never", "neither", "nor", "none", "nobody", "nothing", "without"),
    *("fail", "fails", "failed", "failing", "unable", "unlikely", "deny", "denies", "denied"),
)
DOUBT = ("may", "might", "could", "if", "unless", "whether")
# How such a word hangs on a verb or a noun.
_MARKERS = ("neg", "det", "advmod", "preconj", "cc:preconj", "cc", "aux", "mark", "case", "nsubj")
_SPOKEN = frozenset({"neg", "advmod", "aux"})


class Guard(NamedTuple):
    """Rejects a node if it, or any node above it, is or has one of `words`."""

    words: tuple[str, ...]
    markers: tuple[str, ...]

    def spoken(self, draft: Draft) -> tuple[tuple[int, tuple[str, ...]], ...]:
        """The relation's nodes that take such words into the triple, and the edges by which they do."""
        taken = (
            (item.node, tuple(m for m in self.markers if m in shape.labels & _SPOKEN))
            for item, shape in draft.slots[1]
            if not item.lemma
        )
        return tuple((node, labels) for node, labels in taken if labels)

    def clauses(self, draft: Draft, names: Sequence[str], lets: Mapping[tuple[str, ...], str] = {}) -> str:
        """A word that stays in the triple, as in "does not cause", is no reason to reject it."""
        excuses = "".join(
            f" unless {names[node]} >({choice(labels)}) w" for node, labels in self.spoken(draft)
        )
        chains = (self._chain(node, "w" if excuses else "_", lets) for node in "so")
        return " ".join(f"unless ({chain}{excuses})" if excuses else f"unless {chain}" for chain in chains)

    def _chain(self, node: str, word: str, lets: Mapping[tuple[str, ...], str]) -> str:
        markers = lets.get(self.markers) or f"({choice(self.markers)})"
        return f"{node} <_* >{markers}{{0,2}} {word}[lower={lets.get(self.words) or choice(self.words)}]"

    def blocked(self, graph: Graph) -> Bools:
        """The nodes that are rejected if no word is excused."""
        return _rejected(self._chain("x", "_", {}), graph)

    def marked(self, graph: Graph) -> Bools:
        """The nodes that have one of the words themselves."""
        return _rejected(f"x >({choice(self.markers)}) _[lower={choice(self.words)}]", graph)


def _rejected(chain: str, graph: Graph) -> Bools:
    rejected = np.zeros(graph.size, bool)
    rejected[graph.live(np.arange(graph.size))] = True
    [rule] = parsed(f"rule guard: x unless {chain} -> drop x")
    rejected[Matcher(rule.premise, "guard")(graph)["x"]] = False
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
        self, gold: Gold, cases: Sequence[Case], graphs: Mapping[int, Graph], vocabulary: Vocabulary
    ) -> None:
        self._graphs, self._vocabulary = graphs, vocabulary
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
        if (key := (draft.skeleton, self.guard.spoken(draft))) not in self._denied:
            blocked = self._blocked[draft.skeleton.priority]
            denied = blocked.take(matches["s"]) | blocked.take(matches["o"])
            if key[1] and denied.any():
                clauses = self.guard.clauses(draft, draft.plain_names())
                matcher = Matcher(premises([draft], self._vocabulary, clauses)[0], "a candidate rule")
                left = matcher(self._graphs[draft.skeleton.priority])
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
