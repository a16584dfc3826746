"""The tokens that fill the slots of a rule's triples."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ruledsl import limits
from ruledsl.arrays import Bools, Ints, changes, sorted_set
from ruledsl.compiler import ir
from ruledsl.corpus.columns import Column, Vocabulary
from ruledsl.corpus.punctuation import is_punctuation, is_quote, partners
from ruledsl.corpus.referents import referents
from ruledsl.engine.matching.budget import SentenceTooLarge, claim
from ruledsl.engine.matching.edges import Edges
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Bound, Matches
from ruledsl.engine.matching.planning import cross
from ruledsl.engine.matching.walks import View
from ruledsl.syntax.ast import NEXT

_FIRST_OR_NOT = Vocabulary(["later", "first"])


class Words(NamedTuple):
    """Corpus tokens for one item of a slot, in order, each with the row of its match."""

    row: Ints
    token: Ints
    lemma: tuple[Bools, Column] | None = None  # which tokens are written as their lemmas, and those


class Literals(NamedTuple):
    """Text that is not in the sentence: `strings[code]` for each of some rows."""

    row: Ints
    code: Ints
    strings: list[str]


Filling = list[Words | Literals]


class _WordCount:
    """The words gathered for one slot, counted before they take any memory."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._total = graph, 0
        self._parts: list[tuple[Ints, Ints | None]] = []

    def reserve(self, nodes: Ints, count: Ints) -> None:
        self._check(self._total + int(count.sum()), [(nodes, count)])

    def add(self, tokens: Ints) -> None:
        self._total += len(tokens)
        self._parts.append((tokens, None))
        self._check(self._total, [])

    def _check(self, total: int, coming: list[tuple[Ints, Ints]]) -> None:
        if total <= limits.SLOT_WORDS:
            return
        graph, size = self._graph, len(self._graph.starts)

        def by_sentence(parts: Iterable[tuple[Ints, Ints | None]]) -> Ints:
            counts = (np.bincount(graph.sentence.take(nodes), count, size) for nodes, count in parts)
            return sum(counts, np.zeros(size)).astype(np.intp)

        self._parts = [(graph.starts[:-1], by_sentence(self._parts)[:-1])]
        words = by_sentence([*self._parts, *coming])
        if words.max() > limits.SLOT_WORDS:
            token = graph.in_corpus(graph.starts[[words.argmax()]])[0]
            raise SentenceTooLarge.at(
                graph.corpus,
                int(graph.corpus.sentence[token]),
                f"a rule puts more than {limits.SLOT_WORDS:,} words into one slot",
                "make it match less, or narrow its `phrase`",
            )
        claim(total)


