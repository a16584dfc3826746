"""Why a rule did not match: the first piece of its premise that nothing gets past."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ruledsl.authoring.history import History
from ruledsl.authoring.obstacles import Obstacles, as_typed, by_rules, cases, listed
from ruledsl.authoring.prefixes import Prefix, frontier, path_frontiers, prefixes, witnesses
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.matching.walks import View, Walks
from ruledsl.syntax import ast

LEXICAL = ("form", "lower", "lemma")


@dataclass(frozen=True)
class Miss:
    """`piece` is the text that failed, at `line` and `column`, once `passed` steps and tests had held."""

    kind: str  # step, test, node, where, unless or path
    piece: str
    line: int
    column: int
    length: int
    passed: int
    reason: str
    notes: list[str] = field(default_factory=list)


def _miss(kind: str, part: ast.Syntax, passed: int, reason: str, notes: list[str] | None = None) -> Miss:
    kind = "test" if isinstance(part, ast.ValueTest) else kind
    piece = f"{kind} {as_typed(part)}" if kind in ("where", "unless") else as_typed(part)
    span = part.span
    return Miss(kind, piece, span.line, span.column, span.end - span.start, passed, reason, notes or [])


class Inquiry:
    """Takes one rule's premise apart, in the graph that the rule saw."""

    def __init__(self, history: History, rule: ast.Rule, matcher: Matcher) -> None:
        self.history, self.rule, self.matcher = history, rule, matcher
        graph = history.seen_by(rule).graph
        self.view = View(graph, graph.mergeable if matcher.parse_only else graph.visible)
        self.obstacles = Obstacles(history, rule, self.view)
        self.name = self.obstacles.name

    def miss(self) -> Miss:
        """For a rule with no match."""
        premise = self.rule.premise
        miss = self._in_path(premise) if isinstance(premise, ast.Path) else self._in_pattern(premise)
        return replace(miss, notes=miss.notes or list(self._at_other_stages()))

    def rejections(self) -> Iterator[Miss]:
        """For a rule that matched: the further candidates that each `where` and `unless` turned away."""
        if isinstance(self.rule.premise, ast.Pattern):
            for prefix in prefixes(self.rule.premise):
                if isinstance(prefix.piece, ast.Order | ast.Pattern) and (miss := self._at_clause(prefix, 0)):
                    yield miss

    def _match(self, premise: ast.Premise) -> Matches:
        return Matcher(premise, self.matcher.name, self.matcher.parse_only)(self.view.graph)

    def _at_other_stages(self) -> Iterator[str]:
        earlier = self.history.before(self.rule)
        for change in reversed(earlier):
            if len(self.matcher(change.before.graph)):
                results = zip(change.names, change.alone, strict=True)
                names = [name for name, alone in results if not len(self.matcher(alone.graph))]
                priority = change.rules[0].priority
                yield f"it would match before {by_rules(names or change.names)}, at priority {priority}"
                return
        for change in self.history.changes[len(earlier) :]:
            results = zip(change.names, change.alone, strict=True)
            if names := [name for name, alone in results if len(self.matcher(alone.graph))]:
                priority = change.rules[0].priority
                yield f"it would match after {by_rules(names)}: give it a priority below {priority}"
                return

    def _in_path(self, path: ast.Path) -> Miss:
        parts = [replace(path, steps=(step,)) for step in path.steps] if path.form == "only" else [path]
        for part in parts:
            frontiers = list(path_frontiers(part, self.view))
            for passed, step in enumerate(part.steps):
                if frontiers[passed].size and not frontiers[passed + 1].size:
                    piece, reason, notes = self.obstacles.at_step(step, frontiers[passed], False)
                    return _miss("step", piece, passed, reason, notes)
        within = path.within or ast.DEFAULT_WITHIN
        if path.form == "only":
            reason = f"each label occurs, but no path has them all and no other within {within}"
        elif (frontiers[-1].row != frontiers[-1].node).any():
            lengths = frontiers[-1].lengths()
            reason = (
                f"the shortest such path has {lengths[lengths > 0].min()} edges, and the limit is {within}"
            )
        else:
            reason = "a path needs at least one edge, and none of these steps can be taken"
        return _miss("path", path, 0 if path.form == "only" else len(path.steps), reason)

    def _trigger(self, chain: ast.Chain) -> str | None:
        """A name that asks for a certain word and finds it. That is where the author expects a match."""
        for node in (item for item in chain.items if isinstance(item, ast.Node)):
            asks = any(test.attribute.text in LEXICAL and not test.negated for test in node.tests)
            if (
                node.name
                and asks
                and len(self._match(ast.Pattern(node.span, (ast.Chain(node.span, (node,)),))))
            ):
                return node.name.text
        return None

    def _in_pattern(self, pattern: ast.Pattern) -> Miss:
        parts = list(prefixes(pattern, self._trigger(pattern.chains[0])))
        # From the long end, since a later repeat can let two names share a node that a prefix keeps apart.
        index, matches = len(parts) - 1, None
        while index and not len(matches := self._match(parts[index - 1].pattern)):
            index, matches = index - 1, None
        prefix = parts[index]
        passed = sum(not isinstance(p.piece, ast.Node) or bool(p.piece.tests) for p in parts[:index])
        if isinstance(prefix.piece, ast.Order | ast.Pattern):
            miss = self._at_clause(prefix, passed)
            assert miss
            return miss
        walks = frontier(prefix, matches, self.view)
        if isinstance(prefix.piece, ast.Step):
            piece, reason, notes = self.obstacles.at_step(prefix.piece, walks, prefix.backward)
            # After another step, such an edge is mostly just the one by which the walk came.
            if piece is prefix.piece and not any(isinstance(part.piece, ast.Step) for part in parts[:index]):
                notes = notes or self.obstacles.turned(prefix.piece, walks, prefix.backward)
            return _miss("step", piece, passed, reason, notes)
        if failed := self.obstacles.at_tests(prefix.piece.tests, walks.node.tolist()):
            return _miss("test", failed[0], passed, *failed[1:])
        return _miss("node", prefix.piece, passed, self._clash(prefix.piece, walks, matches))

    def _clash(self, node: ast.Node, walks: Walks, matches: Matches | None) -> str:
        """A node passed its tests, so its name is at fault."""
        if matches is None or node.name is None:
            return "every node has been dropped"
        name, reached = node.name.text, list(zip(walks.row.tolist(), walks.node.tolist(), strict=True))
        if name in matches.names:
            return cases(
                f"it leads to {self.name(end)}, but {name} is {self.name(matches[name][row])}"
                for row, end in reached
            )
        taken = (
            f"{self.name(end)} is already {other}"
            for row, end in reached
            for other in matches.names
            if matches[other][row] == end
        )
        return f"{listed(taken)}, and two names cannot share a node"

    def _at_clause(self, prefix: Prefix, passed: int) -> Miss | None:
        """The candidates that the last `where` or `unless` of a prefix rejects, if any."""
        pattern, clause = prefix.pattern, prefix.piece
        if isinstance(clause, ast.Order):
            matches = self._match(replace(pattern, orders=pattern.orders[:-1]))
            first, second = matches[clause.first.text], matches[clause.second.text]
            reasons = [
                f"{clause.first.text}={self.name(a)} {'is' if a == b else 'comes after'} "
                f"{clause.second.text}={self.name(b)}"
                for a, b in zip(first.tolist(), second.tolist(), strict=True)
                if a >= b >= 0
            ]
            return _miss("where", clause, passed, cases(reasons)) if reasons else None
        assert isinstance(clause, ast.Pattern)
        matches = self._match(replace(pattern, unlesses=pattern.unlesses[:-1]))
        rows, found = witnesses(clause, matches, self.view)
        shared = [name for name in clause.required if name in matches.names]
        reasons = []
        for i, row in enumerate(rows.tolist()):
            candidate = " ".join(f"{name}={self.name(matches[name][row])}" for name in shared)
            nodes = listed(self.name(column[i]) for column in found.values())
            reasons.append(f"it finds {nodes} for {candidate}" if nodes else f"it finds {candidate}")
        return _miss("unless", clause, passed, cases(reasons)) if reasons else None
