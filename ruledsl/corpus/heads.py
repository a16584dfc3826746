"""Operations on dependency trees that are given as an array of heads, in which a root's is -1."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import NO_INTS, Bools, Ints, ranges


def to_root(head: Ints | list[int], token: int) -> list[int]:
    """A token, its head, and so on up to its root."""
    chain = [token]
    while (token := int(head[token])) >= 0:
        chain.append(token)
    return chain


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


def _reaches_out(head: Ints, low: Ints, high: Ints) -> Ints:
    """The dependents whose edge passes over a token with a `low` or a `high` beyond the edge's ends."""
    token = np.flatnonzero((head >= 0) & (abs(head - np.arange(len(head))) > 1))
    left, right = np.minimum(token, above := head.take(token)), np.maximum(token, above)
    # These are the extremes of `width` tokens from each one on. Two such windows cover an edge's inside.
    low, high, width, found = low.astype(np.int32), high.astype(np.int32), 1, [NO_INTS]
    while len(token):
        last = right - width
        lowest = np.minimum(low[1:].take(left), low.take(last))
        out = (lowest < left) | (np.maximum(high[1:].take(left), high.take(last)) > right)
        found.append(token[out])
        longer = np.flatnonzero((last - left > width) & ~out)
        token, left, right = token.take(longer), left.take(longer), right.take(longer)
        low, high = np.minimum(low[:-width], low[width:]), np.maximum(high[:-width], high[width:])
        width *= 2
    return np.concatenate(found)


def crossed(head: Ints) -> Bools:
    """Mark the tokens whose edge from their head crosses another edge."""
    token = np.arange(len(head), dtype=np.int32)
    above = np.where(head < 0, token, head)
    low, high = np.minimum(token, above, dtype=np.int32), np.maximum(token, above, dtype=np.int32)
    np.minimum.at(low, above, token)
    np.maximum.at(high, above, token)
    marks = np.zeros(len(head), bool)
    marks[_reaches_out(head, low, high)] = True
    return marks


def projective(head: Ints) -> Bools:
    """Mark the tokens whose head is above all the tokens between the two."""
    marks, token = np.ones(len(head), bool), _reaches_out(head, head, head)
    top = head.take(token)
    row, inner = ranges(np.minimum(token, top) + 1, abs(top - token) - 1)
    while len(row):
        inner = head.take(inner)
        marks[token.take(row[inner < 0])] = False
        climbing = (inner >= 0) & (inner != top.take(row)) & marks.take(token.take(row))
        row, inner = row[climbing], inner[climbing]
    return marks


def depths(head: Ints) -> Ints:
    """Each token's distance from its root, by pointer jumping."""
    depth = (head >= 0).astype(np.intp)
    above = np.where(head >= 0, head, np.arange(len(head)))
    while (further := depth.take(above)).any():
        depth += further
        above = above.take(above)
    return depth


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
