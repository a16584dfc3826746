"""One sentence's graph at each stage of a run, and which rule is behind each change."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Ints
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.cells import render
from ruledsl.engine.edits import apply_edits
from ruledsl.engine.matching.edges import Edges, Labels
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.ruleset import Outcome, RuleSet
from ruledsl.engine.slots import Words
from ruledsl.syntax import ast


class Arc(NamedTuple):
    head: int
    label: str
    dependent: int


def arcs(edges: Edges, labels: Labels = None) -> list[Arc]:
    """The edges with these labels, each once, in the order of their dependents."""
    head, dependent, label = (
        column.take(edges.select(labels)).tolist() for column in (edges.head, edges.dependent, edges.label)
    )
    found = {Arc(h, edges.labels.strings[code], d) for h, code, d in zip(head, label, dependent, strict=True)}
    return sorted(found, key=lambda arc: (arc.dependent, arc))


class Picture:
    """A graph's nodes in words."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.node_of: list[int] = graph.node_of(np.arange(graph.size)).tolist()

    @cached_property
    def texts(self) -> list[str]:
        """For each token, the text of its node."""
        words = Words(*self.graph.members(np.array(self.node_of)))
        cells = render(self.graph.corpus, [(self.graph.size, [[words], [], []])])
        return [cells.strings[code] for code in cells.text[::3].tolist()]

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(self.texts[node] for node in set(self.node_of))

    def name(self, token: int) -> str:
        """A node in quotes, with its number if another reads the same; or a token inside a node."""
        if self.node_of[token] != token:
            return f'"{self.value("form", token)}"'
        return f'"{self.texts[token]}"' + f"#{token + 1}" * (self._namesakes[self.texts[token]] > 1)

    def value(self, attribute: str, token: int) -> str:
        column = self.graph.corpus.column(attribute)
        return column.vocabulary.strings[int(column.codes[token])]

    def dropped(self, token: int) -> bool:
        return self.graph.dropped is not None and bool(self.graph.dropped[self.node_of[token]])


@dataclass(frozen=True)
class Change:
    """A stage in which some link, drop or merge fired. `alone` has each rule's own result."""

    rules: list[ast.Rule]
    before: Picture
    after: Picture
    alone: list[Picture]

    @property
    def names(self) -> list[str]:
        return [rule.name.text for rule in self.rules]


class History:
    """A run of the engine on a corpus of one sentence."""

    def __init__(self, ruleset: RuleSet, corpus: Corpus) -> None:
        outcomes = {outcome.rule.name.text: outcome for outcome in ruleset.run(corpus)}
        self.outcomes: list[Outcome] = [outcomes[name] for name in ruleset.names]
        self.parse = Picture(ruleset.first_graph(corpus))
        self.changes: list[Change] = []
        for stage in (stage for stage in ruleset.stages if not ruleset.extracts[stage[0]]):
            fired = [self.outcomes[i] for i in stage if len(self.outcomes[i].survivors())]
            if fired:
                graph = fired[0].graph
                edits = [(outcome.rule.action, outcome.survivors()) for outcome in fired]
                self.changes.append(
                    Change(
                        [outcome.rule for outcome in fired],
                        self.seen_by(fired[0].rule),
                        Picture(apply_edits(graph, edits)),
                        [Picture(apply_edits(graph, [edit])) for edit in edits],
                    )
                )

    def before(self, rule: ast.Rule) -> list[Change]:
        return [change for change in self.changes if change.rules[0].stage < rule.stage]

    def seen_by(self, rule: ast.Rule) -> Picture:
        earlier = self.before(rule)
        return earlier[-1].after if earlier else self.parse

    def merged_by(self, one: int, other: int) -> list[str]:
        """The rules that put two tokens into one node."""

        def joined(picture: Picture) -> bool:
            return picture.node_of[one] == picture.node_of[other]

        change = next(change for change in self.changes if joined(change.after))
        results = list(zip(change.names, change.alone, strict=True))
        # Where no rule does it alone, it is those that each built a part of the node.
        inside: Ints = np.flatnonzero(np.equal(change.after.node_of, change.after.node_of[one]))
        return [name for name, alone in results if joined(alone)] or [
            name
            for name, alone in results
            if (alone.graph.node_of(inside) != change.before.graph.node_of(inside)).any()
        ]

    def dropped_by(self, token: int) -> list[str]:
        change = next(change for change in self.changes if change.after.dropped(token))
        return [name for name, alone in zip(change.names, change.alone, strict=True) if alone.dropped(token)]
