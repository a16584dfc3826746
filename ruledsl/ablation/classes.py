"""The performance classes that scores are sorted into."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.ablation.notation import shares
from ruledsl.arrays import Floats, Ints
from ruledsl.errors import LimitError, RuledslError

# Where each class after the first begins. The first begins at 0, and the last includes 1.
Bounds = tuple[float, ...]
# "auto" is the paper's classes, or quartiles where those don't separate the scores.
Classes = Bounds | Literal["quartiles", "auto"]

PAPER_BOUNDS: Bounds = (0.2, 0.5, 0.8)
# Classes don't separate scores when one holds this share of them.
NEARLY_ALL = 0.95
# Rounding to this many digits puts an F1 that comes out as 0.19999999999999998 on its bound.
DIGITS = 12


def choose_classes(given: str | Sequence[float] | None) -> Classes:
    """Read `--classes`. The outer bounds 0 and 1 may be written or left out.

    >>> choose_classes("0, 10%, 0.3, 1"), choose_classes("0,1; 0,3")
    ((0.1, 0.3), (0.1, 0.3))
    """
    if given is None:
        return "auto"
    text = given.strip() if isinstance(given, str) else ";".join(map(str, given))
    if text.lower() == "quartiles":
        return "quartiles"
    hint = "give `quartiles`, or rising bounds between 0 and 1, as in 0.1,0.25,0.5"
    words = re.findall(r"[^;\s]+(?:\s*%)?" if ";" in text else r"[^,\s]+(?:\s*%)?", text)
    values = shares(pl.Series(words, dtype=pl.String)).to_list()
    if None in values:
        raise RuledslError(f"--classes: `{words[values.index(None)]}` is not a number from 0 to 1", hint=hint)
    values = np.round(values, DIGITS).tolist()
    if any(low >= high for low, high in pairwise(values)):
        raise RuledslError("--classes: each bound must be above the one before", hint=hint)
    bounds = tuple(value for value in values if 0 < value < 1)
    if not bounds:
        raise RuledslError("--classes needs a bound above 0 and below 1", hint=hint)
    if len(bounds) >= limits.CLASSES:
        raise LimitError(f"--classes gives more than {limits.CLASSES} classes")
    return bounds


def classify(scores: Floats, classes: Classes) -> tuple[Ints, Bounds]:
    """Each score's class, and the bounds that were used. A score on a bound is in the class above it."""
    scores = scores.round(DIGITS)
    bounds = _quartiles(scores) if classes == "quartiles" else PAPER_BOUNDS if classes == "auto" else classes
    found = np.searchsorted(bounds, scores, "right")
    if classes == "auto" and (largest := np.bincount(found).max()) >= NEARLY_ALL * len(scores):
        other = classify(scores, "quartiles")
        if np.bincount(other[0]).max() < largest:
            return other
    return found, bounds


def _quartiles(scores: Floats) -> Bounds:
    """Equal scores share a class, so ties can leave fewer than four."""
    ordered = np.sort(scores)
    # A bound at the lowest score would split nothing off, so it moves up to the next score.
    second = ordered.searchsorted(ordered[0], "right")
    if second == len(ordered):
        return ()
    positions = np.maximum(np.arange(1, 4) * len(ordered) // 4, second)
    return tuple(np.unique(ordered[positions]).tolist())
