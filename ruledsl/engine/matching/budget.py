"""How large a table may grow. Sentences that are each within their limit may not fit together."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ruledsl import limits
from ruledsl.corpus.corpus import Corpus
from ruledsl.errors import LimitError

_BUDGET = ContextVar[int | None]("row budget", default=None)


class OverRowBudget(LimitError):
    """Fewer sentences at a time would fit."""


class SentenceTooLarge(LimitError):
    """The rules pass a limit in one sentence, whose index in its corpus is `sentence`."""

    sentence: int

    @classmethod
    def at(cls, corpus: Corpus, sentence: int, message: str, hint: str) -> SentenceTooLarge:
        source, name = corpus.sentences.row(sentence)[:2]
        error = cls(f"{message} in sentence {name}", source, hint=hint)
        error.sentence = sentence
        return error


@contextmanager
def row_budget(rows: int) -> Iterator[None]:
    """Stop sooner in this block, for a caller that can go on with fewer sentences."""
    token = _BUDGET.set(rows)
    try:
        yield
    finally:
        _BUDGET.reset(token)


def claim(rows: int) -> None:
    """Call this before making a table."""
    if rows > (_BUDGET.get() or limits.ROWS_AT_ONCE):
        raise OverRowBudget(
            f"the rules need more than {limits.ROWS_AT_ONCE:,} partial matches or slot words at once",
            hint="give their steps labels or bounds, as in `>conj{1,3}`, or use fewer sentences",
        )