def fill_slots(action: ir.Extract, graph: Graph, matches: Matches) -> list[Filling]:
    if action.slots:
        return [[_fill(item, graph, matches) for item in slot] for slot in action.slots]
    nodes, rows = np.array(matches.columns), np.arange(len(matches))
    last = (nodes >= 0).sum(axis=0) - 1
    subject, object_ = _words(Bound(graph, nodes[0])), _words(Bound(graph, nodes[last, rows]))
    nodes[last, rows] = -1
    row, token = _members(Bound(graph, nodes[1:-1].T.ravel()))
    row, token = _sorted(row // max(len(nodes) - 2, 1), token)
    relation: Filling = [Words(row, graph.in_corpus(token))]
    if matches.label is not None and len(direct := (matches.label >= 0).nonzero()[0]):
        relation.append(
            Literals(direct, matches.label.take(direct), [*map(ir.unqualified, graph.added.labels.strings)])
        )
    return [[subject], relation, [object_]]


def only_node(slot: ir.Slot) -> str | None:
    """The name that is all of a slot."""
    return slot[0].variable.text if len(slot) == 1 and type(slot[0]) is ir.Capture else None


def sentences_of(slots: Sequence[ir.Slot], graph: Graph, matches: Matches) -> Ints:
    """Each match's sentence in the corpus: that of the first node which these slots name, or else of any."""
    nodes = matches.columns[0]
    if name := next((i.variable.text for slot in slots for i in slot if not isinstance(i, ir.Text)), None):
        nodes = np.where(matches[name] < 0, nodes, matches[name])
    return graph.corpus.sentence.take(graph.in_corpus(nodes))


def fill_fields(action: ir.Extract, graph: Graph, matches: Matches, names: Sequence[str]) -> list[Filling]:
    """The fields of these names, which may be the ids and types of the slots. Any other is empty."""
    own = {name.text: slot for name, slot in action.fields}
    return [
        [_fill(item, graph, matches) for item in own[name]]
        if name in own
        else _about(name, action, graph, matches)
        for name in names
    ]


def _about(name: str, action: ir.Extract, graph: Graph, matches: Matches) -> Filling:
    """A column such as `subject_id` or `object_sentence_id`."""
    if name not in ir.COLUMNS:
        return []
    place, _, attribute = name.partition("_")
    slot = action.slots[ir.SLOTS.index(place)] if action.slots else ()
    if attribute == "sentence_id":
        ids = graph.corpus.sentences["sentence_id"].to_list()
        return [Literals(np.arange(len(matches)), sentences_of([slot], graph, matches), ids)]
    if not matches.entities or (mention := matches.mentions.get(only_node(slot) or "")) is None:
        return []
    rows, column = (mention >= 0).nonzero()[0], matches.entities.column(attribute)
    return [Literals(rows, column.codes.take(mention.take(rows)), column.vocabulary.strings)]


def _fill(item: ir.Capture | ir.Text | ir.Phrase, graph: Graph, matches: Matches) -> Words | Literals:
    if isinstance(item, ir.Text):
        text = " ".join(item.text.split())
        rows = np.arange(len(matches) if text else 0)
        return Literals(rows, np.zeros_like(rows), [text])
    if isinstance(item, ir.Referent):
        rows = ((nodes := matches[item.variable.text]) >= 0).nonzero()[0]
        row, token = referents(graph.corpus, graph.in_corpus(nodes.take(rows)))
        return Words(rows.take(row), token)
    if isinstance(item, ir.Capture):
        return _words(matches.bound(item.variable.text, graph), item.lemma)
    return _phrase(item, graph, matches)


def _members(bound: Bound) -> tuple[Ints, Ints]:
    return bound.tokens(_WordCount(bound.graph).reserve)


def _sorted(row: Ints, token: Ints) -> tuple[Ints, Ints]:
    keys = np.sort(row << 32 | token)
    return keys >> 32, keys & 0xFFFFFFFF


def _words(bound: Bound, lemma: bool = False) -> Words:
    row, token = _members(bound)
    lemmas = (token == bound.nodes.take(row), bound.graph.values("lemma", token)) if lemma else None
    return Words(row, bound.graph.in_corpus(token), lemmas)


def _labels(route: ir.Route, edges: Edges) -> Bools:
    """Which label codes some kinds of edge have."""
    masks = (edges.mask(kind.values) for kind in route if isinstance(kind, ir.Edge))
    return reduce(np.logical_or, masks, np.zeros(len(edges.labels), bool))


def _first_step(phrase: ir.Phrase, edges: Edges) -> Bools:
    """Which label codes `with` and `without` let a phrase take from its own node."""
    allowed = ~_labels(phrase.omit, edges)
    return allowed if phrase.keep is None else allowed & _labels(phrase.keep, edges)


def _route_edges(phrase: ir.Phrase, graph: Graph) -> Edges:
    """The edges that a phrase follows. The label is 1 for those that it may take from its own node."""
    key, view = (phrase.route, phrase.keep, phrase.omit), View.of(graph, True)
    if key not in graph.routes:
        parts = []
        for kind in phrase.route or ():
            edges = cross(kind).edges(view)
            if isinstance(kind, ir.Call):
                allowed = kind not in phrase.omit and (phrase.keep is None or kind in phrase.keep)
                parts.append((edges.head, edges.dependent, np.full(len(edges.head), allowed)))
            else:
                # Word order is no part of a phrase.
                labels = kind.values._replace(words=kind.values.words - {NEXT}) if kind.values else None
                chosen = edges.select(labels)
                first = _first_step(phrase, edges).take(edges.label.take(chosen))
                parts.append((edges.head.take(chosen), edges.dependent.take(chosen), first))
        head, dependent, label = map(np.concatenate, zip(*parts, strict=True))
        graph.routes[key] = Edges(head, dependent, label.view(np.int8), _FIRST_OR_NOT, graph.size, False)
    return graph.routes[key]


def _subtree(phrase: ir.Phrase, graph: Graph, own: Bound, cuts: list[Bound]) -> tuple[Ints, Ints]:
    """Descend the parse from all of a node's tokens, a level at a time."""
    row, token = _members(own)
    levels, words = [(row, token)], _WordCount(graph)
    while len(row):
        words.add(token)
        found, edge = graph.parse.follow(True, token, words.reserve)
        row, token = row.take(found), graph.parse.dependent.take(edge)
        keep = np.ones(len(row), bool)
        for stop in cuts if graph.node is None and not own.extent else [own, *cuts]:
            keep &= ~stop.has(row, token)
        if len(levels) == 1 and (phrase.keep is not None or phrase.omit):
            keep &= _first_step(phrase, graph.parse).take(graph.parse.label.take(edge))
        row, token = row[keep], token[keep]
        levels.append((row, token))
    return _sorted(*map(np.concatenate, zip(*levels, strict=True)))


def _along(phrase: ir.Phrase, graph: Graph, own: Bound, cuts: list[Bound]) -> tuple[Ints, Ints]:
    """Gather whole nodes along a route. Its edges may form cycles, so each node is taken once."""
    edges = _route_edges(phrase, graph)
    row = (own.nodes >= 0).nonzero()[0]
    seen = row << 32 | own.nodes.take(row)
    if own.extent:
        row, token = _members(own)
        seen = sorted_set(row << 32 | graph.node_of(token))
    row, reached = seen >> 32, seen & 0xFFFFFFFF
    filtered = phrase.keep is not None or bool(phrase.omit)
    words = _WordCount(graph)
    while len(row):
        words.add(reached)
        found, edge = edges.follow(True, reached, words.reserve)
        if not len(found):
            break
        row, reached = row.take(found), graph.node_of(edges.dependent.take(edge))
        keys = row << 32 | reached
        keep = seen.take(seen.searchsorted(keys), mode="clip") != keys
        for stop in cuts:
            keep &= ~stop.has(row, reached)
        if filtered:
            keep &= edges.label.take(edge) > 0
            filtered = False
        keys = sorted_set(keys[keep])
        seen = np.sort(np.concatenate([seen, keys]), kind="stable")
        row, reached = keys >> 32, keys & 0xFFFFFFFF
    row, reached = seen >> 32, seen & 0xFFFFFFFF
    if graph.node is None:
        return row, reached
    found, token = graph.members(reached, _WordCount(graph).reserve)
    return _sorted(row.take(found), token)


def _phrase(phrase: ir.Phrase, graph: Graph, matches: Matches) -> Words:
    own, *cuts = (matches.bound(name.text, graph) for name in (phrase.variable, *phrase.cut))
    row, token = (_along if phrase.route else _subtree)(phrase, graph, own, cuts)
    words = Words(row, graph.in_corpus(token))
    kept = own.has(row, token) if own.extent else token == own.nodes.take(row)
    solid = ~is_punctuation(graph.corpus, words.token, graph.values("dep", token))
    if solid.all():
        return words
    # Parsers may make a quotation mark the head of its phrase. It then stays only if it is all that there is.
    has_words = np.bincount(row[solid], minlength=len(matches)).astype(bool)
    solid |= kept & ~(is_quote(graph.corpus, words.token) & has_words.take(row))
    keep = _between(row, solid)
    if not keep.all():
        # A bracket stays with its partner: "factor (TNF)", not "factor (TNF".
        partner = partners(graph.corpus, row, words.token)
        keep = _between(row, keep | ((partner >= 0) & keep.take(partner)))
    return Words(row[keep], words.token[keep])


def _between(row: Ints, solid: Bools) -> Bools:
    """Which entries lie between the first and the last solid entry of their row."""
    places = solid.nonzero()[0]
    first = changes(row.take(places))
    marks = np.zeros(len(row) + 1, np.intp)
    marks[places[first]] += 1
    marks[places[np.append(first[1:], True)] + 1] -= 1
    return marks.cumsum()[:-1] > 0
