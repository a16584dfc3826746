"""`ruledsl parse`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ruledsl.api.overwriting import refuse_overwrite
from ruledsl.cli import options
from ruledsl.corpus.options import ReadOptions


def command(
    text: Annotated[
        list[str], Argument(metavar="TEXT...", help="Raw text, JSON Lines, or a corpus to convert.")
    ],
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="A .parquet, .conllu or .spacy file.")
    ],
    reading: Annotated[ReadOptions, options.Flags(without=("enhanced",))],
) -> None:
    """Parse text and store the corpus. Run it again to resume after an interruption.

    Example: ruledsl parse abstracts/ -o abstracts.parquet
    """
    from ruledsl.api.storing import store

    refuse_overwrite(output, text)
    words = store(text, output, reading)
    echo(f"Stored {words:,} words in {output}.", err=True)
