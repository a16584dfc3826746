"""`ruledsl extract`."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from ruledsl.api.overwriting import files_of, refuse_overwrite
from ruledsl.cli import options
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.files import os_errors, whole_file
from ruledsl.render.files.formats import TableFormat, choose_format


def command(
    rules: options.RulesArgument,
    corpus: options.CorpusArguments,
    output: options.Output = None,
    format: Annotated[
        TableFormat | None,
        Option("--format", case_sensitive=False, help="By default, the output file's suffix, or tsv."),
    ] = None,
    only: options.Only = None,
    without: options.Without = None,
    min_confidence: options.MinConfidence = 0.0,
    agree: Annotated[
        str | None,
        Option(
            "--agree", metavar="MODEL", help="Keep only triples that this spaCy model's parse also gives."
        ),
    ] = None,
    reading: ReadOptions = options.READING,
) -> None:
    """Write the triples that the rules find.

    tsv is for programs, csv for spreadsheets, and ttl is RDF. jsonl and parquet also have character offsets.

    \b
    Examples:
      ruledsl extract std:facts examples/health.conllu
      ruledsl extract std:paper examples/health.conllu -o triples.csv
    """
    from ruledsl.api.agreement import agreed
    from ruledsl.api.rules import load
    from ruledsl.render.files.writers import write_triples

    output = None if output == Path("-") else output
    chosen = load(rules).choose(only, without, min_confidence)
    refuse_overwrite(output, [*corpus, *files_of(chosen.program)])
    form = choose_format(output, format)
    with (
        os_errors("standard output"),
        whole_file(output) if output else nullcontext(sys.stdout.buffer) as stream,
    ):
        if form is TableFormat.parquet and stream.isatty():
            raise RuledslError(
                "Parquet is binary, so a terminal can't show it", hint="add -o triples.parquet"
            )
        found = chosen.stream(corpus, reading)
        write_triples(found if agree is None else agreed(chosen, found, agree), chosen.schema, form, stream)
        stream.flush()
