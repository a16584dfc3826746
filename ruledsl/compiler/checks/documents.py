"""Attributes of mentions on nodes that are none, and edits that look beyond a sentence."""

from __future__ import annotations

from collections.abc import Iterator

from ruledsl.compiler import ir
from ruledsl.compiler.survey import Survey
from ruledsl.syntax.ast import Name
from ruledsl.syntax.attributes import OF_MENTIONS
from ruledsl.syntax.source import Diagnostic


def check_mention_attributes(survey: Survey) -> Iterator[Diagnostic]:
    for statement in survey.statements:
        if any(name.text in OF_MENTIONS for part in survey.parts(statement) for name in ir.attributes(part)):
            for name in _misplaced(statement.premise, frozenset(), frozenset()):
                hint = "give the node a name and a type where it first stands: `x[is Chemical, rank=1]`"
                yield Diagnostic("unknown-attribute", f"only a mention has `{name.text}`", name.span, hint)


def _misplaced(pattern: ir.Conjunction, bound: frozenset[str], typed: frozenset[str]) -> Iterator[Name]:
    """The attributes of mentions that are asked of other nodes. `typed` are the mentions among `bound`."""
    typed |= pattern.typed.keys() - bound
    bound = bound.union(pattern.required)
    for atom in pattern.atoms:
        if isinstance(atom, ir.Optional | ir.Not):
            yield from _misplaced(atom.body, bound, typed)
            if isinstance(atom, ir.Optional):
                typed |= atom.body.mention_variables.keys() - bound
                bound = bound.union(atom.body.variables)
        elif isinstance(atom, ir.Comparison):
            pairs = zip((atom.first, atom.second), atom.attributes, strict=True)
            yield from (name for node, name in pairs if name.text in OF_MENTIONS and node.text not in typed)
        elif not (isinstance(atom, ir.NodeTest) and ir.attributes(atom.test) and atom.variable.text in typed):
            tests = ir.find(atom, ir.ValueTest)
            if isinstance(atom, ir.SimplePath) or not any(ir.find(atom, ir.Mention)):
                yield from (test.attribute for test in tests if test.attribute.text in OF_MENTIONS)


def check_reach(survey: Survey) -> Iterator[Diagnostic]:
    """An edit stays in its sentence, so that a sentence's graph doesn't depend on its neighbours."""
    if not any(each.crosses_sentences for each in survey.find(ir.Distance)):
        return
    for rule in ir.deciding_edits(survey.rules):
        far = (part for part in ir.reachable(rule) if isinstance(part, ir.Distance))
        if distance := next((each for each in far if each.crosses_sentences), None):
            message = f"`{rule.name.text}` decides an edit of the graph, so it can't look beyond its sentence"
            hint = "write `within 0 sentences`, or use this in an `extract` rule"
            yield Diagnostic("bad-within", message, distance.span, hint)
