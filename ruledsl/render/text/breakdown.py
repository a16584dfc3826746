"""A score by relation and by confidence, and its baselines, as text."""

from __future__ import annotations

from collections.abc import Iterator

from ruledsl.evaluation.breakdown import Breakdown
from ruledsl.evaluation.evaluation import Score
from ruledsl.render.text.prose import figure, table
from ruledsl.render.text.styles import safe

_COLUMNS = ("extracted", "correct", "ratio", "precision", "F1")


def _cells(score: Score) -> tuple[str, ...]:
    return (
        f"{score.extracted:,}",
        f"{score.correct:,}",
        *map(figure, (score.ratio, score.precision, score.f1)),
    )


def breakdown_blocks(found: Breakdown | None) -> Iterator[str]:
    if found is None:
        return
    if len(found.relations) > 1:
        rows = [(safe(name), f"{score.gold:,}", *_cells(score)) for name, score in found.relations.items()]
        macro = (
            "macro average",
            "",
            "",
            "",
            *(figure(found.macro.get(n)) for n in ("ratio", "precision", "f1")),
        )
        yield table([("relation", "labelled", *_COLUMNS), *rows, macro], "<>>>>>>", "  ")
    if found.cooccurrence:
        rows = [
            (f"in a {scope}", *_cells(score), figure(found.reachable[scope]))
            for scope, score in found.cooccurrence.items()
        ]
        yield table([("co-occurrence", *_COLUMNS, "reachable recall"), *rows], "<>>>>>>", "  ")
    if found.calibration_error is not None:
        rows = [(f"{least:.2f} or more", *_cells(score)) for least, score in found.by_confidence.items()]
        curve = [table([("confidence", *_COLUMNS), *rows], "<>>>>>", "  ")] if rows else []
        yield "\n".join([*curve, f"  calibration error {figure(found.calibration_error)}"])
