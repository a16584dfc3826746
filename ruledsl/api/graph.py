"""A knowledge graph from a corpus."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Unpack

import polars as pl

from ruledsl.api.options import Reading, read_options
from ruledsl.api.overwriting import files_of, refuse_overwrite
from ruledsl.api.reading import Inputs, Readable, Texts
from ruledsl.api.rules import Names, Rules, load
from ruledsl.api.tables import Table
from ruledsl.engine.matching.entity_types import dictionaries
from ruledsl.errors import RuledslWarning
from ruledsl.files import StrPath, os_errors, whole_file
from ruledsl.render.facts import FactCollector
from ruledsl.render.files.formats import GraphFormat, TableFormat, graph_files
from ruledsl.render.files.graphs import checked_base, write_neo4j, write_rdf
from ruledsl.render.files.writers import write_frames
from ruledsl.render.text.prose import counted
from ruledsl.results import Tabular

_REASONS = {"pronoun": "an unresolved pronoun as subject or object", "empty": "an empty slot"}


@dataclass(frozen=True, eq=False, repr=False)
class KnowledgeGraph(Tabular):
    """The distinct facts of a corpus. `left_out` counts the triples that make no edge, by the reason."""

    nodes: Table
    edges: Table
    fields: Sequence[str]
    left_out: dict[str, int]
    base: str
    inputs: Sequence[StrPath]
    classes: Sequence[pl.DataFrame] = ()  # of ontologies: an `id`, its `type` and that class's `iri`

    def __len__(self) -> int:
        return len(self.edges)

    def to_polars(self) -> pl.DataFrame:
        """The edges."""
        return self.edges.to_polars()

    def _caption(self) -> str:
        return f"{counted(len(self), 'edge')} between {counted(len(self.nodes), 'node')}"

    def _shown(self) -> pl.DataFrame:
        shown = self.to_polars().drop("evidence", "^(subject|object)_(key|type)$")
        return shown.select(column for column in shown if column.null_count() < len(shown))

    def write(self, path: StrPath, format: str | None = None) -> list[Path]:
        """Save as ttl, csv (for Neo4j), parquet or jsonl, and return the files. The name can choose."""
        form, files = graph_files(path, format)
        for file in files:
            refuse_overwrite(file, self.inputs)
        with ExitStack() as stack:
            if files[0].parent == Path(path) and not Path(path).is_dir():
                with os_errors(path):
                    Path(path).mkdir()
                stack.callback(_remove_if_empty, path)
            self.write_streams(form, [stack.enter_context(whole_file(file)) for file in files])
        return files

    def write_streams(self, form: GraphFormat, streams: Sequence[BinaryIO]) -> None:
        """As `write`, to open files: two for csv, and else one."""
        nodes, edges = self.nodes.to_polars(), self.to_polars()
        if form is GraphFormat.csv:
            write_neo4j(nodes, edges, self.fields, (streams[0], streams[1]))
        elif form is GraphFormat.ttl:
            write_rdf(_with_class_iris(nodes, self.classes), edges, self.fields, self.base, streams[0])
        else:
            write_frames([edges], edges.schema, TableFormat(form), streams[0])


def _with_class_iris(nodes: pl.DataFrame, classes: Sequence[pl.DataFrame]) -> pl.DataFrame:
    if not classes:
        return nodes
    types = nodes.select("key", "id", type="types").explode("type")
    types = types.join(pl.concat(classes), on=["id", "type"], how="left", maintain_order="left")
    iris = pl.coalesce("iri", "type").drop_nulls().unique(maintain_order=True)
    return nodes.with_columns(types.group_by("key", maintain_order=True).agg(types=iris)["types"])


def _remove_if_empty(folder: StrPath) -> None:
    with suppress(OSError):
        os.rmdir(folder)  # noqa: PTH106


def graph(
    rules: Rules | StrPath,
    corpus: Readable | None = None,
    *,
    text: Texts | None = None,
    base: str | None = None,
    only: Names = None,
    without: Names = None,
    min_confidence: float | None = None,
    **options: Unpack[Reading],
) -> KnowledgeGraph:
    """One edge for each distinct fact that the rules find, with its evidence.

    `base` starts the IRIs in Turtle. The corpus and the reading options are those of `read`.
    """
    base, chosen = checked_base(base), load(rules).choose(only, without, min_confidence)
    given, facts = Inputs(corpus, text), FactCollector(chosen.schema)
    reading = replace(read_options(options), attributes=frozenset(["pos"]))
    for triples in chosen.stream(given, reading):
        facts.add(triples)
    if left_out := dict(+facts.left_out):
        counts = (f"{counted(count, 'triple')} with {_REASONS[reason]}" for reason, count in left_out.items())
        warnings.warn(f"the graph leaves out {', and '.join(counts)}", RuledslWarning, stacklevel=2)
    nodes, inputs = facts.nodes(), [*given.paths, *files_of(chosen.program)]
    tables = Table.of(nodes, inputs), Table.of(facts.edges(nodes), inputs)
    listed = dictionaries(chosen.ruleset.entities) if chosen.ruleset.entities else []
    classes = [each.classes for each in listed if each.classes is not None]
    return KnowledgeGraph(*tables, facts.qualifiers, left_out, base, inputs, classes)
