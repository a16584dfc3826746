"""`ruledsl graph`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from ruledsl.api.overwriting import refuse_overwrite
from ruledsl.cli import options
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError, harmless
from ruledsl.render.files.formats import GRAPH_BASE, GraphFormat, graph_files
from ruledsl.render.text.prose import counted


def command(
    rules: options.RulesArgument,
    corpus: options.CorpusArguments,
    output: Annotated[
        str,
        Option("-o", "--output", metavar="OUT", help="A file, or a folder for Neo4j.", show_default=False),
    ] = "-",
    format: Annotated[
        GraphFormat | None,
        Option("--format", case_sensitive=False, help="By default, the output file's suffix, or ttl."),
    ] = None,
    base: Annotated[str, Option("--base", metavar="IRI", help="The start of Turtle's IRIs.")] = GRAPH_BASE,
    only: options.Only = None,
    without: options.Without = None,
    min_confidence: options.MinConfidence = 0.0,
    reading: ReadOptions = options.READING,
) -> None:
    """Write the distinct facts as a knowledge graph.

    Each fact is one edge, with its evidence, its number of documents and its confidence.

    ttl is RDF. csv is Neo4j's import format: -o kg.csv writes the relationships there and the nodes to
    kg.nodes.csv, and a folder gets nodes.csv and relationships.csv. parquet and jsonl have a row an edge.

    \b
    Examples:
      ruledsl graph std:facts examples/health.conllu -o health.ttl
      ruledsl graph std:causal examples/health.conllu -o neo4j/
    """
    from ruledsl.api.graph import graph

    form, files = (format or GraphFormat.ttl, []) if output == "-" else graph_files(output, format)
    if not files and form in (GraphFormat.csv, GraphFormat.parquet):
        raise RuledslError(f"a graph as {form} needs a file", hint=f"add -o graph.{form}")
    for file in files:
        refuse_overwrite(file, corpus)
    if files and not Path(output).absolute().parent.is_dir():
        raise RuledslError("no such folder", Path(output).parent)
    result = graph(
        rules,
        [*map(Path, corpus)],
        base=base,
        only=only,
        without=without,
        min_confidence=min_confidence,
        **vars(reading),
    )
    if files:
        written = " and ".join(map(str, result.write(output, form)))
        sizes = f"{counted(len(result), 'edge')} between {counted(len(result.nodes), 'node')}"
        echo(harmless(f"Wrote {sizes} to {written}."), err=True)
    else:
        result.write_streams(form, [sys.stdout.buffer])
