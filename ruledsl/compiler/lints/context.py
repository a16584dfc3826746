"""Each premise, with what is known of the graph that it will see."""

from __future__ import annotations

from functools import cached_property
from itertools import groupby
from math import inf
from typing import Generic, NamedTuple, TypeVar

from ruledsl.compiler import ir
from ruledsl.compiler.lints.graphs import Key, QueryGraph
from ruledsl.compiler.lints.paths import bounds, edge_of
from ruledsl.compiler.survey import Survey
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Diagnostic, Span

S = TypeVar("S", bound=ir.Rule | ir.Clause, covariant=True)


class Subpattern(NamedTuple):
    """A premise, or a clause in one. `scopes` has the graphs around it, and then its own.

    `keyword` is `rule`, `def`, `maybe` or `unless`.
    """

    keyword: str
    scopes: tuple[QueryGraph, ...]
    in_unless: bool

    @property
    def graph(self) -> QueryGraph:
        return self.scopes[-1]

    @property
    def outcome(self) -> str:
        """The end of a message that says why it cannot be found."""
        what = self.keyword if self.keyword == "rule" else f"`{self.keyword}`"
        return f"so this {what} never {'applies' if self.keyword == 'unless' else 'matches'}"


class Staged(Generic[S]):
    """A rule or a `def`. `edits` counts the stages of edits before it, so one number means one graph."""

    def __init__(self, statement: S, edits: int) -> None:
        self.statement, self.edits = statement, edits

    @cached_property
    def graph(self) -> QueryGraph:
        return QueryGraph(self.statement.premise)

    @cached_property
    def has_mentions(self) -> bool:
        """A mention has several words' edges, so what follows from a tree doesn't hold of it."""
        return any(ir.find(self.statement.premise, ir.Mention))

    @cached_property
    def subpatterns(self) -> list[Subpattern]:
        """The premise and all the clauses in it, outer ones first."""
        found = [Subpattern("rule" if isinstance(self.statement, ir.Rule) else "def", (self.graph,), False)]
        for _, scopes, in_unless in found:
            found += (Subpattern("maybe", (*scopes, each), in_unless) for each in scopes[-1].maybes)
            found += (Subpattern("unless", (*scopes, each), True) for each in scopes[-1].unlesses)
        return found


class LintContext:
    """A program's rules in file order, and the number of stages after which each kind of edit shows.

    `rules` and `statements` are those to be checked, and `all_rules` has the rest of the program's too.
    """

    def __init__(self, survey: Survey, enhanced: bool) -> None:
        self.survey, self.program, self.enhanced = survey, survey.program, enhanced
        self.overridden = {name.text for rule in self.program.rules for name in rule.overrides}
        self.library = not any(isinstance(rule.action, ir.Extract) for rule in self.program.rules)
        self.linked: dict[str, int] = {}
        self.first_link = inf
        # From here on, an `unless` sees nodes that the rest of a premise does not.
        self.first_hidden = inf
        # From here on, any edge may lead to a node with another head or another `dep`.
        self._first_not_tree = 0 if enhanced else inf
        staged: dict[str, Staged[ir.Rule]] = {}
        edits = 0
        for _, stage in groupby(sorted(self.program.rules, key=_stage), _stage):
            for rule in stage:
                staged[rule.name.text] = each = Staged(rule, edits)
                if isinstance(rule.action, ir.Link):
                    for label in spellings(rule.action.label):
                        self.linked.setdefault(label, edits + 1)
                    self.first_link = min(self.first_link, edits + 1)
                elif isinstance(rule.action, ir.Drop | ir.Merge):
                    self.first_hidden = min(self.first_hidden, edits + 1)
                if isinstance(rule.action, ir.Merge) and not self._keeps_tree(each, rule.action):
                    self._first_not_tree = min(self._first_not_tree, edits + 1)
            edits += not isinstance(rule.action, ir.Extract)
        self.all_rules = [staged[rule.name.text] for rule in self.program.rules]
        self.rules = [staged[rule.name.text] for rule in survey.rules]
        # What is proved after all the edits also holds before them, wherever a definition is called.
        clauses = (Staged(each, edits) for each in survey.statements if isinstance(each, ir.Clause))
        self.statements: list[Staged[ir.Rule | ir.Clause]] = [*self.rules, *clauses]

    def in_tree(self, step: ir.Path, edits: int) -> bool:
        """Whether a step surely takes edges of a tree, each labelled with its dependent's `dep`."""
        edge = edge_of(step)
        if edits >= self._first_not_tree or edge is None or edge.in_word_order:
            return False
        if edits < self.first_link or edge.parse_only:
            return True
        if edge.values is None or edge.values.regexes:
            return False
        return all(self.linked.get(label, inf) > edits for label in edge.values.words)

    def _keeps_tree(self, each: Staged[ir.Rule], merge: ir.Merge) -> bool:
        """Whether the merged nodes are joined by edges of the tree, as on a `path` with no call."""
        if each.graph.path:
            return not any(ir.find(each.graph.path, ir.Call))
        merged: list[Key] = [name.text for name in merge.variables] or [*each.statement.premise.variables]
        group = {name: {name} for name in merged}
        for source, target, step in each.graph.arcs:
            if (
                bounds(step)[1] == 1
                and source in group
                and target in group
                and self.in_tree(step, each.edits)
            ):
                joined = group[source] | group[target]
                group.update(dict.fromkeys(joined, joined))
        return len(group[merged[0]]) == len(group)

    def in_main_file(self, span: Span) -> bool:
        return span.source is self.program.files[-1].source


def _stage(rule: ir.Rule) -> tuple[int, int]:
    return rule.stage


def short(span: Span) -> str:
    """A part of a rule, to be quoted in a message."""
    text = " ".join(span.source.text[span.start : min(span.end, span.start + 200)].split())
    return text if len(text) <= 40 else f"{text[:39]}…"


def warning(code: str, message: str, span: Span, hint: str, fix: str | None = None) -> Diagnostic:
    return Diagnostic(code, message, span, hint, "warning", fix)
