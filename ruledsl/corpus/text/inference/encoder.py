"""spaCy's convolutional token encoder (`tok2vec`) as NumPy matrix products.

Each distinct word is embedded once. Activations have a row for each feature and a column for each token,
so that maxout and layer normalisation work on long contiguous rows.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from spacy.ml import staticvectors
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc
from spacy.vectors import Vectors  # type: ignore[import-not-found]

from ruledsl.arrays import Bits, Ints, distinct
from ruledsl.corpus.text.inference.batch import (
    LEXICAL,
    NAMES,
    DocBatch,
    Step,
    distinct_rows,
    expect,
    read_attributes,
    row_hashes,
)

Matrix = NDArray[np.float32]

_BLOCK = 768  # tokens whose activations fit in a core's cache
_SLOTS = 2**15

# Winograd's F(4, 3) gives four outputs of a window of three with six products instead of twelve.
_INPUT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
_FILTER = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_OUTPUT = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32
)

# Thinc names a network after its structure. This is MultiHashEmbed, then MaxoutWindowEncoder.
_MAXOUT = "maxout>>layernorm>>dropout"
_STRUCTURE = re.compile(
    r"extract_features>>list2ragged>>with_array\((\|?ints-getitem>>hashembed)+\)(\|static_vectors)?"
    rf">>with_array\({_MAXOUT}\)>>ragged2list>>with_array\(((>>)?residual\(expand_window>>{_MAXOUT}\))+\)"
)


def _layers(model: Any, name: str) -> list[Any]:
    return [layer for layer in model.walk(order="dfs_pre") if layer.name == name]


def _weights(maxout: Any) -> tuple[Matrix, Matrix]:
    """A maxout layer's weights and its column of biases, with all the rows of one piece together."""
    weights = maxout.get_param("W")
    return weights.transpose(1, 0, 2).reshape(-1, weights.shape[2]), maxout.get_param("b").T.reshape(-1, 1)


def _activate(pieces: Matrix, norm: Any) -> Matrix:
    """Maxout and layer normalisation, in place. The last axes are pieces, features and tokens."""
    best, *others = np.moveaxis(pieces, -3, 0)
    for piece in others:
        np.maximum(best, piece, out=best)
    width = best.shape[-2]
    best -= np.full((1, width), 1 / width, np.float32) @ best
    best *= 1 / np.sqrt(np.einsum("...ij,...ij->...j", best, best)[..., None, :] / width + 1e-8)
    best *= norm.get_param("G")[:, None]
    best += norm.get_param("b")[:, None]
    return best  # type: ignore[no-any-return]


def _filters(maxout: Any) -> Matrix:
    """A window layer's six matrices in Winograd's form. The bias is the weight of a feature that is 1."""
    weights, bias = _weights(maxout)
    taps = np.stack(np.hsplit(weights, 3))
    taps = np.dstack([taps, [0 * bias, bias, 0 * bias]])
    return np.einsum("ij,jkl->ikl", _FILTER, taps).astype(np.float32)  # type: ignore[no-any-return]


