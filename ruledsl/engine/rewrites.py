"""`set` and `attach`, which change the parse itself.

The edits of a stage are made together. A sentence in which they conflict, or would leave no tree, gets none
of them, so the result is defined for every subset of the rules and does not depend on their order.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Bits, Bools, Ints, changes, row_keys, scramble
from ruledsl.compiler import ir
from ruledsl.corpus.attributes import with_feature
from ruledsl.corpus.columns import Column, encode
from ruledsl.corpus.heads import in_cycles
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.errors import RuledslError
from ruledsl.syntax.ast import Word
from ruledsl.syntax.attributes import is_attribute, stored_column
from ruledsl.syntax.source import Span

_CLIMB = 30


class RefusedEdit(RuledslError):
    """Edits that can't be made in some sentence. `places` are those of the edits to blame.

    `sentences` has all that share the fault, as `sentence_starts` gives them.
    """

    places: frozenset[Span]
    sentences: Ints


Refuse = Callable[[RefusedEdit], None] | None


def sentence_starts(graph: Graph, tokens: Ints) -> Ints:
    """Each token's sentence, as its first token. A graph's own units may be documents."""
    return tokens - graph.corpus.word_ids(graph.in_corpus(tokens)) + 1


class _Edits(NamedTuple):
    """Row i gives `token[i]` the string `value[i]`, or else a head and a label, by `places[place[i]]`."""

    token: Ints
    place: Ints
    value: Ints
    head: Ints

    def take(self, rows: Ints) -> _Edits:
        return _Edits(*(column.take(rows) for column in self))

    @classmethod
    def of(cls, parts: Sequence[tuple[Ints, ...]]) -> _Edits:
        """Sorted by token, without the rows of empty names."""
        edits = cls(*map(np.concatenate, zip(*parts, strict=True)))
        order = edits.token.argsort(kind="stable")
        return edits.take(order[edits.token.take(order) >= 0])

    def conflicts(self) -> Ints:
        """The rows that differ from the row before about one token."""
        return (~changes(self.token) & (changes(self.value) | changes(self.head))).nonzero()[0]


class _Faults:
    """The sentences that a stage must leave as they are."""

    def __init__(self, graph: Graph, places: Sequence[Span], refuse: Refuse) -> None:
        self._graph, self._places, self._refuse = graph, places, refuse
        self._marked = np.zeros(graph.size, bool)

    def sentence(self, tokens: Ints) -> Ints:
        return sentence_starts(self._graph, tokens)

    def spares(self, tokens: Ints) -> Bools:
        return ~self._marked.take(self.sentence(tokens))

    def word(self, token: int) -> str:
        corpus, tokens = self._graph.corpus, self._graph.in_corpus(np.array([token]))
        return f'"{corpus.texts(tokens, tokens)[0]}" (word {corpus.word_ids(tokens)[0]})'

    def add(self, tokens: Ints, blamed: Ints, problem: str, hint: str) -> None:
        """Mark these tokens' sentences, and report the first, in which the `blamed` edits have a problem."""
        sentences = np.unique(self.sentence(tokens))
        self._marked[sentences] = True
        if self._refuse:
            corpus, first = self._graph.corpus, self._graph.in_corpus(tokens[:1])
            source, name, text = corpus.sentences.row(int(corpus.sentence[first[0]]))[:3]
            places = [self._places[each] for each in np.unique(blamed)]
            edits = " and ".join(f"`{' '.join(s.text.split())}` ({s.source.name}:{s.line})" for s in places)
            more = f" and {len(sentences) - 1:,} more" * (len(sentences) > 1 and self._graph.origin is None)
            message = f"{edits} would {problem} in sentence {name}{more}: {text[:200]}"
            error = RefusedEdit(message, source, hint=hint)
            error.places, error.sentences = frozenset(places), sentences
            self._refuse(error)

    def add_conflicts(self, edits: _Edits, what: str) -> None:
        if len(rows := edits.conflicts()):
            tokens, hint = edits.token.take(rows), "narrow the rules, or give one a priority or `overrides`"
            blamed = edits.place[rows[0] - 1 : rows[0] + 1]
            self.add(tokens, blamed, f"give {self.word(tokens[0])} two {what}", hint)


def assigned(graph: Graph, assignment: ir.Assignment, matches: Matches) -> tuple[Ints, Column]:
    """For each match, the token that gets a value, or -1, and the value."""
    tokens, value = matches[assignment.variable.text], assignment.value
    if isinstance(value, Word):
        return tokens, Column.constant(value.text, len(tokens))
    source, name = matches[value.variable.text], assignment.attribute.text
    column = graph.values(value.attribute.text, np.maximum(source, 0))
    if name != "lemma":
        # CoNLL-U could not hold these characters here.
        column = column.map(lambda text: re.sub(r"\s" if name in ir.WHOLE_FIELDS else r"[\s|]", "_", text))
    return np.where(source < 0, -1, tokens), column


