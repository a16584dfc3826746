"""`ruledsl select`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

import ruledsl
from ruledsl.ablation.options import SelectOptions
from ruledsl.api.overwriting import files_of, refuse_overwrite
from ruledsl.cli import options
from ruledsl.cli.output import print_json, progress
from ruledsl.errors import RuledslError


def command(
    rules: options.RulesArgument,
    golds: options.GoldArguments,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the recommended set as a .rules file."),
    ] = None,
    *,
    settings: SelectOptions,
    report: options.Report = None,
    output_format: options.FormatOption = options.ResultFormat.text,
) -> None:
    """Choose the best set of rules.

    It lists the best sets of each size, recommends one, and estimates its score on new sentences.

    \b
    Example:
      ruledsl select std:paper examples/health.conllu examples/exercise.conllu -o best.rules
    """
    from ruledsl.api.rules import load
    from ruledsl.render.text.selection import render

    if output and report and output.resolve() == Path(report).resolve():
        raise RuledslError("-o and --report name the same file", output)
    loaded = load(rules)
    refuse_overwrite(output, [*golds, *(settings.corpus or ()), *files_of(loaded.program)])
    with progress("Scoring rule sets") as advance:
        result = ruledsl.select(loaded, golds, progress=advance, report=report, options=settings)
    if output:
        result.write(output)
    if output_format is options.ResultFormat.json:
        print_json(result.to_json())
    else:
        print(render(result))
