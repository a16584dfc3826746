"""`ruledsl search`."""

from __future__ import annotations

import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ruledsl.cli import options
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.files import os_errors
from ruledsl.render.text.prose import counted


class MatchFormat(StrEnum):
    text = "text"
    json = "json"
    jsonl = "jsonl"
    tsv = "tsv"
    conllu = "conllu"


def command(
    premise: Annotated[str, Argument(metavar="PREMISE", help="What stands before a rule's ->, in quotes.")],
    corpus: options.CorpusArguments,
    count: Annotated[bool, Option("--count", "-c", help="Print only the number of matches.")] = False,
    group_by: Annotated[
        list[str] | None,
        Option(
            "--group-by",
            metavar="KEY,...",
            help="Count the matches by keys such as v.lemma, source, meta.KEY or order(a,b).",
        ),
    ] = None,
    limit: Annotated[
        int | None,
        Option("--limit", "-n", min=1, metavar="N", help="Stop after N matches, or show N groups."),
    ] = None,
    rules: Annotated[
        str | None,
        Option("--rules", metavar="RULES", help="Apply this file's edits; use its $names."),
    ] = None,
    output_format: Annotated[
        MatchFormat, Option("--format", case_sensitive=False, help="How to print the result.")
    ] = MatchFormat.text,
    only: options.Only = None,
    without: options.Without = None,
    reading: ReadOptions = options.READING,
) -> None:
    """Show or count the matches of a premise.

    \b
    Examples:
      ruledsl search 's <nsubj v >dobj o' examples/health.conllu
      ruledsl search 'v >dobj o' examples/health.conllu --group-by v.lemma --limit 5
      ruledsl search 'v >dobj o' examples/health.conllu --group-by 'o.pos,distance(v,o)'
    """
    from ruledsl.api.rules import load
    from ruledsl.api.search import Query
    from ruledsl.authoring.treebanks import marked_sentences
    from ruledsl.corpus.conllu.amending import write_amended
    from ruledsl.render.text.counts import counts_text
    from ruledsl.render.text.matches import flat_frames, print_frames, print_highlighted

    if rules is None and (only or without):
        raise RuledslError("--only and --without choose among the rules of --rules FILE")
    if (saved := output_format == MatchFormat.conllu) and (group_by or count):
        raise RuledslError("--format conllu writes sentences, so it can't go with --group-by or --count")
    query = Query(premise, None if rules is None else load(rules).choose(only, without), group_by, saved)
    if query.nodes == (premise.strip(),) and not query.keys:
        name = premise.strip()
        warnings.warn(
            f"`{name}` only names a node, so every word matches; to find a word, write 'w[lemma={name}]'",
            RuledslWarning,
            stacklevel=1,
        )
    parts = query.run(corpus, reading, None if query.keys else limit)
    with os_errors("standard output"):
        if query.keys:
            counts = query.counts(parts)
            if output_format == MatchFormat.text:
                print(counts_text(counts, limit))
            else:
                print_frames([counts[:limit]], output_format)
        elif count:
            print(sum(map(len, parts)))
        elif saved:
            write_amended(marked_sentences(parts), sys.stdout.buffer)
        elif output_format == MatchFormat.tsv:
            print_frames(flat_frames(parts, query.nodes, query.mentions), output_format)
        elif output_format != MatchFormat.text:
            print_frames((chunk.frame() for found in parts for chunk in found.chunks()), output_format)
        else:
            shown_count = print_highlighted(parts, len(corpus) > 1 or Path(corpus[0]).is_dir())
            if not shown_count or (sys.stdout.isatty() and shown_count != limit):
                echo(f"{counted(shown_count, 'match', 'es')}.", err=True)
        sys.stdout.flush()
