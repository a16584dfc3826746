"""`ruledsl calibrate`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

import ruledsl
from ruledsl.cli import options
from ruledsl.cli.output import print_json
from ruledsl.evaluation.options import EvaluateOptions


def command(
    rules: options.RulesArgument,
    golds: options.GoldArguments,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Write the rated rules here, and leave RULES as it is."
        ),
    ] = None,
    *,
    settings: Annotated[EvaluateOptions, options.Flags(without=("only", "without", "min_confidence"))],
    output_format: options.FormatOption = options.ResultFormat.text,
) -> None:
    """Fit each rule's confidence to labelled triples.

    It is written into the rules. GOLD is as for evaluate.
    Afterwards --min-confidence trades recall for precision.

    \b
    Example:
      ruledsl calibrate std:paper examples/health.conllu -o rated.rules
    """
    from ruledsl.render.text.calibration import render

    result = ruledsl.calibrate(rules, golds, output, options=settings)
    if output_format is options.ResultFormat.json:
        print_json(result.to_json())
    else:
        print(render(result))
