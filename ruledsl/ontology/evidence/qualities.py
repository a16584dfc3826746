"""The kinds of clue and their linguistic quality labels, with the weight of each label."""

from __future__ import annotations

from typing import NamedTuple

WEAK = 4  # the tier of clues that only the posterior reads


class Quality(NamedTuple):
    """The weights of the clues that have one quality label."""

    tier: int  # 1 is the strongest, for the threshold
    odds: float  # that such a clue is right
    strength: float  # the exponent of its likelihood ratio, below 1 where clues repeat each other
    growth: float  # n clues with this label count as n to this power


QUALITIES = {
    "APPOSITION": Quality(1, 5, 1, 0.4),
    "EXEMPLIFICATION": Quality(1, 5, 1, 0.4),
    "COPULA": Quality(1, 6, 1, 0.4),
    "COMPOUND": Quality(1, 0.3, 1, 0.4),
    "NAME-HEAD": Quality(1, 5, 1, 0),
    "CASE-FRAME": Quality(2, 1.5, 0.7, 0.6),
    "GENITIVE": Quality(3, 1.5, 0.7, 0.6),
    "PP-ATTACHMENT": Quality(3, 1.5, 0.7, 0.6),
    "ENTITY": Quality(WEAK, 2, 1, 0),
    "PLACE-ENTITY": Quality(WEAK, 5, 1, 0),
    "COORDINATION": Quality(WEAK, 1, 0.7, 0.6),
    "ANAPHOR": Quality(WEAK, 4, 1, 0.4),
    "NAME-WORD": Quality(WEAK, 1, 0.6, 0),
    "CONTEXT": Quality(WEAK, 1, 0.4, 0.6),
}

# What a rule's relation slot says to make a clue of each kind. Any other text names a property.
CLASS, TOPIC, PEER, ROLE = "is a", "goes with", "is like", "role"
THAT = "that"  # in a rule's subject slot: the term that the sentence before was about
_DEFAULT_LABELS = {CLASS: "APPOSITION", TOPIC: "CONTEXT", PEER: "COORDINATION", ROLE: "GENITIVE"}


def quality(label: str, kind: str) -> Quality:
    """A label's weights. A label of the user's own gets those of the default for its kind of clue."""
    return QUALITIES.get(label) or QUALITIES[_DEFAULT_LABELS[kind]]
