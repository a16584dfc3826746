"""A calibration as text."""

from __future__ import annotations

from ruledsl.evaluation.calibration import Calibration
from ruledsl.render.text.prose import counted, figure, table


def render(result: Calibration) -> str:
    digits = int(any(each.correct % 1 for each in result.rules))
    rows = [
        (r.rule, f"{r.extracted:,}", f"{r.correct:,.{digits}f}", figure(r.precision), figure(r.confidence, 2))
        for r in result.rules
    ]
    lines = [table([("rule", "extracted", "correct", "precision", "confidence"), *rows], "<>>>>"), ""]
    if idle := [each.rule for each in result.rules if each.confidence is None]:
        lines.append(f"Left as they were, since they gave nothing: {', '.join(idle)}")
    size = counted(result.extracted, "extraction")
    lines.append(f"Calibration error {figure(result.calibration_error)}, cross-validated on {size}.")
    return "\n".join([*lines, *(f"Wrote {name}." for name in result.written)])
