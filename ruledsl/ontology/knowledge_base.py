"""The knowledge base: the Turtle file that `learn` writes, and that a later run reads and extends."""

from __future__ import annotations

import os
from collections.abc import Iterator, Set
from itertools import product
from pathlib import Path
from urllib.parse import quote

import polars as pl
from polars import col

from ruledsl.corpus.knowledge.axioms import table
from ruledsl.corpus.knowledge.statements import Statements
from ruledsl.corpus.knowledge.vocabularies import LEARN, OWL, RDF, RDFS
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, os_errors
from ruledsl.ontology.evidence.clues import SCHEMA

PLACE = ("source", "sentence_id", "sentence")

_CLUE = {name: kind for name, kind in SCHEMA.items() if name not in ("term", "place", "other")}
_HEAD = f"""@prefix learn: <{LEARN.namespace}> .
@prefix rdf: <{RDF.namespace}> .
@prefix rdfs: <{RDFS.namespace}> .

learn:base learn:version 1 .
"""
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}


def term_iri(name: str) -> str:
    return "urn:ruledsl:term:" + quote(name, safe="")


def is_base(path: StrPath) -> bool:
    """Whether a file is one that `learn` wrote."""
    with os_errors(path):
        return (
            Path(path).is_file() and f"@prefix learn: <{LEARN.namespace}>".encode() in Path(path).read_bytes()
        )


def learned_terms(rdf: Statements) -> pl.DataFrame:
    """The `iri` and `name` of each term of an earlier run. One whose type was edited is known for good."""
    rows = (
        (term, name)
        for term, classes in rdf.of(LEARN.learnedClass).items()
        if set(rdf.values(term, RDF.type)) <= {*classes, OWL.NamedIndividual}
        for name in rdf.texts(term, RDFS.label)[:1]
    )
    return table(rows, iri=pl.String, name=pl.String)


def stored_clues(rdf: Statements, terms: pl.DataFrame) -> pl.DataFrame:
    """The clues that earlier runs found for each `term` with this `iri`."""
    fields = (LEARN.source, LEARN.sentenceId, LEARN.sentence)
    rows = []
    for term, iri in terms.select("term", "iri").iter_rows():
        for node in rdf.values(iri, LEARN.evidence):
            place = [next(iter(rdf.texts(node, field)), "") for field in fields]
            rows += [(term, *place, clues) for clues in rdf.texts(node, LEARN.clues)]
    found = table(rows, term=pl.Int64, **dict.fromkeys([*PLACE, "clues"], pl.String))
    try:
        found = found.with_columns(col("clues").str.json_decode(pl.List(pl.Struct(_CLUE))))
    except pl.exceptions.PolarsError:
        hint = "restore the file, or remove the edited learn:evidence"
        raise RuledslError("a learn:clues value is damaged", ", ".join(_bases(rdf)), hint=hint) from None
    return found.explode("clues", empty_as_null=False).unnest("clues").drop_nulls()


def _bases(rdf: Statements) -> dict[str, pl.DataFrame]:
    """The triples of each input file that is a knowledge base."""
    return {file: triples for file, triples in rdf.files.items() if (triples["subject"] == LEARN.base).any()}


def _stated(rdf: Statements, statements: Set[str]) -> set[tuple[str, ...]]:
    """The triples that some rdf:Statement nodes describe."""
    places = RDF.subject, RDF.predicate, RDF.object
    return {
        triple
        for node in statements
        for triple in product(*(rdf.values(node, each) + rdf.texts(node, each) for each in places))
    }


def _kept(rdf: Statements, renewed: set[str]) -> str:
    """What earlier knowledge bases hold, less what this run has worked out afresh."""
    from ruledsl.corpus.knowledge.rdf import as_turtle

    statements = {node for node, term in rdf.pairs(LEARN.about) if term in renewed}
    evidence = {node for term in renewed for node in rdf.values(term, LEARN.evidence)}
    stale = _stated(rdf, statements) - _stated(rdf, rdf.of(LEARN.about).keys() - statements)
    for term in renewed:
        stale.update((term, RDFS.label, name) for name in rdf.texts(term, RDFS.label)[:1])
        for predicate in RDF.type, LEARN.learnedClass, LEARN.evidence:
            stale.update((term, predicate, value) for value in rdf.values(term, predicate))
    gone = {*statements, *evidence, LEARN.base}
    triples = (triple for each in _bases(rdf).values() for triple in each.iter_rows())
    return as_turtle((t for t in triples if t[0] not in gone and t[:3] not in stale), learn=LEARN.namespace)


