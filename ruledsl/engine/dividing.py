"""Running rules on a batch that passes a limit: in parts, and without the sentences that pass it alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from copy import copy
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ruledsl import limits
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.skipping import Invalid
from ruledsl.engine.matching.budget import OverRowBudget, SentenceTooLarge, row_budget
from ruledsl.errors import LimitError
from ruledsl.sharding import map_shards

R = TypeVar("R")


def in_parts(
    work: Callable[[Corpus], R], corpora: Iterable[Corpus], invalid: Invalid | None, parallel: bool = False
) -> Iterator[tuple[Corpus, R]]:
    """Each corpus, or each part of one that had to be divided, in order and with its result.

    A sentence that passes a limit by itself goes to `invalid`, or with None is an error.
    """
    attempt = partial(_attempt, work)
    results = map_shards(attempt, corpora, "arrays") if parallel else ((c, attempt(c)) for c in corpora)
    try:
        for corpus, result in results:
            yield from _settle(attempt, corpus, result, invalid)
    except GeneratorExit:
        # A caller that has seen enough must still learn of the sentences that were left out.
        if invalid:
            invalid.warn()
        raise
    if invalid:
        invalid.warn()


def _attempt(work: Callable[[Corpus], R], corpus: Corpus) -> R | LimitError:
    try:
        with row_budget(min(limits.SLOT_WORDS, limits.ROWS_AT_ONCE)) if len(corpus) > 1 else nullcontext():
            return work(corpus)
    except (OverRowBudget, SentenceTooLarge) as error:
        return copy(error)  # The original's traceback holds the large tables.


def _settle(
    attempt: Callable[[Corpus], R | LimitError],
    corpus: Corpus,
    result: R | LimitError,
    invalid: Invalid | None,
) -> Iterator[tuple[Corpus, R]]:
    if not isinstance(result, LimitError):
        yield corpus, result
    elif len(corpus) > 1:
        # A suspect is tried alone, since the matcher's plan depends on the sentences around it.
        suspect = (result.sentence, result.sentence + 1) if isinstance(result, SentenceTooLarge) else ()
        for start, end in pairwise(sorted({0, len(corpus) // 2, len(corpus), *suspect})):
            part = corpus.take(np.arange(start, end))
            yield from _settle(attempt, part, attempt(part), invalid)
    else:
        if isinstance(result, OverRowBudget):
            result = SentenceTooLarge.at(corpus, 0, result.message, "make the rules match less")
        if invalid is None:
            raise result
        invalid.add(result)
