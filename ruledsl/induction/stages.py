"""The graphs in which a new rule can run, and the guard that keeps it from what a sentence denies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Bools
from ruledsl.corpus.corpus import Corpus
from ruledsl.extraction.ruleset import RuleSet
from ruledsl.induction.drafts import Draft, choice, parsed
from ruledsl.language import ast, schemes
from ruledsl.matching.graph import Graph
from ruledsl.matching.matcher import Matcher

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
        rule = parsed(f"rule guard: x unless {self._chain('x', '_', {})} -> drop x")[0]
        blocked = np.ones(graph.size, bool)
        blocked[Matcher(rule.premise, "guard")(graph)["x"]] = False
        return blocked


def scheme_labels(corpus: Corpus, labels: Sequence[str]) -> tuple[str, ...]:
    """Those of the labels that the corpus has or that its scheme could give it."""
    present = set(corpus.column("dep").vocabulary.strings)
    votes = [scheme for label in present for scheme in schemes.schemes_of(label)]
    scheme = max(schemes.SCHEMES, key=votes.count)
    return tuple(label for label in labels if label in present or scheme in schemes.schemes_of(label))


def guard_for(corpus: Corpus, words: tuple[str, ...]) -> Guard:
    return Guard(words, scheme_labels(corpus, _MARKERS) or _MARKERS)


def graphs(ruleset: RuleSet, corpus: Corpus) -> dict[int, Graph]:
    """By priority: the graph as the edit rules leave it, and as it is before they merge anything.

    A merge can swallow the words of a triple, as in "heparin-induced thrombocytopenia".
    """
    edits = [rule for rule in ruleset.rules if not isinstance(rule.action, ast.Extract)]
    merges = [rule.priority for rule in edits if isinstance(rule.action, ast.Merge)]
    priorities = [min([0, *(rule.priority for rule in edits)]), *([max(merges) + 1] if merges else [])]
    probes = [parsed(f"rule probe priority {priority}: path ROOT -> extract")[0] for priority in priorities]
    seen = {outcome.rule.priority: outcome.graph for outcome in RuleSet([*edits, *probes]).run(corpus, False)}
    return {priority: seen[priority] for priority in priorities}