def _text(value: pl.Expr) -> pl.Expr:
    return pl.format('"{}"', value.str.replace_many(_ESCAPES))


def _iri(iris: pl.Series) -> pl.Series:
    """IRIs in brackets. RDFLib reads some, with spaces for one, that Turtle does not allow."""
    distinct = iris.drop_nulls().unique()
    safe = [
        "<" + "".join(quote(c) if c <= " " or c in '<>"{}|^`\\' else c for c in iri) + ">" for iri in distinct
    ]
    return iris.replace_strict(distinct, safe, default=None, return_dtype=pl.String)


def _sources(rdf: Statements, path: StrPath) -> Iterator[str]:
    """Where the ontology's files are, from the folder of the knowledge base."""
    for file in (Path(file).resolve() for file in rdf.files if file not in _bases(rdf)):
        folder = Path(path).resolve().parent
        place = Path(os.path.relpath(file, folder)).as_posix() if file.drive == folder.drive else file.name
        yield f'learn:base learn:ontology "{quote(place)}" .\n'


def turtle(
    rdf: Statements, path: StrPath, terms: pl.DataFrame, clues: pl.DataFrame, facts: pl.DataFrame
) -> Iterator[str]:
    """The knowledge base to be saved at `path`, in parts.

    `terms` has the term, name, iri and class; `clues` and `facts` have their sentences.
    """
    yield _HEAD
    yield from _sources(rdf, path)
    terms = terms.with_columns(_iri(terms["iri"]), _iri(terms["class"]))
    place = pl.format(
        "learn:sentence {} ;\n        learn:source {} ; learn:sentenceId {}",
        *(_text(col(name)) for name in ("sentence", "source", "sentence_id")),
    )
    evidence = (
        clues.group_by("term", *PLACE, maintain_order=True)
        .agg(clues=pl.struct(*_CLUE).struct.json_encode().str.join(","))
        .with_columns(clues=_text(pl.format("[{}]", "clues")))
        .group_by("term")
        .agg(
            evidence=pl.format(
                " ;\n    learn:evidence [ {} ;\n        learn:clues {} ]", place, "clues"
            ).str.join()
        )
    )
    facts = facts.with_columns(_iri(facts[name]) for name in ("property", "filler_iri"))
    facts = facts.join(terms.select("term", "iri"), on="term", maintain_order="left")
    filler = pl.coalesce("filler_iri", _text(col("filler")))
    triple = (
        pl.when("is_subject").then("iri").otherwise(filler),
        col("property"),
        pl.when("is_subject").then(filler).otherwise("iri"),
    )
    reified = "[] a rdf:Statement ; rdf:subject {} ; rdf:predicate {} ; rdf:object {} ;\n"
    named = col("filler_iri").is_not_null() & (col("other") < 0)
    for lines in (
        terms.join(evidence, on="term", how="left", maintain_order="left").select(
            pl.format(
                "\n{} a {} ;\n    rdfs:label {} ;\n    learn:learnedClass {}{} .\n",
                *("iri", "class", _text(col("name")), "class", col("evidence").fill_null("")),
            )
        ),
        facts.select(pl.format("\n{} {} {} .", *triple).unique(maintain_order=True)),
        facts.filter(named).select(
            pl.format("\n{} rdfs:label {} .", "filler_iri", _text(col("filler"))).unique(maintain_order=True)
        ),
        facts.select(pl.format("\n\n" + reified + "        learn:about {} ; {} .", *triple, "iri", place)),
    ):
        yield lines.to_series().str.join().item()
    yield "\n\n" + _kept(rdf, {iri[1:-1] for iri in terms["iri"]})
