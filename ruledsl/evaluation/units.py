"""The units of evidence: documents where they are known, and otherwise sentences."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from ruledsl.arrays import Ints, offsets
from ruledsl.corpus.columns import encode


def units_of(texts: Sequence[pl.Series], documents: Sequence[pl.Series | None] = ()) -> list[Ints]:
    """For each corpus, its sentences' units, numbered as they appear. `documents` are null where unknown.

    All copies of a sentence are in one unit, that of the first document to have it. So they count once, and
    join no documents together. Letter case and spacing make no other sentence.

    >>> [units.tolist() for units in units_of([pl.Series(["It works.", "No."]), pl.Series(["it works ."])])]
    [[0, 1], [0]]
    >>> units_of([pl.Series(["Hello.", "Yes.", "Hello.", "No."])], [pl.Series([7, 7, 8, 8])])[0].tolist()
    [0, 0, 0, 1]
    """
    starts = offsets(np.array([len(each) for each in texts]))
    units = encode(pl.concat(texts).str.to_lowercase().str.replace_all(r"\s+", ""))[0].astype(np.intp)
    owner = np.arange(len(units))
    # The first corpus, and within it the first document, has the last word.
    for start, names in reversed(list(zip(starts, documents, strict=False))):
        if names is not None:
            known = names.is_not_null().arg_true().to_numpy()
            repeats, first = np.unique(units.take(start + known), return_index=True)
            owner[repeats] = -start - names.drop_nulls().rank("dense").to_numpy().astype(np.intp).take(first)
    _, first, unit = np.unique(owner.take(units), return_index=True, return_inverse=True)
    return np.split(first.argsort().argsort().take(unit), starts[1:-1])
