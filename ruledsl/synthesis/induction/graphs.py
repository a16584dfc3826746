"""The graphs in which a new rule can run, and the names that it can use."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ruledsl.arrays import NO_INTS
from ruledsl.compiler import ir
from ruledsl.compiler.loading import STD
from ruledsl.compiler.names import Kind, Symbol
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.ruleset import RuleSet
from ruledsl.syntax import ast
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.drafts import compiled
from ruledsl.synthesis.trees import BUILT


def visible(program: Program, kind: Kind) -> Iterator[tuple[str, tuple[Symbol, ...]]]:
    """The names that a statement at the end of the main file can write, each with what it means."""
    # Nobody adds to a bundled file: the suggestions go into a file that uses it.
    outside = program.names.main.startswith(STD)
    for name in program.names.visible(kind, BUILT):
        symbols = program.names.lookup(kind, name, BUILT)
        if not (outside and any(each.private or each.name != name for each in symbols)):
            yield name, symbols


def graphs(program: Program, ruleset: RuleSet, corpus: Corpus) -> dict[int, Graph]:
    """By priority: the graph as the edit rules leave it, and as it is before they merge anything.

    A merge can swallow the words of a triple, as in "heparin-induced thrombocytopenia".
    """
    edits = [rule for rule in ruleset.rules if not isinstance(rule.action, ir.Extract)]
    merges = [rule.priority for rule in edits if isinstance(rule.action, ir.Merge)]
    priorities = [min([0, *(rule.priority for rule in edits)]), *([max(merges) + 1] if merges else [])]
    path = ast.Path(BUILT, "sequence", (trees.step("", trees.words(["ROOT"])),), None)
    probes = [compiled(path, ast.Extract(BUILT, ()), priority) for priority in priorities]
    seen = {outcome.rule.priority: outcome.graph for outcome in RuleSet([*edits, *probes]).run(corpus, False)}
    labels = _link_labels(program)
    return {priority: _relabelled(seen[priority], labels) for priority in priorities}


def _link_labels(program: Program) -> dict[str, str]:
    """For each link's label in the graph, the label that a new rule writes. It is empty if there is none."""
    names = program.names
    labels = {names.key(each): "" for each in names.symbols.values() if each.kind == "link"}
    for label, links in sorted(visible(program, "link"), key=lambda each: -len(each[0])):
        # A private definition of the same name hides a link.
        meant = names.label(ast.Word(BUILT, label)).symbols
        labels |= {names.key(link): label for link in links if link in meant}
    return labels


def _relabelled(graph: Graph, labels: dict[str, str]) -> Graph:
    added = graph.added
    unlinked = replace(graph, added=added.with_edges(NO_INTS, NO_INTS, NO_INTS))
    renamed = [labels.get(label, label) for label in added.labels.strings]
    return unlinked.link(added.head, added.dependent, added.label, renamed) if len(added.head) else graph
