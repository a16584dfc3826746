"""Dependency labels that have several spellings."""

from __future__ import annotations

# Plain renamings between Stanford, spaCy and Universal Dependencies.
SPELLINGS = (
    ("compound", "nn"),
    ("dobj", "obj"),
    ("nsubjpass", "nsubj:pass"),
    ("csubjpass", "csubj:pass"),
    ("auxpass", "aux:pass"),
    ("poss", "nmod:poss"),
    ("prt", "compound:prt"),
    ("relcl", "rcmod", "acl:relcl"),
    ("nummod", "num"),
    ("prep", "pp"),
    ("ROOT", "root"),
)
_GROUPS = {spelling: group for group in SPELLINGS for spelling in group}


def spellings(label: str) -> tuple[str, ...]:
    """Every way to write a label. The first stands for them all.

    >>> spellings("obj"), spellings("nsubj")
    (('dobj', 'obj'), ('nsubj',))
    """
    return _GROUPS.get(label, (label,))
