"""One sentence's graph at each stage of a run, and which rule is behind each change."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Ints
from ruledsl.authoring.effects import outcomes_in_order, unprefixed
from ruledsl.compiler import ir
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.cells import render
from ruledsl.engine.edits import apply_edits
from ruledsl.engine.matching.edges import Edges, Labels
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.ruleset import RuleSet
from ruledsl.engine.slots import Words


class LabelledEdge(NamedTuple):
    """An edge, with its label as an author writes it."""

    head: int
    label: str
    dependent: int


class GraphText:
    """The graph of one sentence, with its nodes as text."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.node_of: list[int] = graph.node_of(np.arange(graph.size)).tolist()

    @cached_property
    def texts(self) -> list[str]:
        """For each token, the text of its node."""
        words = Words(*self.graph.members(np.array(self.node_of)))
        cells = render(self.graph.corpus, [(self.graph.size, [[words]])], 1)
        return [cells.strings[code] for code in cells.text.tolist()]

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(self.texts[node] for node in set(self.node_of))

    def name(self, token: int) -> str:
        """A node in quotes, with its number if another reads the same; or a token inside a node."""
        if self.node_of[token] != token:
            return f'"{self.value("form", token)}"'
        return f'"{self.texts[token]}"' + f"#{token + 1}" * (self._namesakes[self.texts[token]] > 1)

    def value(self, attribute: str, token: int) -> str:
        column = self.graph.values(attribute, np.array([token]))
        return column.vocabulary.strings[int(column.codes[0])]

    def dropped(self, token: int) -> bool:
        return self.graph.dropped is not None and bool(self.graph.dropped[self.node_of[token]])


@dataclass(frozen=True)
class EditStage:
    """A stage in which some edit rule fired. `alone` has each rule's own result."""

    rules: list[ir.Rule]
    before: GraphText
    after: GraphText
    alone: list[GraphText]

    @property
    def names(self) -> list[str]:
        return [rule.name.text for rule in self.rules]


class RunHistory:
    """A run of the engine on a corpus of one sentence."""

    def __init__(self, ruleset: RuleSet, corpus: Corpus) -> None:
        self.outcomes = outcomes_in_order(ruleset, corpus)
        self.parse = GraphText(ruleset.first_graph(corpus))
        # Only a link's label loses its suffix, since a corpus's own may have an `@` too.
        links = (rule.action for rule in ruleset.rules if isinstance(rule.action, ir.Link))
        self._links = {link.label: unprefixed(link.written.text) for link in links}
        self.stages: list[EditStage] = []
        for stage in (stage for stage in ruleset.stages if not ruleset.extracts[stage[0]]):
            fired = [self.outcomes[i] for i in stage if len(self.outcomes[i].survivors())]
            if fired:
                graph = fired[0].graph
                edits = [(outcome.rule.action, outcome.survivors()) for outcome in fired]
                self.stages.append(
                    EditStage(
                        [outcome.rule for outcome in fired],
                        self.after(len(self.stages)),
                        GraphText(apply_edits(graph, edits)),
                        [GraphText(apply_edits(graph, [edit])) for edit in edits],
                    )
                )

    def stages_before(self, rule: ir.Rule) -> int:
        return sum(stage.rules[0].stage < rule.stage for stage in self.stages)

    def after(self, stages: int) -> GraphText:
        return self.stages[stages - 1].after if stages else self.parse

    def arcs(self, edges: Edges, labels: Labels = None) -> list[LabelledEdge]:
        """The edges with these labels, each once, in the order of their dependents."""
        head, dependent, codes = (
            column.take(edges.select(labels)).tolist()
            for column in (edges.head, edges.dependent, edges.label)
        )
        written = [self._links.get(label, label) for label in edges.labels.strings]
        found = {LabelledEdge(h, written[code], d) for h, code, d in zip(head, codes, dependent, strict=True)}
        return sorted(found, key=lambda arc: (arc.dependent, arc))

    def merged_by(self, one: int, other: int) -> list[str]:
        """The rules that put two tokens into one node."""

        def joined(text: GraphText) -> bool:
            return text.node_of[one] == text.node_of[other]

        stage = next(stage for stage in self.stages if joined(stage.after))
        results = list(zip(stage.names, stage.alone, strict=True))
        # Where no rule does it alone, it is those that each built a part of the node.
        inside: Ints = np.flatnonzero(np.equal(stage.after.node_of, stage.after.node_of[one]))
        return [name for name, alone in results if joined(alone)] or [
            name
            for name, alone in results
            if (alone.graph.node_of(inside) != stage.before.graph.node_of(inside)).any()
        ]

    def dropped_by(self, token: int) -> list[str]:
        stage = next(stage for stage in self.stages if stage.after.dropped(token))
        return [name for name, alone in zip(stage.names, stage.alone, strict=True) if alone.dropped(token)]
