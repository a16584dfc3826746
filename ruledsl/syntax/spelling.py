"""Suggestions for a mistyped word."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable

from ruledsl.syntax.source import Diagnostic, Span


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that the author most likely meant.

    >>> nearest("nsbuj", ["nsubj", "dobj"]), nearest("verb", ["VERB"]), nearest("zinc", ["dobj"])
    ('nsubj', 'VERB', None)
    """
    from difflib import get_close_matches

    by_lower = {candidate.lower(): candidate for candidate in sorted(known)}
    typed = word.lower()[:100]
    candidates = sorted(candidate for candidate in by_lower if len(candidate) <= 100)
    # In a huge list only the alphabetical neighbours are compared, because difflib is slow.
    middle = bisect_left(candidates, typed)
    close = get_close_matches(typed, candidates[max(0, middle - 300) : middle + 300], n=5, cutoff=cutoff)
    # Swapped letters are the commonest slip, and difflib ranks them low.
    close.sort(key=lambda candidate: (candidate != typed, sorted(candidate) != sorted(typed)))
    return by_lower[close[0]] if close else None


def unknown(code: str, what: str, word: str, span: Span, known: Iterable[str], advice: str) -> Diagnostic:
    """An error for a word outside `known`, with the nearest as its fix, or else with `advice`."""
    fix = nearest(word, known)
    return Diagnostic(
        code, f"unknown {what} `{word}`", span, f"did you mean `{fix}`?" if fix else advice, fix=fix
    )
