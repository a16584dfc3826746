"""Why a premise did not match, read from the engine's trace and followed into the definitions it calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import assert_never

import numpy as np

from ruledsl.arrays import Ints, distinct, row_keys
from ruledsl.authoring.definitions import places
from ruledsl.authoring.history import RunHistory
from ruledsl.authoring.reasons import SHOWN, GraphReasons, by_rules, cases, listed, ways
from ruledsl.authoring.witnesses import Witness, holding_clause
from ruledsl.compiler import ir
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.matching.mentions import InMention, MentionNodes
from ruledsl.engine.matching.operators import series
from ruledsl.engine.matching.planning import compile_path
from ruledsl.engine.matching.tracing import TraceEvent, is_guard, trace_path
from ruledsl.engine.matching.walks import TooManyMatches, View, Walks
from ruledsl.errors import LimitError
from ruledsl.syntax.ast import Name

LEXICAL = ("form", "lower", "lemma")
# At each depth of definitions: how many clauses are reported, and how many of those are followed further.
CLAUSES = ((8, 3), (4, 1), (3, 1), (2, 0))
Step = ir.Edge | ir.Call | ir.Alternation | ir.Repeat
Depths = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Miss:
    """`piece` is the text that failed, at `line` and `column`, once `passed` steps and tests had held.

    `clauses` are those of the definitions that the piece calls, the nearest first, but for `more_clauses`.
    """

    kind: str  # step, test, node, where, unless, path or limit
    piece: str
    line: int
    column: int
    length: int
    passed: int
    reason: str
    notes: list[str] = field(default_factory=list)
    clauses: list[ClauseTrace] = field(default_factory=list)
    more_clauses: int = 0


@dataclass(frozen=True)
class ClauseTrace(Miss):
    """Where one clause of a definition stopped; or, with the kind `held`, the match that a negation met."""

    definition: str = ""
    file: str = ""


def _miss(kind: str, part: ir.Node | Name, reason: str, notes: Iterable[str] = ()) -> Miss:
    span = part.span
    piece = f"{kind} " * (kind in ("where", "unless")) + " ".join(span.text.split())
    notes = list(dict.fromkeys(notes))[:SHOWN]
    return Miss(kind, piece, span.line, span.column, span.end - span.start, 0, reason, notes)


def _is_step(event: TraceEvent) -> bool:
    return isinstance(event.part, Step)


def _moves(event: TraceEvent) -> bool:
    """Whether a step led on to some other node. An optional one may not."""
    before, after = event.before, event.after
    return not {*zip(after.row, after.node, strict=True)} <= {*zip(before.row, before.node, strict=True)}


def _follow(view: View, path: ir.Path, walks: Walks, backward: bool = False) -> list[TraceEvent]:
    events: list[TraceEvent] = []
    trace_path(view, path, walks, backward, {}, events.append)
    return events


def _passed(events: Sequence[TraceEvent]) -> int:
    """How many steps and tests of a trace held. The tests of one node count once."""
    held = [event for event in events if event.after.size]
    tested = {i for i, event in enumerate(held) if isinstance(event.part, ir.Test)}
    return sum(map(_is_step, held)) + sum(i - 1 not in tested for i in tested)


def _first_steps(path: ir.Path, backward: bool) -> Iterator[ir.Edge | ir.Call]:
    """The steps with which a path expression can begin."""
    if isinstance(path, ir.Edge | ir.Call):
        yield path
    elif isinstance(path, ir.Concatenation):
        for part in reversed(path.parts) if backward else path.parts:
            yield from _first_steps(part, backward)
            if not ir.is_nullable(part):
                break
    elif isinstance(path, ir.Alternation | ir.Repeat):
        for branch in path.branches if isinstance(path, ir.Alternation) else [path.body]:
            yield from _first_steps(branch, backward)


def _asks_for_word(test: ir.Test, follow: bool = True) -> bool:
    """Whether only certain words pass a test. An `is` is followed into its definitions, and no further."""
    if isinstance(test, ir.ValueTest):
        return test.attribute.text in LEXICAL and not test.negated
    if not follow or not isinstance(test, ir.Is) or test.negated:
        return False
    return all(
        any(
            atom.variable == clause.parameters[0] and _asks_for_word(atom.test, follow=False)
            for atom in clause.premise.of_kind(ir.NodeTest)
        )
        for predicate in test.predicates
        for clause in predicate.definition.clauses
    )


def _rows(*columns: Ints) -> list[tuple[int, ...]]:
    """The distinct rows of a table, in order."""
    rows = distinct(row_keys(columns))
    return list(zip(*(column.take(rows).tolist() for column in columns), strict=True))


class MissFinder:
    """Explains one premise in the graph that the first `stages` stages leave."""

    def __init__(
        self, history: RunHistory, stages: int, premise: ir.Conjunction, names: Mapping[ir.Definition, str]
    ) -> None:
        self.history, self.stages, self.premise, self.names = history, stages, premise, names
        self.reasons = GraphReasons(history, stages, names)
        self.view, self.graph = self.reasons.view, self.reasons.view.graph
        mention = next((part for part in ir.reachable(premise) if isinstance(part, ir.Mention)), None)
        self.mentions = mention and MentionNodes.of(self.graph, mention.entities)
        # Calls that are already explained, so that a recursion is not told twice.
        self._explained: set[object] = set()

    def name(self, node: int) -> str:
        if self.mentions and node >= self.graph.size:
            mention = self.mentions.mention(np.array([node]))
            return (
                f'"{self.graph.corpus.texts(self.mentions.first[mention], self.mentions.last[mention])[0]}"'
            )
        return self.reasons.name(node)

    def miss(self) -> Miss:
        """For a premise with no match: the first piece that nothing gets past."""
        try:
            events = self._trace(self.premise)
            miss = self._stop(events, self.premise, CLAUSES)
            return replace(miss, notes=miss.notes or list(self._at_other_stages()))
        except (LimitError, TooManyMatches):
            return self._too_large()

    def rejections(self) -> list[Miss]:
        """For a premise that matched: the further candidates that each of its conditions turned away."""
        guards = (atom.test for atom in self.premise.of_kind(ir.NodeTest) if is_guard(atom.test))
        clauses = (atom for atom in self.premise.atoms if isinstance(atom, ir.Condition | ir.Not))
        if not (conditions := set(map(id, (*guards, *clauses)))):
            return []
        try:
            return [
                self._failure(event, CLAUSES)
                for event in self._trace(self.premise)
                if id(event.part) in conditions and event.after.size < event.before.size
            ]
        except (LimitError, TooManyMatches):
            return [self._too_large()]

    def _too_large(self) -> Miss:
        return _miss("limit", self.premise, "in the order written, it has too many partial matches to trace")

    def _trace(self, premise: ir.Conjunction, start: dict[str, Ints] | None = None) -> list[TraceEvent]:
        events: list[TraceEvent] = []
        if not start and not premise.simple_path:
            start = {self._first_name(premise): self.view.nodes()}
        Matcher(premise, "").trace(self.graph, start or {}, events.append)
        return events

    def _first_name(self, pattern: ir.Conjunction) -> str:
        """A name that asks for a certain word and finds it is where the author expects a match.

        One whose type has no mention goes first, or a sound step towards it would get the blame.
        """
        for name in pattern.required:
            if name in pattern.typed and not InMention(pattern.typed[name]).possible(self.view):
                return name
        for name in pattern.required:
            tests = [atom.test for atom in pattern.of_kind(ir.NodeTest) if atom.variable.text == name]
            tests = [test for test in tests if not is_guard(test) and name not in pattern.typed]
            operator = series(map(compile_path, tests))
            if any(map(_asks_for_word, tests)) and operator.walk(self.view, Walks.at(self.view.nodes())).size:
                return name
        return pattern.required[0]

    def _at_other_stages(self) -> Iterator[str]:
        matcher, stages = Matcher(self.premise, ""), self.history.stages
        for stage in reversed(stages[: self.stages]):
            if len(matcher(stage.before.graph)):
                results = zip(stage.names, stage.alone, strict=True)
                names = [name for name, alone in results if not len(matcher(alone.graph))]
                priority = stage.rules[0].priority
                yield f"it would match before {by_rules(names or stage.names)}, at priority {priority}"
                return
        for stage in stages[self.stages :]:
            results = zip(stage.names, stage.alone, strict=True)
            if names := [name for name, alone in results if len(matcher(alone.graph))]:
                priority = stage.rules[0].priority
                yield f"it would match after {by_rules(names)}: give it a priority below {priority}"
                return

    def _stop(self, events: Sequence[TraceEvent], premise: ir.Conjunction, depths: Depths) -> Miss:
        """The end of a trace that found no match."""
        if not events:
            return _miss(
                "node", premise.mentions[0] if premise.mentions else premise, "every node has been dropped"
            )
        last, path = events[-1], premise.simple_path
        if path and last.after.size:
            miss = _miss("path", path, self._unfit_path(path, last.after))
            return miss if path.form == "only" else replace(miss, passed=_passed(events))
        miss = self._failure(last, depths)
        step = last.part.body if isinstance(last.part, ir.Repeat) else last.part
        # After another step, an edge the other way is mostly just the one by which the walk came.
        first = premise is self.premise and not path and not any(map(_is_step, events[:-1]))
        if first and isinstance(step, ir.Edge | ir.Call) and not miss.notes:
            miss = replace(miss, notes=self.reasons.turned(step, last))
        return replace(miss, passed=_passed(events))

    @staticmethod
    def _unfit_path(path: ir.SimplePath, walks: Walks) -> str:
        if path.form == "only":
            return f"each label occurs, but no path has them all and no other within {path.within}"
        if (lengths := walks.lengths()).any():
            shortest = lengths[lengths > 0].min()
            return f"the shortest such path has {shortest} edges, and the limit is {path.within}"
        return "a path needs at least one edge, and none of these steps can be taken"

    def _failure(self, event: TraceEvent, depths: Depths) -> Miss:
        """Why a part stopped the candidates that it did."""
        match part := event.part:
            case ir.ValueTest():
                return _miss("test", part, *self.reasons.values(part, event.stopped))
            case ir.Mention():
                return _miss("test", part, f"it does not hold of {self.reasons.nodes(event.stopped)}")
            case ir.NodeTest():
                every = event.stopped == self.reasons.live and isinstance(part.test, ir.Mention)
                reason = f"it does not hold of {listed(map(self.name, event.stopped))}"
                return _miss("test", part.test, "there is no mention of this type" if every else reason)
            case ir.RegularPath():
                notes = map(self._outer_edges, event.stopped)
                return _miss(
                    "step",
                    part.path,
                    f"no such route joins {listed(map(self.name, event.stopped))} to a fitting node",
                    notes,
                )
            case ir.Is():
                return self._is(part, event.stopped, depths)
            case ir.Has():
                return self._has(part, event.stopped, depths)
            case ir.Edge() | ir.Call() | ir.Alternation() | ir.Repeat() | ir.Concatenation():
                return self._step(part, event, depths)
            case Name():
                return _miss("node", part, self._clash(part.text, event))
            case ir.Distinct():
                return _miss("node", part, self._shared(combinations(event.table, 2), event))
            case ir.Order():
                first, second = part.first.text, part.second.text
                reasons = (
                    f"{first}={self.name(a)} {'is' if a == b else 'comes after'} {second}={self.name(b)}"
                    for a, b in _rows(event.table[first], event.table[second])
                    if min(a, b) >= 0 and a % self.graph.size >= b % self.graph.size
                )
                return _miss("where", part, cases(reasons))
            case ir.Distance() | ir.Comparison() | ir.Identity():
                lost = np.setdiff1d(event.before.row, event.after.row)
                names = [name.text for name in (part.first, part.second) if name.text in event.table]
                rows = _rows(*(event.table[name].take(lost) for name in names))
                nodes = (
                    " ".join(f"{a}={self.name(b)}" for a, b in zip(names, row, strict=True)) for row in rows
                )
                return _miss("where", part, f"it does not hold for {cases(nodes)}")
            case ir.Not():
                assert event.found is not None
                return self._unless(part, event.table, event.found, depths)
            case _:
                assert_never(part)

    def _outer_edges(self, node: int) -> str:
        """A note on the edges that leave a word or a mention."""
        edges, ends = self.view.edges, np.full(len(self.view.edges.head), node)
        head, dependent = (
            self.mentions.coincide(ends, each) if self.mentions else ends == each
            for each in (edges.head, edges.dependent)
        )
        steps = (
            f"{'<>'[int(head[i])]}{ir.unqualified(edges.labels.strings[edges.label[i]])} "
            + self.name(int((edges.dependent if head[i] else edges.head)[i]))
            for i in (head != dependent).nonzero()[0]
        )
        return f"{self.name(node)} has {listed(steps, 8) or 'no edge'}"

    def _clash(self, name: str, event: TraceEvent) -> str:
        """A node passed its tests, so its name is at fault."""
        bound = event.table[name].take(event.before.row)
        if (bound == event.before.node).all():
            return self._shared(((other, name) for other in event.table if other != name), event)
        return cases(
            f"it leads to {self.name(end)}, but {name} is {self.name(own)}"
            for own, end in _rows(bound, event.before.node)
        )

    def _shared(self, pairs: Iterable[tuple[str, str]], event: TraceEvent) -> str:
        table = event.table
        taken = (
            f"{self.name(node)} is already {first}"
            for first, second in pairs
            for node in np.unique(table[first][table[first] == table[second]]).tolist()
        )
        return f"{listed(taken)}, and two names cannot share a node"

    def _step(self, step: ir.Path, event: TraceEvent, depths: Depths) -> Miss:
        view, walks, backward, nodes = event.view, event.before, event.backward, event.stopped
        body = step.body if isinstance(step, ir.Repeat) else step
        branches = body.branches if isinstance(body, ir.Alternation) else [body]
        traces = [_follow(view, branch, walks, backward) for branch in branches]
        if isinstance(step, ir.Repeat) and any(trace[-1].after.size for trace in traces):
            return _miss("step", step, f"it cannot be taken {step.least} times in a row")
        # A branch that got past a step says more than those that could take none.
        moved = [trace for trace in traces if any(map(_moves, trace[:-1]))]
        blocked = [part for trace in traces if isinstance(part := trace[-1].part, Step)]
        if moved or (len(traces) == 1 and not blocked):
            inner = self._failure(max(moved or traces, key=_passed)[-1], depths)
            if len(traces) == 1:
                return inner
            miss = _miss("step", step, f"its nearest branch stops at `{inner.piece}`: {inner.reason}")
            return replace(miss, notes=inner.notes, clauses=inner.clauses, more_clauses=inner.more_clauses)
        if not blocked:
            where = "any node" if nodes == self.reasons.live else self.reasons.nodes(nodes)
            return _miss("step", step, f"no branch gets past its first tests at {where}")
        if walks.trail and _follow(view, body, Walks.at(walks.node), backward)[-1].after.size:
            return _miss("step", step, f"from {self.reasons.nodes(nodes)} it only leads back into the path")
        if len(traces) == 1 and isinstance(blocked[0], ir.Repeat | ir.Alternation):
            return self._failure(traces[0][-1], depths)
        tried = (branch for branch, trace in zip(branches, traces, strict=True) if _is_step(trace[-1]))
        firsts = [first for branch in tried for first in _first_steps(branch, backward)]
        edges = [first for first in firsts if isinstance(first, ir.Edge)]
        calls = [first for first in firsts if isinstance(first, ir.Call)]
        reasons = []
        if calls:
            names = " or ".join(dict.fromkeys(self.names[call.predicate.definition] for call in calls))
            here = f"leads nowhere from {self.reasons.nodes(nodes)}"
            reasons.append(f"{names} {'holds of nothing' if nodes == self.reasons.live else here}")
        if edges:
            what = "edge to take instead" if calls else "route" if len(traces) > 1 else "edge"
            reasons.append(self.reasons.edges(edges, event, what))
        if len(blocked) < len(traces):
            reasons.append("other branches fail their first tests")
        notes = (note for edge in edges for note in self.reasons.hidden_edges(edge, event))
        starts = [
            (call.predicate.definition, 0 if down else -1) for call in calls for down in ways(call, backward)
        ]
        return self._with_failed_clauses(
            _miss("step", step, "; ".join(reasons), notes), starts, nodes, depths
        )

    def _is(self, test: ir.Is, nodes: list[int], depths: Depths) -> Miss:
        definitions = [predicate.definition for predicate in test.predicates]
        if test.negated:
            positive = replace(test, negated=False)
            calls = [Witness(self.graph).of_path(positive, node).calls[0] for node in nodes]
            reason = cases(f"{self.names[each]} holds of {self.name(node)}" for each, node, _ in calls)
            return replace(_miss("test", test, reason), clauses=self._held(calls[:2], depths))
        everywhere = len(nodes) > 1 and nodes == self.reasons.live
        reason = (
            "no node passes this test" if everywhere else f"it does not hold of {self.reasons.nodes(nodes)}"
        )
        starts = [(definition, 0) for definition in definitions]
        return self._with_failed_clauses(_miss("test", test, reason), starts, nodes, depths)

    def _has(self, test: ir.Has, nodes: list[int], depths: Depths) -> Miss:
        if test.negated:
            witnesses = [Witness(self.graph).of_path(test.path, node) for node in nodes]
            found = ((each, self.name(node), [node]) for each, node in zip(witnesses, nodes, strict=True))
            reason = cases(self._finds(*each) for each in found)
            return replace(_miss("test", test, reason), clauses=self._held(witnesses[0].calls, depths))
        if not any(ir.find(test, ir.Edge)) and not any(ir.find(test, ir.Call)):
            return _miss("test", test, f"it does not hold of {self.reasons.nodes(nodes)}")
        return self._failure(_follow(self.view, test.path, Walks.at(np.array(nodes)))[-1], depths)

    def _unless(self, atom: ir.Not, table: dict[str, Ints], found: dict[str, Ints], depths: Depths) -> Miss:
        shared = [name for name in atom.body.required if name in table]
        own = [name for name in atom.body.required if name not in table]
        candidates: dict[tuple[int, ...], dict[str, int]] = {}
        for row in _rows(*(found[name] for name in (*shared, *own))):
            candidates.setdefault(row[: len(shared)], dict(zip((*shared, *own), row, strict=True)))
        reasons, calls = [], []
        for nodes, match in list(candidates.items())[:3]:
            witness = Witness(self.graph, bool(self.mentions)).of_match(atom.body, match)
            candidate = " ".join(f"{name}={self.name(match[name])}" for name in shared)
            reasons.append(self._finds(witness, candidate, nodes))
            calls += witness.calls
        if len(candidates) > len(reasons):
            reasons[2] = f"and {len(candidates) - 2:,} more"
        return replace(_miss("unless", atom, "; ".join(reasons)), clauses=self._held(calls[:2], depths))

    def _finds(self, witness: Witness, candidate: str, known: Sequence[int]) -> str:
        nodes = listed(self.name(node) for node in witness.nodes if node not in known)
        return f"it finds {nodes} for {candidate}" if nodes else f"it finds {candidate}"

    def _with_failed_clauses(
        self, miss: Miss, starts: Sequence[tuple[ir.Definition, int]], nodes: list[int], depths: Depths
    ) -> Miss:
        """Add where each clause of some definitions stops, when the given place is one of `nodes`."""
        traces = []
        for definition, place in starts if depths else ():
            if (call := (definition, place, *nodes)) not in self._explained:
                self._explained.add(call)
                for clause in definition.clauses:
                    start = {clause.parameters[place].text: np.array(nodes)}
                    events = self._trace(clause.premise, None if nodes == self.reasons.live else start)
                    traces += [(definition, clause, events)] if events and not events[-1].after.size else []
        if not traces:
            return miss
        traces.sort(key=lambda trace: -_passed(trace[2]))
        (shown, followed), clauses = depths[0], []
        for rank, (definition, clause, events) in enumerate(traces[:shown]):
            stop = self._stop(events, clause.premise, depths[1:] if rank < followed else ())
            clauses.append(self._in_clause(stop, definition))
        return replace(miss, clauses=clauses, more_clauses=len(traces) - len(clauses))

    def _held(self, calls: Iterable[tuple[ir.Definition, int, int]], depths: Depths) -> list[ClauseTrace]:
        """For each definition that holds of some nodes, a clause that makes it so."""
        found = []
        for call in calls if depths else ():
            if ("held", call) in self._explained:
                continue
            self._explained.add(("held", call))
            definition, first, last = call
            clause, match = holding_clause(self.graph, definition, first, last)
            witness = Witness(self.graph).of_match(clause.premise, match)
            nodes = " and ".join(map(self.name, (first, last)[: places(definition)]))
            words = self.reasons.nodes(node for node in witness.nodes if node not in (first, last))
            held = _miss("held", clause.premise, f"of {nodes}" + f", with {words}" * bool(words))
            inner = self._held(witness.calls[: depths[0][1]], depths[1:])
            found.append(self._in_clause(replace(held, clauses=inner), definition))
        return found

    def _in_clause(self, miss: Miss, definition: ir.Definition) -> ClauseTrace:
        return ClauseTrace(
            **vars(miss), definition=self.names[definition], file=definition.clauses[0].span.source.name
        )