def set_values(graph: Graph, fired: Sequence[tuple[ir.Assignment, Matches]], refuse: Refuse) -> Graph:
    faults = _Faults(graph, [each.span for each, _ in fired], refuse)
    strings: dict[str, int] = {}
    parts: dict[str, list[tuple[Ints, ...]]] = {}
    for place, (assignment, matches) in enumerate(fired):
        (tokens, column), name = assigned(graph, assignment, matches), assignment.attribute.text
        spelled = graph.spelled(column.vocabulary.strings) if name == "dep" else column.vocabulary.strings
        value = np.array([strings.setdefault(each, len(strings)) for each in spelled]).take(column.codes)
        if name == "dep":
            tokens = np.where(value == strings.get("", -1), -1, tokens)
        parts.setdefault(name, []).append((tokens, np.full(len(tokens), place), value, np.zeros_like(tokens)))
    # `feats` as a whole goes before single features.
    edits = {name: _Edits.of(parts[name]) for name in sorted(parts, key=lambda n: (not is_attribute(n), n))}
    for name, each in edits.items():
        faults.add_conflicts(each, f"values of `{name}`")
    for name, each in edits.items():
        token, _, value, _ = each.take(faults.spares(each.token).nonzero()[0])
        if not len(token):
            continue
        if name == "dep":
            used, label = np.unique(value, return_inverse=True)
            graph = graph.attach(graph.heads.take(token), token, label, _pick([*strings], used))
        else:
            graph = _set(graph, name, token, value, [*strings])
    return graph


def _pick(strings: list[str], codes: Ints) -> list[str]:
    return [strings[code] for code in codes.tolist()]


def _set(graph: Graph, name: str, token: Ints, value: Ints, strings: list[str]) -> Graph:
    """Write an attribute, or one item of FEATS or MISC, working out each distinct change once."""
    holder = stored_column(name)
    old = graph.values(holder)
    before = old.codes.take(token)
    _, samples, change = np.unique(row_keys([before, value]), return_index=True, return_inverse=True)
    new = _pick(strings, value.take(samples))
    if holder != name:
        fields = _pick(old.vocabulary.strings, before.take(samples))
        key = name.removeprefix("misc.")
        new = [with_feature(field, key, each) for field, each in zip(fields, new, strict=True)]
    codes, vocabulary = encode([*old.vocabulary.strings, *new])
    column = codes.take(old.codes)
    column[token] = codes[len(old.vocabulary) :].take(change)
    return graph.with_column(holder, Column.encoded(column, vocabulary))


def attached(arc: ir.Attachment, matches: Matches) -> tuple[Ints, Ints]:
    """For each match, the new head or -1 for none, and the dependent or -1 if there is nothing to do."""
    dependent = matches[arc.dependent.text]
    if arc.head is None:
        return np.full(len(dependent), -1), dependent
    head = matches[arc.head.text]
    return head, np.where((head < 0) | (head == dependent), -1, dependent)


def attach(graph: Graph, fired: Sequence[tuple[ir.Attachment, Matches]], refuse: Refuse) -> Graph:
    faults = _Faults(graph, [each.span for each, _ in fired], refuse)
    strings, parts = dict(graph.column("dep").vocabulary.codes), []
    for place, (arc, matches) in enumerate(fired):
        head, dependent = attached(arc, matches)
        label = graph.codes("dep", np.maximum(dependent, 0))
        if arc.label:
            label = np.full(len(head), strings.setdefault(graph.spelled([arc.label.text])[0], len(strings)))
        parts.append((dependent, np.full(len(head), place), label, head))
    edits = _Edits.of(parts)
    faults.add_conflicts(edits, "heads or labels")
    edits = edits.take(faults.spares(edits.token).nonzero()[0])
    heads = graph.heads.copy()
    heads[edits.token] = edits.head

    if len(ring := _cycles(graph, heads, edits.token)):
        first = ring[faults.sentence(ring) == faults.sentence(ring[:1])]
        hint = "move the other word in the same action, as in `attach g >_ y, y >label x`"
        faults.add(ring, edits.place[np.isin(edits.token, first)], "make a cycle", hint)
    token = edits.token[changes(edits.token) & faults.spares(edits.token)]
    gained = (heads.take(token) < 0).astype(np.intp) - (graph.heads.take(token) < 0)
    sentences, own = np.unique(faults.sentence(token), return_inverse=True)
    if len(split := sentences[np.bincount(own, gained) > 0]):
        blamed = edits.place[(edits.head < 0) & (faults.sentence(edits.token) == split[0])]
        hint = "give the old root a head in the same action, as in `attach _ >root y, y >label x`"
        faults.add(split, blamed, "make a second root", hint)
    token, _, label, head = edits.take(faults.spares(edits.token).nonzero()[0])
    return graph.attach(head, token, label, [*strings]) if len(token) else graph


def edit_keys(graph: Graph, action: ir.Set | ir.Attach, matches: Matches) -> Bits:
    """A hash of each edit that some matches ask for, which is the same whichever rule does."""
    keys = []
    for each in action.assignments if isinstance(action, ir.Set) else action.attachments:
        if isinstance(each, ir.Assignment):
            token, value = assigned(graph, each, matches)
            what = value.apply(hash, np.intp) ^ hash(each.attribute.text)
        else:
            head, token = attached(each, matches)
            what = head ^ hash(each.label)
        keys.append(scramble(scramble(what) + token.astype(np.uint64))[token >= 0])
    return np.concatenate(keys)


def _cycles(graph: Graph, heads: Ints, moved: Ints) -> Ints:
    """The tokens on a cycle of words, or of merged nodes."""
    if graph.node is not None:
        return np.flatnonzero(in_cycles(heads) | in_cycles(np.where(heads < 0, -1, graph.node.take(heads))))
    # Nearly always a short climb leads every moved token to a root, which saves looking at the others.
    for _ in range(_CLIMB):
        moved = heads.take(moved)
        if not len(moved := moved[moved >= 0]):
            return moved
    return np.flatnonzero(in_cycles(heads))
