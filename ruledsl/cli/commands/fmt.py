"""`ruledsl fmt`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from ruledsl.cli import options
from ruledsl.cli.output import BAD_INPUT, FINDINGS, print_error, print_json
from ruledsl.errors import RuledslError
from ruledsl.render.text.prose import counted
from ruledsl.render.text.styles import CYAN, GREEN, RED, paint, safe


def command(
    rules: Annotated[
        list[str],
        typer.Argument(metavar="RULES...", help="Rule files, folders of them, or - for standard input."),
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit with 1 if a file would change.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="As --check, and show the changes.")] = False,
    output_format: options.FormatOption = options.ResultFormat.text,
) -> None:
    """Lay rule files out in the standard way.

    Comments and meaning are kept. A file with a syntax error is reported and left as it is.

    \b
    Example:
      ruledsl fmt my.rules
    """
    from ruledsl.api.checking import rule_files
    from ruledsl.api.formatting import STDIN, Formatted, format_file

    dry, names = check or diff, rule_files(*rules)
    if STDIN in names and len(names) > 1:
        raise RuledslError("standard input cannot be formatted together with files")
    results: list[Formatted] = []
    for name in names:
        try:
            result = format_file(name)
            if not dry and name != STDIN:
                result.write()
            results.append(result)
        except RuledslError as error:
            print_error(error)
    changed = [result for result in results if result.changed]
    if output_format == options.ResultFormat.json:
        print_json([{"file": each.file, "changed": each.changed, "diff": each.diff()} for each in results])
    elif diff:
        _print_patch("".join(result.diff() for result in changed))
    elif names == [STDIN] and not check:
        sys.stdout.buffer.writelines(result.after.encode() for result in results)
    elif results:
        for result in changed:
            print(safe(f"{'Would format' if check else 'Formatted'} {result.file}"))
        if len(changed) < len(results):
            print(f"{counted(len(results) - len(changed), 'file')} already formatted.")
    sys.stdout.flush()
    if len(results) < len(names):
        raise typer.Exit(BAD_INPUT)
    if dry and changed:
        raise typer.Exit(FINDINGS)


def _print_patch(patch: str) -> None:
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
        return
    for line in patch.expandtabs().splitlines():
        print(paint(line, {"+": GREEN, "-": RED, "@": CYAN}.get(line[:1], "")))
