"""`ruledsl import`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ruledsl.api.overwriting import refuse_overwrite
from ruledsl.files import whole_file


def command(
    patterns: Annotated[
        str,
        Argument(metavar="PATTERNS.json", help="An object of name to list of patterns; - is standard input."),
    ],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Write the rules to this file.")
    ] = None,
    skip_invalid: Annotated[
        bool, Option("--skip-invalid", help="Leave out the patterns that no rule can say, with a warning.")
    ] = False,
) -> None:
    """Turn spaCy's DependencyMatcher patterns into rules.

    \b
    Example:
      ruledsl import patterns.json -o my.rules
    """
    from ruledsl.api.importing import import_patterns

    refuse_overwrite(output, [patterns])
    data = import_patterns(patterns, skip_invalid=skip_invalid).encode()
    if output is None:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
        return
    with whole_file(output) as stream:
        stream.write(data)
    echo(f"Wrote {output}.", err=True)
