"""Reading the attribute columns and the enhanced edges of CoNLL-U."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import Bools, Ints, distinct, offsets, ranges, row_keys
from ruledsl.corpus.columns import Column, Encoded, Vocabulary
from ruledsl.corpus.conllu.fields import Fields, is_empty_node, number
from ruledsl.corpus.conllu.trees import Trees
from ruledsl.corpus.corpus import Enhanced

_PLAIN = {"pos": "UPOS", "tag": "XPOS", "dep": "DEPREL", "feats": "FEATS"}


def _value(field: str) -> str:
    value = field.strip()
    return "" if value == "_" else value


def _values(written: Column) -> Column:
    """`written.map(_value)`. The codes can nearly always stay as they are, which is quicker."""

    def make() -> Encoded:
        strings = written.vocabulary.strings
        if "" in strings or [*map(str.strip, strings)] != strings:
            return (mapped := written.map(_value)).codes, mapped.vocabulary
        return written.codes, Vocabulary(["" if string == "_" else string for string in strings])

    return Column(make)


def _lemmas(written: Column, form: Column) -> Encoded:
    """The lemmas. `_` means none, unless the word itself is "_"."""
    lemma = _values(written)
    forms, lemmas = form.vocabulary.strings, written.vocabulary.strings
    if "_" not in forms or "_" not in lemmas:
        return lemma.codes, lemma.vocabulary
    meant = (form.codes == forms.index("_")) & (written.codes == lemmas.index("_"))
    return np.where(meant, len(lemma.vocabulary), lemma.codes), Vocabulary([*lemma.vocabulary.strings, "_"])


def read_columns(fields: Fields) -> dict[str, Column]:
    form = fields.column("FORM")
    return {
        "form": form,
        "lemma": Column(lambda: _lemmas(fields.column("LEMMA"), form)),
        **{attribute: _values(fields.column(name)) for attribute, name in _PLAIN.items()},
        "deps": fields.column("DEPS"),
        "misc": fields.column("MISC"),
    }


def _edges(deps: str) -> list[tuple[int, str]]:
    """The (head, label) pairs of a DEPS field that join two words. A malformed pair has head -1."""
    pairs = (pair.partition(":") for pair in deps.split("|") if _value(pair))
    return [
        (number(head) if label.strip() else -1, label.strip())
        for head, _, label in pairs
        if number(head) != 0 and not is_empty_node(head)
    ]


def read_deps(trees: Trees) -> tuple[Enhanced, Bools]:
    """Every edge of the DEPS column, and which words have a malformed one."""
    deps = trees.fields.column("DEPS")
    edges = [_edges(string) for string in deps.vocabulary.strings]
    counts = np.array([len(pairs) for pairs in edges], np.intp)
    dependent, edge = ranges(offsets(counts).take(deps.codes), counts.take(deps.codes))
    position = np.array([head for pairs in edges for head, _ in pairs], np.intp).take(edge)
    sentence = np.arange(len(trees.starts) - 1).repeat(np.diff(trees.starts)).take(dependent)
    head = trees.starts.take(sentence) + position - 1
    malformed = np.zeros(len(trees.words), bool)
    malformed[dependent[(position < 0) | (head >= trees.starts.take(sentence + 1))]] = True
    label = Column.of([label for pairs in edges for _, label in pairs]).take(edge)
    return Enhanced(head, dependent, label), malformed


def beyond_the_tree(edges: Enhanced, head: Ints, dep: Column) -> Enhanced:
    """The distinct edges that the basic tree lacks."""
    as_dep = np.array([dep.vocabulary.codes.get(label, -1) for label in edges.label.vocabulary.strings], int)
    basic = (head[edges.dependent] == edges.head) & (dep.codes[edges.dependent] == as_dep[edges.label.codes])
    new = np.flatnonzero(~basic & (edges.head != edges.dependent))
    new = new[distinct(row_keys([edges.dependent[new], edges.head[new], edges.label.codes[new]]))]
    return Enhanced(edges.head[new], edges.dependent[new], edges.label.take(new))
