"""A first guess at the triple that a pattern stands for. Every node gets a place in it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ruledsl.synthesis.importing.patterns import Node, route

_SUBJECTS = ("nsubj", "nsubjpass", "nsubj:pass", "csubj", "sb")
_OBJECTS = ("dobj", "obj", "attr", "acomp", "oa", "pd", "pobj", "obl", "oprd", "dative", "iobj", "appos")
# Dependents that come before their head in English.
_LEADING = frozenset(
    {
        *_SUBJECTS,
        "amod",
        "compound",
        "det",
        "poss",
        "nummod",
        "nmod",
        "aux",
        "auxpass",
        "neg",
        "advmod",
        "case",
    }
)


def extract_action(nodes: Sequence[Node], name: str) -> str:
    """A slot that no node fills has the pattern's name, or is empty."""
    if len(nodes) == 1:
        return f'extract ({nodes[0].name}, "{name}", "")'
    subject = _playing(nodes, r"subj(ect)?s?", _SUBJECTS)
    object_ = _playing([node for node in nodes if node is not subject], r"obj(ect)?s?", _OBJECTS)
    subject = subject or _farthest(nodes, object_ or nodes[-1])
    object_ = object_ or _farthest(nodes[::-1], subject)
    back, turn, on = route(subject, object_)
    inner = [*back, turn, *on][1:-1]
    placed = {subject, *inner, object_}

    def grown(node: Node) -> list[Node]:
        beside = [n for n in nodes if n not in placed and (n.left is node or node.left is n)]
        placed.update(beside)
        before = [each for each in beside if _precedes(each, node)]
        after = [each for each in beside if each not in before]
        return [
            *(n for each in before for n in grown(each)),
            node,
            *(n for each in after for n in grown(each)),
        ]

    slots = (" ".join(n.name for node in slot for n in grown(node)) for slot in ([subject], inner, [object_]))
    return "extract ({})".format(", ".join(slot or f'"{name}"' for slot in slots))


def _playing(nodes: Sequence[Node], role: str, labels: Sequence[str]) -> Node | None:
    named = (node for node in nodes if re.search(rf"(?i)(\A|_){role}\Z", node.name))
    labelled = (node for label in labels for node in nodes if label in node.labels)
    return next(named, None) or next(labelled, None)


def _farthest(nodes: Sequence[Node], start: Node) -> Node:
    return max(nodes, key=lambda node: sum(map(len, route(start, node)[::2])))


def _precedes(node: Node, neighbour: Node) -> bool:
    right = node if node.left is neighbour else neighbour
    least, most = right.operator.shift
    if least > 0 or most < 0:
        right_first = most < 0
    elif right.operator.tree.startswith(">"):
        right_first = not _LEADING.isdisjoint(right.labels)
    else:
        right_first = _LEADING.isdisjoint((neighbour if right is node else node).labels)
    return right_first == (right is node)
