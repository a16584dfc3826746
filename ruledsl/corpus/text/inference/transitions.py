"""The kind of network with which the parser and the entity recogniser choose their transitions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ruledsl.arrays import Ints
from ruledsl.corpus.text.inference.batch import expect
from ruledsl.corpus.text.inference.encoder import Matrix, token_vectors

NONE = -1  # No token. Arrays over tokens have one more element at the end, which this indexes.


class TransitionScorer:
    """spaCy's TransitionBasedParser network, for a greedy search in which a state is `features` tokens."""

    def __init__(self, component: Any, features: int) -> None:
        model, system = component.model, component.moves
        expect(model.name == "parser_model" and model.attrs["has_upper"] and component.cfg["beam_width"] == 1)
        tok2vec, lower, upper = model.layers
        expect([layer.name for layer in tok2vec.layers[1:]] == ["list2array", "linear"])
        expect(lower.get_dim("nF") == features and upper.get_dim("nO") >= system.n_moves)
        source, _, self._linear = tok2vec.layers
        self._vectors = token_vectors(source, component.vocab.vectors)
        # A last input, which is 1 only for NONE, brings in the padding that was learnt for a missing token.
        weights = np.concatenate([lower.get_param("W"), lower.get_param("pad")[0, ..., None]], axis=3)
        self._hidden_bias = lower.get_param("b").T.ravel()
        self._hidden = weights.transpose(0, 3, 2, 1).reshape(-1, len(self._hidden_bias))
        self._output = upper.get_param("W")[: system.n_moves].T.copy()
        self._bias = upper.get_param("b")[: system.n_moves].copy()
        # A transition that training never met is the last resort.
        self._bias[[each for each in model.attrs["unseen_classes"] if each < system.n_moves]] = -1e30
        names = [system.get_class_name(each).partition("-") for each in range(system.n_moves)]
        self.moves = np.array([move for move, _, _ in names])  # spaCy's letters
        self.labels = [label for _, _, label in names]
        self.label_ids = np.array([component.vocab.strings[label] for label in self.labels], np.uint64)

    def biases(self, valid: Any) -> Matrix:
        """For each row that says which transitions are valid, a bias that rules the others out."""
        return np.where(valid, self._bias, np.float32(-np.inf))

    def inputs(self, docs: Sequence[Doc]) -> Matrix:
        """A row for each token, and one for NONE."""
        reduced = self._vectors(docs) @ self._linear.get_param("W").T
        inputs = np.zeros((len(reduced) + 1, reduced.shape[1] + 1), np.float32)
        np.add(reduced, self._linear.get_param("b"), out=inputs[:-1, :-1])
        inputs[NONE, -1] = 1
        return inputs

    def best(self, inputs: Matrix, states: Ints, biases: Matrix) -> Ints:
        """The best transition of each state. `states` and `biases` have a row for each."""
        pieces = inputs.take(states, axis=0).reshape(len(states), -1) @ self._hidden
        pieces += self._hidden_bias
        width = len(self._output)
        hidden = pieces[:, :width]
        for start in range(width, pieces.shape[1], width):
            hidden = np.maximum(hidden, pieces[:, start : start + width])
        scores = hidden @ self._output
        scores += biases
        best: Ints = scores.argmax(axis=1)
        return best
