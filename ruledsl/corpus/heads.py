"""Operations on dependency trees that are given as an array of heads, in which a root's is -1."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import Bools, Ints


def in_cycles(head: Ints) -> Bools:
    """Mark the tokens that lie on a cycle, by pointer jumping."""
    above = np.append(head, -1)  # The extra entry keeps -1 at -1.
    for _ in range(len(head).bit_length()):
        above = above.take(above)
        if above.max() < 0:
            break
    marks = np.zeros(len(above), bool)
    marks[above[above >= 0]] = True
    return marks[:-1]


def bypass(head: Ints, removed: Bools) -> Ints:
    """The heads of the tokens that remain: each hangs from its nearest remaining ancestor."""
    above, gone = np.append(head, -1), np.append(removed, False)
    while (orphans := gone.take(above)).any():
        above[orphans] = above[above[orphans]]
    moved: Ints = np.append((~removed).cumsum() - 1, -1)
    return moved.take(above[:-1][~removed])


def tree_starts(head: Ints) -> Bools:
    """Mark the tokens before which no edge passes, which is where sentences start."""
    token = np.arange(len(head))
    other = np.where(head < 0, token, head)
    starts = np.minimum.accumulate(np.minimum(token, other)[::-1])[::-1] == token
    starts[1:] &= np.maximum.accumulate(other)[:-1] < token[1:]
    marks: Bools = starts
    return marks
