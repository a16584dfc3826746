"""`ruledsl check`."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from ruledsl.cli import options
from ruledsl.cli.output import FINDINGS, print_json
from ruledsl.corpus.options import ReadOptions
from ruledsl.render.text.diagnostics import github_annotation, painted
from ruledsl.render.text.prose import counted


class CheckFormat(StrEnum):
    text = "text"
    json = "json"
    github = "github"


def command(
    rules: Annotated[
        list[str], typer.Argument(metavar="RULES...", help="Rule files, folders of them, or std:NAME.")
    ],
    output_format: Annotated[
        CheckFormat,
        typer.Option("--format", case_sensitive=False, help="github annotates the lines of a pull request."),
    ] = CheckFormat.text,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too.")] = False,
    corpus: Annotated[
        list[str] | None,
        typer.Option(
            "--corpus",
            metavar="C",
            help="Also find rules that never fire here, and values that no token has.",
        ),
    ] = None,
    reading: ReadOptions = options.READING,
) -> None:
    """Find mistakes in rule files.

    The exit status is 1 if there are errors, and 0 if there are only warnings.

    \b
    Example:
      ruledsl check my.rules
      ruledsl check std:paper --corpus examples/health.conllu
    """
    from ruledsl.api.checking import check_programs, load_programs
    from ruledsl.compiler.loading import locate
    from ruledsl.syntax.ast import Rule

    programs = load_programs(*rules)
    diagnostics = check_programs(programs, corpus or None, reading)
    errors = sum(each.severity == "error" for each in diagnostics)
    if output_format == CheckFormat.json:
        print_json([each.to_json() for each in diagnostics])
    else:
        for each in diagnostics:
            print(github_annotation(each) if output_format == CheckFormat.github else f"{painted(each)}\n")
        files = {locate(file.source.name).resolve(): file for each in programs for file in each.files}
        count = sum(isinstance(statement, Rule) for file in files.values() for statement in file.statements)
        found = [
            counted(n, noun) for n, noun in ((errors, "error"), (len(diagnostics) - errors, "warning")) if n
        ]
        summary = f"{' and '.join(found)} in" if found else f"No problems: {counted(count, 'rule')} in"
        print(f"{summary} {counted(len(files), 'file')}.")
    if errors or (strict and diagnostics):
        raise typer.Exit(FINDINGS)
