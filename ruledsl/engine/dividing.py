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
from ruledsl.arrays import Ints
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.skipping import Invalid
from ruledsl.engine.matching.budget import OverRowBudget, SentenceTooLarge, row_budget
from ruledsl.errors import LimitError
from ruledsl.sharding import map_shards

R = TypeVar("R")


def in_parts(
    work: Callable[[Corpus], R],
    corpora: Iterable[Corpus],
    invalid: Invalid | None,
    whole_documents: bool,
    parallel: bool = False,
) -> Iterator[tuple[Corpus, R]]:
    """Each corpus, or each part of one that had to be divided, in order and with its result.

    A sentence that passes a limit by itself goes to `invalid`, or with None is an error.
    With `whole_documents`, its document goes with it.
    """
    attempt = partial(_attempt, work, whole_documents)
    results = map_shards(attempt, corpora, "arrays") if parallel else ((c, attempt(c)) for c in corpora)
    try:
        for corpus, result in results:
            yield from _settle(attempt, corpus, result, invalid, whole_documents)
    except GeneratorExit:
        # A caller that has seen enough must still learn of the sentences that were left out.
        if invalid:
            invalid.warn()
        raise
    if invalid:
        invalid.warn()


def _units(corpus: Corpus, whole_documents: bool) -> Ints:
    """The first sentence of each part that can't be divided, then the number of sentences."""
    return corpus.document_starts if whole_documents else np.arange(len(corpus) + 1)


def _attempt(work: Callable[[Corpus], R], whole_documents: bool, corpus: Corpus) -> R | LimitError:
    divisible = len(corpus.document_starts) > 2 if whole_documents else len(corpus) > 1
    try:
        with row_budget(min(limits.SLOT_WORDS, limits.ROWS_AT_ONCE)) if divisible else nullcontext():
            return work(corpus)
    except (OverRowBudget, SentenceTooLarge) as error:
        return copy(error)  # The original's traceback holds the large tables.


def _settle(
    attempt: Callable[[Corpus], R | LimitError],
    corpus: Corpus,
    result: R | LimitError,
    invalid: Invalid | None,
    whole_documents: bool,
) -> Iterator[tuple[Corpus, R]]:
    if not isinstance(result, LimitError):
        yield corpus, result
    elif (count := len(starts := _units(corpus, whole_documents)) - 1) > 1:
        cuts = {0, count // 2, count}
        if isinstance(result, SentenceTooLarge):
            # A suspect is tried alone, since the matcher's plan depends on the sentences around it.
            after = int(starts.searchsorted(result.sentence, "right"))
            cuts |= {after - 1, after}
        for start, end in pairwise(sorted(cuts)):
            part = corpus.take(np.arange(starts[start], starts[end]))
            yield from _settle(attempt, part, attempt(part), invalid, whole_documents)
    else:
        if isinstance(result, OverRowBudget):
            result = SentenceTooLarge.at(corpus, 0, result.message, "make the rules match less")
        if invalid is None:
            raise result
        invalid.add(result, len(corpus))
