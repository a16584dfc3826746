"""Running rules again after an edit, and reusing each graph, match and triple that it leaves as it was."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple, TypeVar

from ruledsl.arrays import Ints
from ruledsl.compiler import ir
from ruledsl.compiler.loading import locate
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.ruleset import RuleSet
from ruledsl.engine.triples import Triples
from ruledsl.errors import RuledslError

T = TypeVar("T")
Stamp = tuple[int, ...]


def file_stamp(name: str) -> Stamp:
    """Numbers that change when the file behind a path or a `std:` name does; none if it is missing."""
    with suppress(OSError, ValueError, RuledslError):
        status = locate(name).stat()
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
    return ()


class RuleRun(NamedTuple):
    """The sentence of each match that no rule overrode, and an `extract` rule's triples."""

    sentences: Ints
    triples: Triples | None


class _Memo:
    """The results of one run, by all that they depend on. Each has a number, which stands for it in keys."""

    _numbers = count()

    def __init__(self, earlier: dict[Hashable, tuple[int, Any]]) -> None:
        self.earlier = earlier
        self.results: dict[Hashable, tuple[int, Any]] = {}
        self._clauses: dict[ir.Definition, tuple[int, set[ir.Definition]]] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> tuple[int, T]:
        if (found := self.results.get(key)) is None:
            found = self.results[key] = self.earlier.get(key) or (next(self._numbers), make())
        return found

    def number(self, *key: Hashable) -> int:
        return self.get(key, lambda: None)[0]

    def meaning(self, definitions: set[ir.Definition]) -> frozenset[int]:
        """Stands for the clauses of these definitions and of all that they call, whose keys alone don't."""
        pending, seen = list(definitions), set(definitions)
        for each in pending:
            if each not in self._clauses:
                self._clauses[each] = self.number(each.key, each.clauses), _called(*each.clauses)
            pending += (new := self._clauses[each][1] - seen)
            seen |= new
        return frozenset(self._clauses[each][0] for each in seen)


def _called(*parts: ir.Part) -> set[ir.Definition]:
    return {each.definition for whole in parts for part in ir.walk(whole) for each in ir.called(part)}


class IncrementalRunner:
    """Runs one version of a rule set after another on one corpus. It keeps the last run that succeeded."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._memo = _Memo({})
        self._graphs: dict[int, Graph] = {}

    def run(self, ruleset: RuleSet) -> dict[str, RuleRun]:
        """What each rule does, as in `RuleSet.run`. A rule whose work is reused has the same `RuleRun`."""
        memo, rules = _Memo(self._memo.results), ruleset.rules
        current = {each.key: each.definition for part in ir.reachable(*rules) for each in ir.called(part)}
        graphs: dict[int, Graph] = {}
        found: dict[int, Matches] = {}
        matched: dict[int, int] = {}  # the number of each rule's matches
        seen: dict[int, Graph] = {}

        def enter(key: Hashable, make: Callable[[], Graph]) -> int:
            number = memo.number(key)
            old = self._graphs.get(number)
            graphs[number] = self._carried(old, memo, current) if old else make()
            return number

        def outcome(i: int) -> int:
            others = frozenset(matched[other] for other in ruleset.overriders[i])
            action = rules[i].action
            return memo.number(matched[i], others, action, memo.meaning(_called(action)))

        def edited(stage: list[int], graph: Graph) -> Graph:
            return ruleset.edit(stage, graph, found)[0]

        def finish(i: int) -> RuleRun:
            done = ruleset.outcome(i, seen[i], found)
            triples = RuleSet([rules[i]]).triples(self.corpus, [done]) if ruleset.extracts[i] else None
            return RuleRun(self.corpus.sentence.take(done.survivors().columns[0]), triples)

        first = ruleset.first_graph(self.corpus)
        # A test of an entity type does not compare the dictionaries behind it.
        entities = ruleset.entities or ir.Entities()
        files = tuple((kind, name, file_stamp(name)) for kind, name in entities.dictionaries)
        terms = frozenset(entities.types), files
        now = enter((tuple(first.added.labels.strings), len(first.added.head), terms), lambda: first)
        for stage in ruleset.stages:
            graph = graphs[now]
            for i in stage:
                key = now, rules[i].premise, memo.meaning(_called(rules[i].premise))
                matched[i], found[i] = memo.get(key, partial(ruleset.matchers[i], graph))
                seen[i] = graph
            if not ruleset.extracts[stage[0]]:
                now = enter((now, *map(outcome, stage)), partial(edited, stage, graph))
        runs = {
            name: memo.get((name, rules[i].confidence, outcome(i)), partial(finish, i))[1]
            for i, name in enumerate(ruleset.names)
        }
        memo.earlier = {}
        self._memo, self._graphs = memo, graphs
        return runs

    def _carried(self, old: Graph, memo: _Memo, current: dict[str, ir.Definition]) -> Graph:
        """A copy of a graph that knows what the unchanged definitions hold of, and nothing of the others."""
        graph = replace(old)
        for (definition, complete), relation in old.relations.items():
            new = current.get(definition.key)
            if new and memo.meaning({new}) == self._memo.meaning({definition}):
                graph.relations[new, complete] = replace(relation, definition=new)
        return graph
