"""Errors counted by their causes, with what to do about each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from ruledsl.render.text.prose import counted, table, wrap
from ruledsl.render.text.styles import safe

# The commonest details of a cause that a terminal shows, and the most characters of one.
DETAILS, DETAIL_WIDTH = 3, 80
_REWORD = "Change which words the rule's slots take in, unless the labels' wording is at fault."
_REDIRECT = "See why the rule's steps reach the wrong word; the parse may be at fault."
# Each cause's description, and what mends it.
CAUSES = {
    ("missed", "boundary"): ("a near miss with a wrong boundary", _REWORD),
    ("missed", "relation"): ("the right arguments with another relation", "Change the rule's relation slot."),
    ("missed", "reversed"): (
        "subject and object the other way round",
        "Swap the rule's slots for this form.",
    ),
    ("missed", "argument"): ("a near miss with one wrong argument", _REDIRECT),
    ("missed", "guard"): ("a guard blocked it", "Narrow the guard, unless it is right and the label is not."),
    ("missed", "test"): ("a rule has the path, but not the word or tag", "Add the word or tag to the test."),
    ("missed", "path"): (
        "a path that no rule has",
        "Write rules for the commonest paths, or let ruledsl suggest write them.",
    ),
    ("missed", "unwritten"): ("the label has words that its sentence lacks", "Correct the label."),
    ("missed", "repeat"): ("equal to another labelled triple", "Remove the repeated label."),
    ("missed", "absent"): ("nothing like it was extracted", "Look for what these sentences have in common."),
    ("wrong", "boundary"): ("near a label, with a wrong boundary", _REWORD),
    ("wrong", "relation"): ("a label's arguments with another relation", "Change the rule's relation slot."),
    ("wrong", "reversed"): (
        "a label's arguments the other way round",
        "Swap the rule's slots for this form.",
    ),
    ("wrong", "argument"): ("near a label, with one wrong argument", _REDIRECT),
    ("wrong", "unlabelled"): (
        "like no label",
        "Give the rules that make most of these a guard, or label the triples that are true.",
    ),
}


class CauseGroup(NamedTuple):
    """The errors with one cause. `details` are counted, the commonest first."""

    error: str
    cause: str
    rows: pl.DataFrame
    description: str
    remedy: str
    details: list[tuple[str, int]]


def groups(errors: pl.DataFrame) -> list[CauseGroup]:
    """The misses and then the wrong triples, the commonest cause first."""
    found = []
    for (error, cause), rows in errors.group_by("error", "cause", maintain_order=True):
        counts = rows["detail"].drop_nulls().value_counts().sort("count", "detail", descending=[True, False])
        found.append(CauseGroup(error, cause, rows, *CAUSES[error, cause], counts.rows()))
    return sorted(found, key=lambda group: (group.error, -len(group.rows), group.cause))


def summary(errors: pl.DataFrame) -> Iterator[str]:
    """A table for the misses and one for the wrong triples, and the remedy for the commonest cause."""
    found, partly = groups(errors), ", wholly or in part" * ("credit" in errors.columns)
    for error in dict.fromkeys(group.error for group in found):
        rows = []
        for group in (group for group in found if group.error == error):
            rows.append((f"{len(group.rows):,}", group.description))
            rows += [
                ("", f"  {count:,}  {safe(text[:DETAIL_WIDTH])}") for text, count in group.details[:DETAILS]
            ]
        total = counted(len(errors.filter(error=error)), f"{error} triple")
        yield f"{total}{partly}, by cause:\n{table(rows, '><', '  ')}"
    if found:
        yield wrap(f"Next: {max(found, key=lambda group: len(group.rows)).remedy}")
