"""Running every subset of a rule set at once.

Only a rule that edits the graph changes what the others match, and only in sentences where it
fires. So a sentence is copied once for each combination of such rules that fire in it. These
copies are its variants: each has the cube of the subsets that lead to it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Bools, Floats, Ints, changes, distinct, row_keys
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Copies, Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.ruleset import RuleSet
from ruledsl.engine.subsets.conditions import WORDS_AT_ONCE, Cubes, cube_bits, literal_table

WORDS_PER_GRAPH = 400_000


class Variants(NamedTuple):
    """Variants as the sentences of one graph, with the matches that are still needed."""

    graph: Graph
    cubes: Cubes
    found: dict[int, Matches]
    # For `extract` rules and watched ones, the graph that each saw: it decides the words in their slots.
    seen: dict[int, Graph]


def shaping_rules(ruleset: RuleSet) -> set[int]:
    """The rules that decide the graph: links, drops, merges, and whatever overrides those."""
    edits = {i for i, extracts in enumerate(ruleset.extracts) if not extracts}
    return edits.union(*(ruleset.overriders[i] for i in edits))


class Explorer:
    """Finds the variants that any of `subsets` leads to.

    A variant alone decides the outcome of each `watched` rule, whatever its action and whoever overrides it.
    """

    def __init__(self, ruleset: RuleSet, subsets: Bools, watched: Collection[int] = ()) -> None:
        self.ruleset = ruleset
        branching = shaping_rules(ruleset).union(*(ruleset.overriders[i] for i in watched))
        branching -= set(np.flatnonzero(subsets.all(axis=0)).tolist())
        self.branching = [i for stage in ruleset.stages for i in stage if i in branching]
        self.fired = np.zeros(len(ruleset.rules), bool)
        self._recorded = {i for i, extracts in enumerate(ruleset.extracts) if extracts}.union(watched)
        self._needed = self._recorded.union(*ruleset.overriders)
        samples = _distinct_rows(subsets[:, self.branching])
        self._wanted = literal_table(subsets.take(samples, axis=0))
        # About how many variants a sentence has, as a power of two. Half of the edits may fire in it.
        self.doublings = min(len(self.branching) // 2, max(len(samples).bit_length() - 2, 0), 8)
        # A cube with few literals is all but sure to be wanted, and keeping one does no harm.
        complete = len(samples) == 2 ** len(self.branching)
        self._prune_from = len(ruleset.rules) + 1 if complete else max(1, len(samples).bit_length() - 4)

    def explore(self, corpus: Corpus) -> Iterator[Variants]:
        """Finished variants, a graph at a time, in the order of their sentences."""
        graph = self.ruleset.first_graph(corpus)
        if self.ruleset.crosses_sentences:
            # A match then depends on the edits in several sentences, so whole documents are copied.
            graph = graph.by_document()
        cubes = np.zeros((len(graph.starts) - 1, len(self.ruleset.rules)), np.int8)
        pending = [iter([Variants(graph, cubes, {}, {})])]
        while pending:
            variants = next(pending[-1], None)
            if variants is None:
                pending.pop()
            elif len(pending) > len(self.ruleset.stages):
                yield variants
            else:
                pending.append(self._run(self.ruleset.stages[len(pending) - 1], variants))

    def _run(self, stage: list[int], variants: Variants) -> Iterator[Variants]:
        ruleset = self.ruleset
        graph, cubes, found, seen = variants
        found = found | {i: ruleset.matchers[i](graph) for i in stage}
        self.fired[[i for i in stage if len(found[i])]] = True
        extracting = ruleset.extracts[stage[0]]
        seen = seen | {i: graph for i in stage if i in self._recorded}
        splits = [i for i in stage if i in self.branching and len(found[i])]
        parts = (
            self._split(Variants(graph, cubes, found, seen), splits)
            if splits
            else [variants._replace(found=found, seen=seen)]
        )
        for part in parts:
            if not extracting:
                needed = {i: m for i, m in part.found.items() if i in self._needed}
                part = part._replace(graph=ruleset.edit(stage, part.graph, part.found)[0], found=needed)
            yield part

    def _split(self, variants: Variants, rules: list[int]) -> Iterator[Variants]:
        """Copy each variant for each wanted combination of the rules that fire in it."""
        graph, cubes, found, _ = variants
        fires = np.zeros((len(rules), len(cubes)), bool)
        for row, rule in zip(fires, rules, strict=True):
            row[graph.sentence.take(found[rule].columns[0])] = True
        sizes = np.diff(graph.starts)
        # Even the list of copies can be large, so it is made for a run of variants at a time.
        most = np.minimum(2.0 ** fires.sum(axis=0), 64 * self._wanted.shape[1])
        for run in _runs((most * sizes).cumsum() // (8 * WORDS_PER_GRAPH)):
            parent, split = np.arange(len(cubes))[run], cubes[run]
            for row, rule in zip(fires, rules, strict=True):
                parent, split = self._halve(parent, split, row.take(parent), rule)
            for part in _runs(_loads(graph, parent, sizes)):
                yield _copy(variants, parent[part], split[part], rules)

    def _halve(self, parent: Ints, cubes: Cubes, fires: Bools, rule: int) -> tuple[Ints, Cubes]:
        rows = np.arange(len(parent)).repeat(1 + fires)
        cubes, fires = cubes.take(rows, axis=0), fires.take(rows)
        cubes[:, rule] = np.where(changes(rows), fires, -1)
        keep = np.ones(len(rows), bool)
        if self._prune_from <= cubes.shape[1]:
            doubtful = (fires & (np.count_nonzero(cubes, axis=1) >= self._prune_from)).nonzero()[0]
            for block in _runs(np.arange(len(doubtful)) * self._wanted.shape[1] // WORDS_AT_ONCE):
                keep[doubtful[block]] = cube_bits(cubes[doubtful[block]], self._wanted).any(axis=1)
        return parent.take(rows)[keep], cubes[keep]


def _distinct_rows(table: Bools) -> Ints:
    octets = np.packbits(np.ascontiguousarray(table.T), axis=0).astype(np.intp)
    return distinct(row_keys([np.zeros(len(table), np.intp), *octets]))


def _runs(values: Ints | Floats) -> list[slice]:
    return [slice(*bounds) for bounds in pairwise([*changes(values).nonzero()[0].tolist(), len(values)])]


def _loads(graph: Graph, parent: Ints, sizes: Ints) -> Ints:
    """Which graph each copy goes to. One sentence's copies stay together unless they fill a graph."""
    words = sizes.take(parent).cumsum()
    sentence = graph.in_corpus(graph.starts.take(parent))
    before = words.take(sentence.searchsorted(sentence))
    load: Ints = before // WORDS_PER_GRAPH + (words - before) // WORDS_PER_GRAPH
    return load


def _copy(variants: Variants, parent: Ints, cubes: Cubes, rules: list[int]) -> Variants:
    """The copies, without the matches of those of `rules` that are off in them."""
    copies = Copies(variants.graph, parent)
    graphs = {old: old.copy(copies) for old in {variants.graph, *variants.seen.values()}}
    graph = graphs[variants.graph]
    found = {}
    for rule, matches in variants.found.items():
        matches = matches.take(*copies.spread(matches.columns[0]))
        if rule in rules:
            matches = matches.take((cubes[graph.sentence.take(matches.columns[0]), rule] > 0).nonzero()[0])
        found[rule] = matches
    return Variants(graph, cubes, found, {rule: graphs[old] for rule, old in variants.seen.items()})
