"""What one rule did, as triples: those it extracted, or its edits of the graph."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import Ints
from ruledsl.compiler import ir
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.cells import Cells, render
from ruledsl.engine.edits import apply_edits
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Bound, Matches
from ruledsl.engine.rewrites import assigned, attached
from ruledsl.engine.ruleset import Outcome, RuleSet
from ruledsl.engine.slots import Filling, Literals, Words, fill_slots
from ruledsl.engine.triples import Triples, collect
from ruledsl.syntax import ast

Triple = tuple[str, str, str]


def unprefixed(name: str) -> str:
    """A link's label or a definition's name, as an example writes it."""
    return name.rpartition(".")[2]


def outcomes_in_order(ruleset: RuleSet, corpus: Corpus) -> list[Outcome]:
    """Each rule's outcome, by its index. A rule that stands for a definition may have a namesake."""
    outcomes = {id(outcome.rule): outcome for outcome in ruleset.run(corpus)}
    return [outcomes[id(rule)] for rule in ruleset.rules]


def effects(rule: ir.Rule, graph: Graph, matches: Matches) -> Triples:
    """A link or an `attach` reads (head, label, dependent), a `set` (text, attribute, value), a merge
    (text, "merge", "") and a drop (text, "drop", "")."""
    cells, sentence = _written(rule, graph, matches)
    return collect(graph.corpus, cells, sentence, np.zeros_like(sentence), [rule.name.text])


def effects_by_sentence(outcome: Outcome) -> dict[int, set[Triple]]:
    """The text of a rule's effects in each sentence of its graph, which may be a copy of the corpus's."""
    cells, sentence = _written(outcome.rule, outcome.graph, outcome.made())
    found: dict[int, set[Triple]] = {}
    for place, (s, r, o) in zip(sentence.tolist(), cells.text.reshape(-1, 3).tolist(), strict=True):
        found.setdefault(place, set()).add((cells.strings[s], cells.strings[r], cells.strings[o]))
    return found


def _rewrites(action: ir.Attach | ir.Set, graph: Graph, matches: Matches) -> tuple[Cells, Ints]:
    def node(bound: Bound) -> Filling:
        row, token = bound.tokens()
        return [Words(row, graph.in_corpus(token))]

    def text(column: Column) -> Filling:
        return [Literals(np.arange(len(column.codes)), column.codes, column.vocabulary.strings)]

    tables, tokens = [], []
    for each in action.assignments if isinstance(action, ir.Set) else action.attachments:
        if isinstance(each, ir.Assignment):
            token, value = assigned(graph, each, matches)
            rows = (token >= 0).nonzero()[0]
            token, made = token.take(rows), matches.take(rows)
            attribute = Column.constant(each.attribute.text, len(token))
            slots = [node(made.bound(each.variable.text, graph)), text(attribute), text(value.take(rows))]
        else:
            head, token = attached(each, matches)
            rows = (token >= 0).nonzero()[0]
            token, made = token.take(rows), matches.take(rows)
            above = made.bound(each.head.text, graph) if each.head else Bound(graph, head.take(rows))
            label = Column.constant(each.label.text, len(token)) if each.label else graph.values("dep", token)
            slots = [node(above), text(label), node(made.bound(each.dependent.text, graph))]
        tables.append((len(token), slots))
        tokens.append(token)
    return render(graph.corpus, tables), graph.sentence.take(np.concatenate(tokens))


def _written(rule: ir.Rule, graph: Graph, matches: Matches) -> tuple[Cells, Ints]:
    """A row of slots for each effect, and its sentence."""
    action, span = rule.action, rule.span

    def node(name: ast.Name) -> ir.Slot:
        return (ir.Capture(span, name, False),)

    def word(text: str) -> ir.Slot:
        return (ir.Text(span, text),)

    if isinstance(action, ir.Attach | ir.Set):
        return _rewrites(action, graph, matches)
    if isinstance(action, ir.Link):
        head, dependent = matches[action.head.text], matches[action.dependent.text]
        matches = matches.take(((head >= 0) & (dependent >= 0) & (head != dependent)).nonzero()[0])
        action = ir.Extract(
            span, (node(action.head), word(unprefixed(action.written.text)), node(action.dependent))
        )
    elif isinstance(action, ir.Drop):
        matches = matches.take((matches[action.variable.text] >= 0).nonzero()[0])
        action = ir.Extract(span, (node(action.variable), word("drop"), word("")))
    elif isinstance(action, ir.Merge):
        # Overlapping matches unite, so it is the resulting nodes that are listed.
        tokens = np.arange(graph.size)
        before, graph = graph.node_of(tokens), apply_edits(graph, [(action, matches)])
        after = graph.node_of(tokens)
        matches = Matches((np.unique(after[after != before]),), 1, ("merged",))
        action = ir.Extract(span, (node(ast.Name(span, "merged")), word("merge"), word("")))
    tables = [(len(matches), fill_slots(action, graph, matches))] if len(matches) else []
    return render(graph.corpus, tables), graph.sentence.take(matches.columns[0])
