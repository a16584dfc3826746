"""Nouns that stand in for an argument, as "therapy" does in "a rash after penicillin therapy".

Stepping over them turns many long, rare paths into a few short, common ones.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ruledsl.synthesis.induction.seeds import Seed, Step

LEAST_SENTENCES = 3  # for a word or a move
MOST_MOVES = 6
_LONGEST_MOVE = 3

Move = tuple[str, ...]  # the labels from an argument up to its carrier


class Climb(NamedTuple):
    move: Move
    word: str


class Carriers(NamedTuple):
    moves: tuple[Move, ...] = ()
    words: tuple[str, ...] = ()

    def within(self, other: Carriers) -> Carriers:
        moves = tuple(move for move in self.moves if move in other.moves)
        words = tuple(word for word in self.words if word in other.words)
        return Carriers(moves, words) if moves and words else Carriers()


def climbs(seed: Seed, end: int, nouns: list[str | None]) -> Iterator[Climb]:
    """From one end of the path, each stretch that leads up to another noun. `nouns` has each token's word."""
    length = seed.skeleton.length
    steps, nodes = seed.skeleton.steps[:length], seed.nodes[1:length]
    move: Move = ()
    for step, node in zip(steps[::-1], nodes[::-1], strict=False) if end else zip(steps, nodes, strict=False):
        move += step.labels
        if step.down != bool(end) or len(move) > _LONGEST_MOVE:
            return
        if (word := nouns[node]) is not None:
            yield Climb(move, word)
            move = ()


def learn_carriers(seen: Iterable[tuple[int, Climb]]) -> Carriers:
    """From the first climbs of labelled arguments, each with its sentence."""
    pairs = sorted({(sentence, climb) for sentence, climb in seen if "conj" not in climb.move})
    moves = Counter(move for _, move in dict.fromkeys((sentence, climb.move) for sentence, climb in pairs))
    words = Counter(word for _, word in dict.fromkeys((sentence, climb.word) for sentence, climb in pairs))
    found = Carriers(
        tuple(move for move, count in moves.most_common(MOST_MOVES) if count >= LEAST_SENTENCES),
        tuple(sorted(word for word, count in words.items() if count >= LEAST_SENTENCES)),
    )
    return found.within(found)


def shortenings(seed: Seed, carriers: tuple[Carriers, Carriers], nouns: list[str | None]) -> Iterator[Seed]:
    """The seed, and what is left of it after stepping over one or more carriers at either end."""
    cuts = [0], [0]
    for end, (moves, words) in enumerate(carriers):
        for climb in climbs(seed, end, nouns):
            if climb.move not in moves or climb.word not in words:
                break
            cuts[end].append(cuts[end][-1] + len(climb.move))
    for front in cuts[0]:
        for back in cuts[1]:
            if front + back < seed.skeleton.length and (short := _shortened(seed, front, back)):
                yield short


def _shortened(seed: Seed, front: int, back: int) -> Seed | None:
    if front == back == 0:
        return seed
    skeleton, length = seed.skeleton, seed.skeleton.length
    kept = [0, *range(front + 1, length - back), *range(length, len(seed.nodes))]
    place = {node: i for i, node in enumerate(kept)} | {-1: -1}
    branches = skeleton.steps[length:]
    if any(step.source not in place for step in branches):
        return None
    path = (Step(i, step.down, step.labels) for i, step in enumerate(skeleton.steps[front : length - back]))
    steps = (*path, *(step._replace(source=place[step.source]) for step in branches))
    subject, relation, object_ = (
        {item._replace(node=place[item.node]): fit for item, fit in slot.items()}
        if slot is not None and all(item.node in place for item in slot)
        else None
        for slot in seed.slots
    )
    short = skeleton._replace(steps=steps, length=length - front - back)
    return Seed(short, [seed.nodes[node] for node in kept], (subject, relation, object_))
