"""Each rule's shape, with what is known of the graph that the rule will see."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from math import inf
from typing import NamedTuple

from ruledsl.compiler.lints.moves import Move, Normaliser
from ruledsl.compiler.lints.shapes import Key, Shape
from ruledsl.compiler.parts import Parts, Survey
from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Diagnostic, Span


class Studied(NamedTuple):
    """`graph` counts the stages of edits before the rule, so rules with one number see one graph."""

    rule: ast.Rule
    parts: Parts
    shape: Shape
    graph: int


class Study:
    """A program's rules, in file order, and the first graph in which each kind of edit shows.

    `rules` are those to be checked, and `all_rules` has the rest of the program's too.
    """

    def __init__(self, survey: Survey, enhanced: bool) -> None:
        self.survey, self.program, self.enhanced = survey, survey.program, enhanced
        self.normal = Normaliser()
        self.overridden = {name.text for rule in self.program.written for name in rule.overrides}
        self.library = not any(isinstance(rule.action, ast.Extract) for rule in self.program.written)
        self.linked: dict[str, int] = {}
        self.first_link = inf
        self.clauses = cache(_clauses)
        # From this graph on, any edge may lead to a node with another head or another `dep`.
        self._tangled = 0 if enhanced else inf
        studied: dict[str, Studied] = {}
        graph = 0
        checked = {parts.rule.name.text: parts for parts in survey.rules}
        everything = (checked.get(rule.name.text) or Parts(rule) for rule in self.program.written)
        for _, stage in groupby(sorted(everything, key=_stage), _stage):
            for parts in stage:
                rule = parts.rule
                studied[rule.name.text] = each = Studied(rule, parts, Shape(rule.premise, self.normal), graph)
                if isinstance(rule.action, ast.Link):
                    self.linked.setdefault(spellings(rule.action.label.text)[0], graph + 1)
                    self.first_link = min(self.first_link, graph + 1)
                elif isinstance(rule.action, ast.Merge) and not self._keeps_tree(each, rule.action):
                    self._tangled = min(self._tangled, graph + 1)
            graph += not isinstance(rule.action, ast.Extract)
        self.all_rules = [studied[rule.name.text] for rule in self.program.written]
        self.rules = [studied[name] for name in checked]

    def in_tree(self, move: Move, graph: int) -> bool:
        """Whether a move surely takes edges of a tree, each labelled with its dependent's `dep`."""
        if graph >= self._tangled or move.branches or move.in_word_order:
            return False
        if graph < self.first_link:
            return True
        if move.labels is None or move.labels.regexes:
            return False
        return all(self.linked.get(label, inf) > graph for label in move.labels.words)

    def _keeps_tree(self, each: Studied, merge: ast.Merge) -> bool:
        """Whether the merged nodes are joined by edges of the tree, as those of a `path` always are."""
        if isinstance(each.rule.premise, ast.Path):
            return True
        merged: list[Key] = [name.text for name in merge.names] or [*each.rule.premise.names]
        group = {name: {name} for name in merged}
        for source, target, move, _ in each.shape.arcs:
            if move.most == 1 and source in group and target in group and self.in_tree(move, each.graph):
                joined = group[source] | group[target]
                group.update(dict.fromkeys(joined, joined))
        return len(group[merged[0]]) == len(group)

    def steps(self, shape: Shape) -> list[tuple[Move, Span]]:
        """The steps that a shape requires. Those of `path only` come in any order, so they are no arcs."""
        if isinstance(shape.premise, ast.Path) and shape.premise.form == "only":
            return [(self.normal.move(step), step.span) for step in shape.premise.steps]
        return [(arc.move, arc.span) for arc in shape.arcs]

    def in_main_file(self, part: ast.Syntax) -> bool:
        return part.span.source is self.program.files[-1].source


def _stage(parts: Parts) -> tuple[int, int]:
    return parts.rule.stage


class Clause(NamedTuple):
    """A premise, `maybe` or `unless`. `scopes` has the shapes around it, and then its own."""

    keyword: str
    scopes: tuple[Shape, ...]
    in_unless: bool

    @property
    def shape(self) -> Shape:
        return self.scopes[-1]

    @property
    def outcome(self) -> str:
        """The end of a message that says why the clause cannot be found."""
        if self.keyword == "unless":
            return "so this `unless` never applies"
        return f"so this {'`maybe`' if self.keyword else 'rule'} never matches"

    def inner(self) -> Iterator[Clause]:
        for keyword, shapes in (("maybe", self.shape.maybes), ("unless", self.shape.unlesses)):
            for shape in shapes:
                yield Clause(keyword, (*self.scopes, shape), self.in_unless or keyword == "unless")


def _clauses(shape: Shape) -> list[Clause]:
    """A premise and all the clauses in it, outer ones first."""
    found = [Clause("", (shape,), False)]
    for clause in found:
        if clause.shape.maybes or clause.shape.unlesses:
            found += clause.inner()
    return found


def short(span: Span) -> str:
    """A part of a rule, to be quoted in a message."""
    text = " ".join(span.source.text[span.start : min(span.end, span.start + 200)].split())
    return text if len(text) <= 40 else f"{text[:39]}…"


def warning(code: str, message: str, span: Span, hint: str, fix: str | None = None) -> Diagnostic:
    return Diagnostic(code, message, span, hint, "warning", fix)
