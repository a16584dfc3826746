from __future__ import annotations

import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from ruledsl.cli import options
from ruledsl.cli.output import refuse_overwrite
from ruledsl.corpus.options import DEFAULT_MODEL, ReadOptions
from ruledsl.files import os_errors, whole_file


class TripleFormat(StrEnum):
    tsv = "tsv"
    jsonl = "jsonl"


def command(
    rules: options.RulesArgument,
    corpus: options.CorpusArguments,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Write here, not to standard output.")
    ] = None,
    format: Annotated[
        TripleFormat | None,
        Option("--format", case_sensitive=False, help="By default, the output file's suffix, or tsv."),
    ] = None,
    only: options.Only = None,
    without: options.Without = None,
    model: options.Model = DEFAULT_MODEL,
    lines: options.Lines = False,
    pretokenized: options.Pretokenized = False,
    enhanced: options.Enhanced = False,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Write the triples that the rules find.

    Example: ruledsl extract std:paper examples/health.conllu -o triples.jsonl
    """
    from ruledsl.api.rules import load
    from ruledsl.export.writers import WRITERS

    chosen = load(rules).choose(only, without)
    refuse_overwrite(output, [*corpus, *(file.source.name for file in chosen.program.files)])
    write = WRITERS.get(format or (output.suffix[1:].lower() if output else ""), WRITERS["tsv"])
    reading = ReadOptions(model, lines, pretokenized, enhanced, encoding, skip_invalid)
    with (
        os_errors("standard output"),
        whole_file(output) if output else nullcontext(sys.stdout.buffer) as stream,
    ):
        write(chosen.stream(corpus, reading), stream)
        stream.flush()
