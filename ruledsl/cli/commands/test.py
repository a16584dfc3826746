"""`ruledsl test`."""

from __future__ import annotations

from typing import Annotated

import typer

from ruledsl.cli import options
from ruledsl.cli.output import FINDINGS, print_json
from ruledsl.corpus.options import DEFAULT_MODEL


def command(
    rules: Annotated[
        list[str], typer.Argument(metavar="RULES...", help="Rule files, folders of them, or std:NAME.")
    ],
    rule: Annotated[
        list[str] | None,
        typer.Option("--rule", metavar="A,B", help="Judge these rules or definitions; all rules still run."),
    ] = None,
    only: options.Only = None,
    without: options.Without = None,
    model: options.Model = DEFAULT_MODEL,
    pretokenized: Annotated[
        bool, typer.Option("--pretokenized", help="The sentences' tokens are separated by spaces.")
    ] = False,
    output_format: options.FormatOption = options.ResultFormat.text,
) -> None:
    """Run the `example` lines of rule files.

    The exit status is 1 if an example fails.

    \b
    Example:
      ruledsl test std:paper
    """
    from ruledsl.api.examples import test
    from ruledsl.render.text.examples import report_lines

    report = test(*rules, rule=rule, only=only, without=without, model=model, pretokenized=pretokenized)
    if output_format == options.ResultFormat.json:
        print_json(report.to_json())
    else:
        flags = ["--model", model] * (model != DEFAULT_MODEL) + ["--pretokenized"] * pretokenized
        for flag, lists in (("--only", only), ("--without", without)):
            flags += [flag, ",".join(lists)] if lists else []
        print("\n".join(report_lines(report, flags)))
    if not report.passed:
        raise typer.Exit(FINDINGS)
