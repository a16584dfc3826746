"""spaCy's convolutional token encoder (`tok2vec`) as NumPy matrix products.

Each distinct word is embedded once. Activations have a row for each feature and a column for each token,
so that maxout and layer normalisation work on long contiguous rows.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc
from spacy.vectors import Vectors

from ruledsl.corpus.text.inference.batch import (
    LEXICAL,
    NAMES,
    DocBatch,
    Step,
    distinct_rows,
    expect,
    read_attributes,
)

Matrix = NDArray[np.float32]

_BLOCK = 384  # tokens whose activations fit in a core's cache

# Thinc names a network after its structure. This is MultiHashEmbed, then MaxoutWindowEncoder.
_MAXOUT = "maxout>>layernorm>>dropout"
_STRUCTURE = re.compile(
    r"extract_features>>list2ragged>>with_array\((\|?ints-getitem>>hashembed)+\)(\|static_vectors)?"
    rf">>with_array\({_MAXOUT}\)>>ragged2list>>with_array\(((>>)?residual\(expand_window>>{_MAXOUT}\))+\)"
)


def _layers(model: Any, name: str) -> list[Any]:
    return [layer for layer in model.walk(order="dfs_pre") if layer.name == name]


class _Maxout:
    """A maxout layer with layer normalisation. The last row of its input is ones, for the bias."""

    def __init__(self, maxout: Any, norm: Any) -> None:
        weights = np.dstack([maxout.get_param("W"), maxout.get_param("b")])
        self.width, self._pieces, self.inputs = weights.shape
        self._weights = weights.transpose(1, 0, 2).reshape(-1, self.inputs)
        self._gain, self._shift = norm.get_param("G")[:, None], norm.get_param("b")[:, None]
        self._mean = np.full(self.width, 1 / self.width, np.float32)

    def __call__(self, inputs: Matrix) -> Matrix:
        pieces: Matrix = (self._weights @ inputs).reshape(self._pieces, self.width, -1)
        best: Matrix = pieces[0]
        for piece in pieces[1:]:
            np.maximum(best, piece, out=best)
        best -= self._mean @ best
        best *= 1 / np.sqrt(np.einsum("ij,ij->j", best, best) / self.width + 1e-8)
        best *= self._gain
        best += self._shift
        return best


class Encoder:
    """Gives the vectors of some Docs' tokens, a row for each."""

    def __init__(self, model: Any, vectors: Any) -> None:
        expect(_STRUCTURE.fullmatch(model.name))
        columns = _layers(model, "extract_features")[0].attrs["columns"]
        self._attributes = [NAMES.get(column, str(column)).upper() for column in columns]
        self._tables = _layers(model, "hashembed")
        expect([table.attrs["column"] for table in self._tables] == list(range(len(columns))))
        self._vectors, self._static = vectors, _layers(model, "static_vectors")
        if self._static:
            expect(type(vectors) is Vectors and vectors.mode == "default" and vectors.size)
            self._attributes.append(NAMES[vectors.attr])
        expect(LEXICAL.issuperset(self._attributes))
        self._mix, *self._windows = map(_Maxout, _layers(model, "maxout"), _layers(model, "layernorm"))
        expect(all(layer.attrs["window_size"] == 1 for layer in _layers(model, "expand_window")))
        # Each layer looks one token further, and spaCy puts that many empty tokens around each Doc.
        self._reach = len(self._windows)
        expect(model.layers[-1].attrs.get("pad") == self._reach)

    def _embed(self, words: Any) -> Matrix:
        parts = [table.predict(column) for table, column in zip(self._tables, words.T, strict=False)]
        for layer in self._static:
            rows = self._vectors.find(keys=words[:, -1])
            parts.append(self._vectors.data[rows] @ layer.get_param("W").T * (rows >= 0)[:, None])
        return self._mix(np.hstack([*parts, np.ones((len(words), 1), np.float32)]).T).T

    def _convolve(self, embedded: Matrix) -> Matrix:
        """The vectors of a run of tokens, but for those at each end that lack their context."""
        window = np.ones((self._windows[0].inputs, len(embedded)), np.float32)
        before, tokens, after = window[:-1].reshape(3, -1)
        state = tokens.reshape(-1, len(embedded))
        state[:] = embedded.T
        for layer in self._windows:
            # What wraps round from one row to the next reaches only the ends.
            before[1:], after[:-1] = tokens[:-1], tokens[1:]
            state += layer(window)
        return state.T[self._reach : -self._reach]

    def __call__(self, docs: Sequence[Doc]) -> Matrix:
        words, which = distinct_rows(read_attributes(docs, self._attributes))
        embedded = np.zeros((len(words) + 1, self._mix.width), np.float32)
        for start in range(0, len(words), _BLOCK):
            embedded[:-1][start : start + _BLOCK] = self._embed(words[start : start + _BLOCK])
        reach = self._reach
        places = np.arange(len(which)) + reach * np.arange(len(docs)).repeat([len(doc) for doc in docs])
        padded = np.full(len(which) + reach * (len(docs) + 1), len(words))
        padded[places + reach] = which
        result = np.empty((len(padded) - 2 * reach, self._mix.width), np.float32)
        for start in range(0, len(result), size := _BLOCK - 2 * reach):
            result[start : start + size] = self._convolve(embedded[padded[start : start + _BLOCK]])
        return result[places]


def token_vectors(model: Any, vectors: Any) -> Callable[[Sequence[Doc]], Matrix]:
    """The input of a component's network: from its own encoder, or from the one that it listens to."""
    if type(model) is Tok2VecListener:
        return lambda docs: np.concatenate(model.predict(docs))
    return Encoder(model, vectors)


def tok2vec(component: Any) -> Step:
    encode = Encoder(component.model, component.vocab.vectors)

    def step(batch: DocBatch) -> None:
        for doc, tensor in zip(batch.docs, batch.split(encode(batch.docs)), strict=True):
            doc.tensor = tensor

    return step
