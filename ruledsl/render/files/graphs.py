"""A graph of facts as Turtle, and as the two CSV files that Neo4j imports."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import BinaryIO
from urllib.parse import quote

import polars as pl
from polars import col

from ruledsl.corpus.spans import ID_SEPARATOR
from ruledsl.errors import RuledslError
from ruledsl.render.facts import ASSERTED, ENDS, column_of
from ruledsl.render.files.formats import GRAPH_BASE
from ruledsl.render.files.turtle import escaped

_VOCABULARIES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "rd": "urn:ruledsl:graph#",
}
_OWN = {"ent": "entity/", "rel": "relation/", "type": "type/", "field": "field/", "fact": "fact/"}
# An id such as MESH:D001241 is a short name, although an IRI could be spelled so.
_IRI = re.compile(r"(?i)[a-z][a-z\d+.-]*://|urn:")
_NOT_IN_IRI = re.compile(r'[\x00-\x20\x7f-\x9f<>"{}|^`\\\s]|%(?![\da-fA-F]{2})')
_ROWS = 20_000


def checked_base(base: str | None) -> str:
    """The start of a graph's own IRIs, which ends in a separator."""
    base = GRAPH_BASE if base is None else base
    if not _IRI.match(base) or _NOT_IN_IRI.search(base):
        raise RuledslError(f"--base is not an IRI: `{base[:80]}`", hint=f"write one such as {GRAPH_BASE}")
    return base if base.endswith(("/", "#", ":")) else f"{base}/"


def _each(texts: pl.Series, function: Callable[[str], str]) -> pl.Series:
    """Apply a function once to each distinct text."""
    distinct = texts.unique()
    return texts.replace(distinct, pl.Series([*map(function, distinct)], dtype=pl.String))


def _literal(text: pl.Expr) -> pl.Expr:
    return '"' + escaped(text) + '"'


def _relation_names(edges: pl.DataFrame) -> pl.Series:
    return edges["relation"].str.replace_all(r"\s+", "_")


def write_rdf(
    nodes: pl.DataFrame, edges: pl.DataFrame, fields: Sequence[str], base: str, out: BinaryIO
) -> None:
    """Every fact is an `rdf:Statement` with its evidence. Only an asserted one is also a plain triple."""

    def name(prefix: str, text: str) -> str:
        if re.fullmatch(r"[A-Za-z\d_]+", text):
            return f"{prefix}:{text}"
        # A segment of dots would be read as a step in a path.
        return f"<{base}{_OWN[prefix]}{quote(text, safe='') if text.strip('.') else '%2E' * len(text)}>"

    def node(key: str) -> str:
        if _IRI.match(key) and ID_SEPARATOR not in key:
            return f"<{_NOT_IN_IRI.sub(lambda found: quote(found[0]), key)}>"
        kind, nameless, text = key.partition(ID_SEPARATOR)
        if nameless:
            return f"<{base}term/{quote(kind, safe='')}:{quote(text, safe='')}>"
        return name("ent", key)

    def write(rows: pl.DataFrame, *pieces: str | pl.Expr) -> None:
        """A piece that is null is left out."""
        text = pl.concat_str([pl.lit(p) if isinstance(p, str) else p for p in pieces], ignore_nulls=True)
        for part in rows.iter_slices(_ROWS):
            part.select(text).write_csv(out, include_header=False, quote_style="never")

    prefixes = _VOCABULARIES | {prefix: base + path for prefix, path in _OWN.items()}
    out.write("".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in prefixes.items()).encode())
    iris = _each(nodes["key"], node)
    kinds = {
        kind: node(kind) if _IRI.match(kind) else name("type", kind)
        for kind in nodes["types"].explode().drop_nulls().unique()
    }
    types = col("types").list.eval(", " + pl.element().replace(kinds)).list.join("")
    write(
        nodes.with_columns(iri=iris),
        *("\n", col("iri"), " a rd:Entity", types, " ;\n    rdfs:label ", _literal(col("name"))),
        " ;\n    rd:id " + _literal(col("id")),
        " .",
    )
    edges = edges.with_columns(
        *(edges[f"{end}_key"].replace(nodes["key"], iris).alias(end) for end in ENDS),
        _each(_relation_names(edges), lambda text: name("rel", text)),
    )
    triple = pl.format("{} {} {}", "subject", "relation", "object")
    qualifiers = [f" ;\n    {name('field', field)} " + _literal(col(column_of(field))) for field in fields]
    identity = edges.select(pl.concat_str(triple, *qualifiers, ignore_nulls=True)).to_series()
    found = pl.element().struct
    evidence = pl.format(
        " ;\n    rd:evidence [ rd:sentence {} ; rd:source {} ; rd:docId {} ; rd:sentenceId {} ]",
        *(_literal(found[part]) for part in ("sentence", "source", "doc_id", "sentence_id")),
    )
    write(
        # No field has a space in its name.
        edges.hstack(
            [_each(identity, lambda text: sha256(text.encode()).hexdigest()[:20]).alias("own name")]
        ),
        pl.when(status=ASSERTED).then("\n" + triple + " ."),
        *("\nfact:", col("own name"), " a rdf:Statement"),
        pl.format(
            " ;\n    rdf:subject {} ; rdf:predicate {} ; rdf:object {}", "subject", "relation", "object"
        ),
        pl.format(' ;\n    rd:status "{}" ; rd:documents {}', "status", "documents"),
        pl.format(" ; rd:confidence {}", "confidence"),
        *qualifiers,
        " ;\n    rd:rule " + col("rules").list.eval(_literal(pl.element())).list.join(", "),
        col("evidence").list.eval(evidence).list.join(""),
        " .",
    )


def write_neo4j(
    nodes: pl.DataFrame, edges: pl.DataFrame, fields: Sequence[str], out: tuple[BinaryIO, BinaryIO]
) -> None:
    """The files of nodes and of relationships. Only an asserted fact has its relation as its type."""
    labels = col("types").list.eval(";" + pl.element().str.replace_all(";", "_")).list.join("")
    evidence = col("evidence").list
    status = pl.when(col("status") != ASSERTED).then(col("status").str.to_uppercase() + "_")
    node_columns = {"key:ID": col("key"), "id": col("id"), "name": col("name"), ":LABEL": "Entity" + labels}
    edge_columns = {
        ":START_ID": col("subject_key"),
        ":END_ID": col("object_key"),
        ":TYPE": pl.concat_str(status, pl.lit(_relation_names(edges)), ignore_nulls=True),
        "status": col("status"),
        **{column_of(field).replace(":", "_"): col(column_of(field)) for field in fields},
        "documents:int": col("documents"),
        "confidence:double": col("confidence"),
        "rules:string[]": col("rules").list.join(";"),
        "sentence": evidence.first().struct["sentence"],
        # An array's items can't hold its separator, as sentences do.
        "evidence": "[" + evidence.eval(pl.element().struct.json_encode()).list.join(",") + "]",
    }
    for rows, columns, stream in zip((nodes, edges), (node_columns, edge_columns), out, strict=True):
        # The importer refuses a field of several lines by default.
        rows.select(**columns).with_columns(col(pl.String).str.replace_all(r"[\r\n]", " ")).write_csv(stream)
        stream.flush()
