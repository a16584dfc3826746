"""Tags, morphology and lemmas, a column at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.lookups import Table
from spacy.tokens import Doc

from ruledsl.arrays import Ints
from ruledsl.corpus.text.inference.batch import DocBatch, Step, distinct_rows, expect
from ruledsl.corpus.text.inference.encoder import token_vectors


def _classifier(component: Any) -> Callable[[DocBatch], Ints]:
    """Gives the number of each token's best label."""
    expect([layer.name for layer in component.model.layers[1:]] == ["with_array(softmax)"])
    source, output = component.model.layers
    vectors = token_vectors(source, component.vocab.vectors)
    weights, bias = map(output.layers[0].get_param, ("W", "b"))

    def classify(batch: DocBatch) -> Ints:
        scores = vectors(batch.docs) @ weights.T
        scores += bias
        best: Ints = scores.argmax(axis=1)
        return best

    return classify


def tagger(component: Any) -> Step:
    classify = _classifier(component)
    tags = np.array([component.vocab.strings[label] for label in component.labels], np.uint64)
    return lambda batch: batch.write(component.cfg["overwrite"], TAG=tags[classify(batch)])


def morphologizer(component: Any) -> Step:
    classify, settings, labels = _classifier(component), component.cfg, component.labels
    expect(not settings["extend"])
    features = [component.vocab.morphology.add(settings["labels_morph"][label]) for label in labels]
    table = np.array([features, [settings["labels_pos"].get(label, 0) for label in labels]], np.uint64)

    def step(batch: DocBatch) -> None:
        morphology, parts_of_speech = table[:, classify(batch)]
        batch.write(settings["overwrite"], MORPH=morphology, POS=parts_of_speech)

    return step


def edit_tree_lemmatizer(component: Any) -> Step:
    expect(component.top_k == 1 and component.backoff in ("orth", "lower", "norm"))
    classify, strings = _classifier(component), component.vocab.strings
    trees = np.array(component.labels, np.uint64)

    def lemma(tree: int, word: int, backoff: int) -> int:
        text = component.trees.apply(tree, strings[word])
        return backoff if text is None else int(strings.add(text))

    def step(batch: DocBatch) -> None:
        words = batch.read("ORTH", component.backoff.upper())
        rows, which = distinct_rows(np.column_stack([trees[classify(batch)], words]))
        lemmas = np.array([lemma(*row) for row in rows.tolist()], np.uint64)
        batch.write(component.overwrite, LEMMA=lemmas[which])

    return step


def _with_hashed_index(component: Any) -> Any:
    """A copy of a lemmatiser that has its known lemmas in sets. spaCy searches lists of tens of thousands."""
    twin = type(component)(component.vocab, None, mode=component.mode, overwrite=component.overwrite)
    for name in component.lookups.tables:
        table = component.lookups.get_table(name)
        if name == "lemma_index":
            table = Table(name, {key: frozenset(lemmas) for key, lemmas in table.items()})
        twin.lookups.set_table(name, table)
    return twin


def contextual_lemmatizer(component: Any) -> Step:
    """For a lemmatiser that also looks at a word's place in its sentence."""
    twin = _with_hashed_index(component)

    def step(batch: DocBatch) -> None:
        for doc in batch.flush():
            twin(doc)

    return step


def lemmatizer(component: Any) -> Step:
    """For a lemmatiser that looks only at a word, its part of speech and its morphology."""
    expect(component.mode in ("rule", "lookup"))
    vocab, component = component.vocab, _with_hashed_index(component)
    known: dict[tuple[int, ...], int] = {}

    def step(batch: DocBatch) -> None:
        rows, which = distinct_rows(batch.read("ORTH", "POS", "MORPH"))
        keys = list(map(tuple, rows.tolist()))
        if new := [key for key in keys if key not in known]:
            doc = Doc(vocab, [vocab.strings[word] for word, _, _ in new])
            doc.from_array(["POS", "MORPH"], np.array(new, np.uint64)[:, 1:])  # type: ignore[arg-type]
            known.update(zip(new, component(doc).to_array("LEMMA").tolist(), strict=True))
        batch.write(component.overwrite, LEMMA=np.array([known[key] for key in keys], np.uint64)[which])

    return step
