"""Edited graphs and matches, as changes to the words of a CoNLL-U file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from ruledsl.arrays import NO_INTS, Ints
from ruledsl.authoring.concordance import Found
from ruledsl.compiler import ir
from ruledsl.corpus.attributes import with_feature
from ruledsl.corpus.conllu.amending import Amendments, items_of
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.syntax.labels import spellings

_FIELDS = {"lemma": "LEMMA", "pos": "UPOS", "tag": "XPOS", "dep": "DEPREL", "feats": "FEATS"}


def false_roots(graph: Graph) -> Ints:
    """The words that edits leave with the label `root` and a head, or with neither."""
    if "dep" not in graph.edited:
        return NO_INTS
    corpus, root = graph.corpus, spellings("ROOT")
    before = corpus.column("dep").among(root) == (corpus.head < 0)
    return np.flatnonzero(before & (graph.column("dep").among(root) != (graph.heads < 0)))


def edits_made(graph: Graph) -> Amendments:
    """How a graph differs from its corpus. Links go to DEPS, and drops and merges to MISC."""
    corpus = graph.corpus
    fields: dict[int, dict[str, str]] = defaultdict(dict)
    misc: dict[int, dict[str, str]] = defaultdict(dict)
    for name, column in graph.edited.items():
        new, old = column.strings(), corpus.column(name).strings()
        if name == "dep" and corpus.parser:
            # The writer spells a parser's `ROOT` as UD does.
            new, old = (each.replace("ROOT", "root") for each in (new, old))
        changed = (new != old).arg_true()
        for token, after, before in zip(changed, new[changed], old[changed], strict=True):
            if name != "misc":
                fields[token][_FIELDS[name]] = after
                continue
            now, was = items_of(after), items_of(before)
            misc[token] = {key: now.get(key, "") for key in {**was, **now} if now.get(key) != was.get(key)}
    moved = np.flatnonzero(graph.heads != corpus.head)
    for token, head in zip(moved.tolist(), corpus.word_ids(graph.heads.take(moved)).tolist(), strict=True):
        fields[token]["HEAD"] = str(head)
    tokens = np.arange(graph.size)
    node = graph.node_of(tokens)
    inner = tokens[node != tokens]
    for token, head in zip(inner.tolist(), corpus.word_ids(node.take(inner)).tolist(), strict=True):
        misc[token]["MergedInto"] = str(head)
    for token in () if graph.dropped is None else graph.dropped.take(node).nonzero()[0].tolist():
        misc[token]["Dropped"] = "Yes"
    links = _links(graph)

    def amend(token: int, word: dict[str, str]) -> None:
        word |= fields.get(token, {})
        for key, value in misc.get(token, {}).items():
            word["MISC"] = with_feature(word["MISC"], key, value)
        if token in links:
            own = f"{word['HEAD']}:{word['DEPREL']}" if word["DEPS"] == "_" else word["DEPS"]
            if word["DEPS"] == "_" or not links[token].issubset(own.split("|")):
                word["DEPS"] = "|".join(sorted({*own.split("|"), *links[token]}, key=_by_head))

    return {*fields, *misc, *links}, amend


def _links(graph: Graph) -> dict[int, set[str]]:
    """The new items of DEPS. Each word of their sentences is listed, since DEPS holds a whole graph."""
    corpus, added = graph.corpus, graph.added
    chosen = added.select(None)
    chosen = chosen[chosen >= len(corpus.enhanced.head)]
    dependent, labels = added.dependent.take(chosen), added.labels.strings
    words = np.flatnonzero(np.isin(corpus.sentence, corpus.sentence.take(dependent)))
    links = {token: set[str]() for token in words.tolist()}
    heads = corpus.word_ids(added.head.take(chosen))
    for token, head, label in zip(dependent.tolist(), heads.tolist(), added.label[chosen], strict=True):
        links[token].add(f"{head}:{'_'.join(ir.unqualified(labels[label]).replace('|', ' ').split())}")
    return links


def _by_head(item: str) -> tuple[list[str], str]:
    head, _, label = item.partition(":")
    return [part.zfill(9) for part in head.split(".")], label


def marked_sentences(parts: Iterable[Found]) -> Iterator[tuple[Corpus, Amendments]]:
    """The sentences with matches. A word that is `v` in the third match of all gets `Match=3:v` in MISC."""
    count = 0
    for found in filter(len, parts):
        yield _marked(found.in_order(), count + 1)
        count += len(found)


def _marked(found: Found, first: int) -> tuple[Corpus, Amendments]:
    names, parts = found.names, [found.bound(name).tokens() for name in found.names]
    row, token = map(np.concatenate, zip(*parts, strict=True))
    name = np.arange(len(names)).repeat([len(rows) for rows, _ in parts])
    sentences, place = np.unique(found.corpus.sentence.take(token), return_inverse=True)
    corpus, marks = found.corpus.take(sentences), defaultdict[int, list[str]](list)
    token = corpus.starts.take(place) + found.corpus.word_ids(token) - 1
    for number, each, word in sorted(np.column_stack([row + first, name, token]).tolist()):
        marks[word].append(f"{number}:{names[each]}")
    # An earlier search may have left marks of its own.
    stale = corpus.column("misc").apply(lambda misc: "Match" in items_of(misc)).nonzero()[0]

    def amend(token: int, word: dict[str, str]) -> None:
        word["MISC"] = with_feature(word["MISC"], "Match", ",".join(marks.get(token, ())))

    return corpus, ({*marks, *stale.tolist()}, amend)