class Encoder:
    """Gives the vectors of some Docs' tokens, a row for each."""

    def __init__(self, model: Any, vectors: Any) -> None:
        expect(_STRUCTURE.fullmatch(model.name))
        columns = _layers(model, "extract_features")[0].attrs["columns"]
        self._attributes = [NAMES.get(column, str(column)).upper() for column in columns]
        self._tables = _layers(model, "hashembed")
        expect([table.attrs["column"] for table in self._tables] == list(range(len(columns))))
        self._vectors, self._static = vectors, _layers(model, "static_vectors")
        for layer in self._static:
            # spacy-legacy has a layer of the same name that treats unknown words differently.
            expect(layer._func is staticvectors.forward)
            expect(type(vectors) is Vectors and vectors.mode == "default" and vectors.size)
            self._attributes.append(NAMES[vectors.attr])
        expect(LEXICAL.issuperset(self._attributes))
        mix, *windows = _layers(model, "maxout")
        self._mix_norm, *self._norms = _layers(model, "layernorm")
        self._width = mix.get_dim("nO")
        expect(all(layer.attrs["window_size"] == 1 for layer in _layers(model, "expand_window")))
        # Each layer looks one token further, and spaCy puts that many empty tokens around each Doc.
        self._reach = len(windows)
        expect(model.layers[-1].attrs.get("pad") == self._reach < _BLOCK // 4)
        self._mix, self._filters = _weights(mix), [*map(_filters, windows)]
        # Words that were embedded before, each in the slot that its hash gives.
        self._hashes = np.zeros(_SLOTS, np.uint64)
        self._embeddings = np.zeros((_SLOTS, self._width), np.float32)
        self._lock = Lock()

    def _embed(self, words: Bits) -> Matrix:
        parts = [table.predict(column) for table, column in zip(self._tables, words.T, strict=False)]
        for layer in self._static:
            rows = self._vectors.find(keys=words[:, -1])
            parts.append(self._vectors.data[rows] @ layer.get_param("W").T * (rows >= 0)[:, None])
        weights, bias = self._mix
        pieces = weights @ np.hstack(parts).T
        pieces += bias
        return _activate(pieces.reshape(-1, self._width, len(words)), self._mix_norm).T

    def _embed_once(self, words: Bits) -> Matrix:
        """The embeddings of some distinct words, and then a row of zeros."""
        hashes = row_hashes(words)
        slots = hashes % np.uint64(_SLOTS)
        embedded = np.zeros((len(words) + 1, self._width), np.float32)
        with self._lock:  # A Dask worker may parse on several threads.
            embedded[:-1] = self._embeddings[slots]
            new = np.flatnonzero(self._hashes[slots] != hashes)
            for start in range(0, len(new), _BLOCK):
                block = new[start : start + _BLOCK]
                embedded[block] = self._embed(words[block])
            new = new[distinct(slots[new])]
            self._hashes[slots[new]], self._embeddings[slots[new]] = hashes[new], embedded[new]
        return embedded

    def _convolve(self, embedded: Matrix, blocks: Ints, vectors: Matrix) -> None:
        """Fill in the vectors of blocks of words. Those near a block's ends lack their context."""
        tiles, rows = blocks.shape[1] // 4, self._filters[0].shape[1]
        # A tile is four tokens. The first axis is the token before each tile, its four, and the one after.
        window = np.ones((6, self._width + 1, tiles), np.float32)
        state, flat = window[1:5, :-1], window.reshape(6, -1)
        inputs = np.empty_like(window)
        products, pieces = np.empty((6, rows, tiles), np.float32), np.empty((4, rows * tiles), np.float32)
        for block, result in zip(blocks, vectors, strict=True):
            state[:] = embedded[block].reshape(tiles, 4, -1).transpose(1, 2, 0)
            for filters, norm in zip(self._filters, self._norms, strict=True):
                window[0, :, 1:], window[5, :, :-1] = window[4, :, :-1], window[1, :, 1:]
                np.matmul(_INPUT, flat, out=inputs.reshape(6, -1))
                np.matmul(filters, inputs, out=products)
                np.matmul(_OUTPUT, products.reshape(6, -1), out=pieces)
                state += _activate(pieces.reshape(4, -1, self._width, tiles), norm)
            result.reshape(tiles, 4, -1)[:] = state.transpose(2, 0, 1)

    def __call__(self, docs: Sequence[Doc]) -> Matrix:
        words, which = distinct_rows(read_attributes(docs, self._attributes))
        reach = self._reach
        places = np.arange(len(which)) + reach * np.arange(len(docs)).repeat([len(doc) for doc in docs])
        # Blocks overlap, so that each token has its whole context in one of them.
        count = places[-1] // (_BLOCK - 2 * reach) + 1
        size = 4 * ((places[-1] // count + 2 * reach) // 4 + 1)
        stride = size - 2 * reach
        padded = np.full(count * stride + 2 * reach, len(words))
        padded[places + reach] = which
        blocks = sliding_window_view(padded, size)[::stride]
        vectors = np.empty((count, size, self._width), np.float32)
        self._convolve(self._embed_once(words), blocks, vectors)
        result: Matrix = vectors[places // stride, places % stride + reach]
        return result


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
