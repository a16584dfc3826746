"""`ruledsl rewrite`."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from pathlib import Path

from typer import echo

from ruledsl.api.overwriting import files_of, refuse_overwrite
from ruledsl.cli import options
from ruledsl.corpus.options import ReadOptions
from ruledsl.files import os_errors, whole_file
from ruledsl.render.text.prose import counted


def command(
    rules: options.RulesArgument,
    corpus: options.CorpusArguments,
    output: options.Output = None,
    only: options.Only = None,
    without: options.Without = None,
    reading: ReadOptions = options.READING,
) -> None:
    """Save the trees as the rules' edits leave them, as CoNLL-U.

    set and attach change the words' fields, link adds to DEPS, and drop and merge leave a mark in MISC.

    Example: ruledsl rewrite std:paper examples/health.conllu -o edited.conllu
    """
    from ruledsl.api.rewriting import check_output, write_rewritten
    from ruledsl.api.rules import load

    output = None if output == Path("-") else output
    chosen = load(rules).choose(only, without)
    check_output(output)
    refuse_overwrite(output, [*corpus, *files_of(chosen.program)])
    with (
        os_errors("standard output"),
        whole_file(output) if output else nullcontext(sys.stdout.buffer) as stream,
    ):
        sentences, changed = write_rewritten(chosen, corpus, stream, reading)
        stream.flush()
    echo(f"Changed {changed:,} of {counted(sentences, 'sentence')}.", err=True)
