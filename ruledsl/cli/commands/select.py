"""`ruledsl select`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

import ruledsl
from ruledsl.api.overwriting import refuse_overwrite
from ruledsl.cli import options
from ruledsl.cli.output import print_json, progress
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError


def command(
    rules: options.RulesArgument,
    golds: options.GoldArguments,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the recommended set as a .rules file."),
    ] = None,
    metric: Annotated[str, Option(metavar="NAME", help="The score of a set: f1, ratio or precision.")] = "f1",
    folds: Annotated[int, Option(metavar="N", help="The number of folds for cross-validation.")] = 5,
    seed: Annotated[int, Option(metavar="N", help="The seed for the folds and the search.")] = 0,
    match: options.Match = None,
    part: options.Part = None,
    only: options.Only = None,
    without: options.Without = None,
    reading: ReadOptions = options.READING,
    report: options.Report = None,
    output_format: options.FormatOption = options.Format.text,
) -> None:
    """Choose the best set of rules.

    It lists the best sets of each size, recommends one, and estimates its score on new sentences.

    \b
    Example:
      ruledsl select std:paper examples/health.conllu examples/exercise.conllu -o best.rules
    """
    from ruledsl.api.rules import load
    from ruledsl.compiler.loading import locate
    from ruledsl.render.text.selection import render

    if output and report and output.resolve() == Path(report).resolve():
        raise RuledslError("-o and --report name the same file", output)
    api = ruledsl if report is None else ruledsl.Report(report)
    loaded = load(rules)
    refuse_overwrite(output, [*golds, *(locate(file.source.name) for file in loaded.program.files)])
    with progress("Scoring rule sets") as advance:
        result = api.select(
            loaded,
            golds,
            metric=metric,
            folds=folds,
            seed=seed,
            match=match,
            part=part,
            only=only,
            without=without,
            progress=advance,
            **vars(reading),
        )
    if output:
        result.write(output)
    if output_format is options.Format.json:
        print_json(result.to_json())
    else:
        print(render(result))
