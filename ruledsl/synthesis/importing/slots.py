"""A first guess at the triple that a pattern stands for. Every node gets a place in it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ruledsl.syntax import ast
from ruledsl.synthesis.importing.patterns import PatternNode, route
from ruledsl.synthesis.trees import BUILT, name

_SUBJECTS = ("nsubj", "nsubjpass", "nsubj:pass", "csubj", "sb")
_OBJECTS = ("dobj", "obj", "attr", "acomp", "oa", "pd", "pobj", "obl", "oprd", "dative", "iobj", "appos")
# Dependents that come before their head in English.
_LEADING = frozenset(
    {*_SUBJECTS, "amod", "compound", "det", "poss", "nummod", "nmod"}
    | {"aux", "auxpass", "neg", "advmod", "case"}
)


def extract_action(nodes: Sequence[PatternNode], relation: str) -> ast.Extract:
    """If no node lies between subject and object, the relation is the text `relation`."""

    def slot(members: Sequence[PatternNode], otherwise: str = "") -> ast.Slot:
        captures = tuple(ast.Capture(BUILT, name(node.name), lemma=False) for node in members)
        return captures or (ast.Text(BUILT, otherwise),)

    if len(nodes) == 1:
        return ast.Extract(BUILT, (slot(nodes), slot((), relation), slot(())))
    subject = _in_role(nodes, r"subj(ect)?s?", _SUBJECTS)
    object_ = _in_role([node for node in nodes if node is not subject], r"obj(ect)?s?", _OBJECTS)
    subject = subject or _farthest(nodes, object_ or nodes[-1])
    object_ = object_ or _farthest(nodes[::-1], subject)
    back, turn, on = route(subject, object_)
    inner = [*back, turn, *on][1:-1]
    placed = {subject, *inner, object_}

    def grown(node: PatternNode) -> list[PatternNode]:
        """A node with all that is tied to it and has no place yet, in their likely order."""
        beside = [n for n in nodes if n not in placed and (n.left is node or node.left is n)]
        placed.update(beside)
        before = [each for each in beside if _precedes(each, node)]
        after = [each for each in beside if each not in before]
        return [
            *(n for each in before for n in grown(each)),
            node,
            *(n for each in after for n in grown(each)),
        ]

    filled = ([each for node in own for each in grown(node)] for own in ([subject], inner, [object_]))
    return ast.Extract(BUILT, tuple(slot(members, relation) for members in filled))


def _in_role(nodes: Sequence[PatternNode], role: str, labels: Sequence[str]) -> PatternNode | None:
    named = (node for node in nodes if re.search(rf"(?i)(\A|_){role}\Z", node.name))
    labelled = (node for label in labels for node in nodes if label in node.labels)
    return next(named, None) or next(labelled, None)


def _farthest(nodes: Sequence[PatternNode], start: PatternNode) -> PatternNode:
    return max(nodes, key=lambda node: sum(map(len, route(start, node)[::2])))


def _precedes(node: PatternNode, neighbour: PatternNode) -> bool:
    right = node if node.left is neighbour else neighbour
    least, most = right.operator.shift
    if least > 0 or most < 0:
        right_first = most < 0
    elif right.operator.tree.startswith(">"):
        right_first = not _LEADING.isdisjoint(right.labels)
    else:
        right_first = _LEADING.isdisjoint((neighbour if right is node else node).labels)
    return right_first == (right is node)
