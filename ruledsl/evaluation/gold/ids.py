"""Labels by id: for each document, the facts (subject id, relation, object id) that it states."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import PurePath

import polars as pl
from polars import col

from ruledsl.corpus.corpus import Corpus, file_name
from ruledsl.corpus.formats.annotations import AnnotationFaults, Fact
from ruledsl.corpus.formats.records import FACT_FIELDS
from ruledsl.corpus.formats.tables import parse_table
from ruledsl.corpus.inputs import SUFFIXES, Input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.reading import documents_of
from ruledsl.corpus.skipping import Invalid
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.fields import FIELD_COLUMNS, label_column, with_fields
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA

ID_COLUMNS = ("doc_id", *FACT_FIELDS)
ID_SLOTS = {"subject": "subject_id", "object": "object_id"}


def _rows(
    corpus: Corpus, facts: Iterable[tuple[int, Sequence[str]]], fields: Sequence[str] = ()
) -> pl.DataFrame:
    """Each document's distinct facts, at its first sentence. The ids are also the slots' texts.

    Labels with no column `negated` are all asserted, so they get an empty one, which no denial equals.
    """
    firsts = corpus.document_starts.tolist()
    rows = dict.fromkeys((firsts[document], *fact) for document, fact in facts)
    schema = pl.Schema(LABELLED_SCHEMA | dict.fromkeys(fields, pl.String()))
    table = pl.DataFrame(list(rows), schema, orient="row").sort("sentence_index", maintain_order=True)
    asserted = {label_column("negated")} - {*fields}
    return table.with_columns(
        *(col(slot).alias(name) for slot, name in ID_SLOTS.items()), **dict.fromkeys(asserted, pl.lit(""))
    )


def own_facts(corpus: Corpus, source: str) -> pl.DataFrame:
    """The labels in the field `relations`. A document of several records has those of them all."""
    field = corpus.sentence_field("relations")
    labelled = dict.fromkeys(zip(corpus.document.tolist(), field.codes.tolist(), strict=True))
    try:
        facts: list[list[Fact]] = [json.loads(text or "[]") for text in field.vocabulary.strings]
        return _rows(corpus, ((document, fact) for document, code in labelled for fact in facts[code]))
    except (ValueError, TypeError, pl.exceptions.PolarsError):
        raise RuledslError("this stored corpus is damaged: its `relations` are not triples", source) from None


def id_table(data: bytes, source: str, options: ReadOptions) -> pl.DataFrame:
    """The rows of a table with ID_COLUMNS, less those that have only a document, with their `file`."""
    invalid = Invalid(options.skip_invalid, "line")
    table = parse_table(data, source, ID_COLUMNS, options.encoding, (), invalid.add)
    table = with_fields(table, data, source, options.encoding, ID_COLUMNS)
    table, whole = (
        table.filter(pl.any_horizontal(col(FACT_FIELDS) != "")),
        pl.all_horizontal(col(ID_COLUMNS) != ""),
    )
    for *cells, line in table.filter(~whole).select(*ID_COLUMNS, "line").rows():
        invalid.add(RuledslError(f"this row has no `{ID_COLUMNS[cells.index('')]}`", source, line))
    invalid.warn()
    return table.filter(whole).with_columns(file=pl.lit(source))


def annotated_table(given: Input, options: ReadOptions) -> pl.DataFrame:
    """The relations of a file of documents, as an `id_table`."""
    invalid = Invalid(options.skip_invalid)
    rows = [
        (each.meta.get("doc_id") or each.id or str(each.line), *fact, each.line, given.source)
        for each in documents_of(given, options, invalid, AnnotationFaults(options.skip_invalid))
        for fact in each.relations or ()
    ]
    invalid.warn()
    schema = dict.fromkeys(ID_COLUMNS, pl.String) | {"line": pl.Int64, "file": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def documents_by_name(corpus: Corpus) -> dict[str, list[int]]:
    """The documents that each id may mean. One that is named for its file also goes without the suffix."""
    named: dict[str, list[int]] = {}
    stems: dict[str, list[int]] = {}
    firsts = corpus.sentences[corpus.document_starts[:-1]].select("source", "doc_id")
    for document, (source, name) in enumerate(firsts.rows()):
        named.setdefault(name, []).append(document)
        # In CoNLL-U or a DocBin, the name is all that is left of the file.
        if name == file_name(source) or PurePath(name).suffix.lower() in SUFFIXES:
            stems.setdefault(PurePath(name).stem, []).append(document)
    return stems | named


def tabled_facts(table: pl.DataFrame, corpus: Corpus, options: ReadOptions) -> pl.DataFrame:
    """The labels in an `id_table`, for the documents of a corpus."""
    documents, fields = documents_by_name(corpus), table.select(FIELD_COLUMNS).columns
    # A corpus with no ids of its own gets them from the rules' dictionaries, so they can't be checked here.
    spans = corpus.spans.frame.filter(col("id") != "")
    spans = spans.with_columns(owner=corpus.document.take(corpus.sentence.take(spans["first"].to_numpy())))
    known = spans.group_by("owner").agg("id").rows_by_key("owner", unique=True)
    invalid, faults = Invalid(options.skip_invalid, "line"), AnnotationFaults(options.skip_invalid)
    facts: list[tuple[int, Sequence[str]]] = []
    keys = ["file", "doc_id", *fields]
    for (source, name, *values), rows in table.select(*keys, *FACT_FIELDS, "line").rows_by_key(keys).items():
        if len(found := documents.get(name, [])) != 1:
            cause = f"the corpus has {len(found) or 'no'} documents with the id `{name[:80]}`"
            hint = f"its first document is `{corpus.sentences['doc_id'][0]}`" if len(corpus) else None
            invalid.add(RuledslError(cause, source, rows[0][-1], None if found else hint), len(rows))
            continue
        ids = known.get(found[0], [[]])[0] if known else None
        relations = ((line, (subject, relation, target)) for subject, relation, target, line in rows)
        facts += ((found[0], (*fact, *values)) for fact in faults.facts(relations, ids, source))
    invalid.warn()
    faults.warn()
    return _rows(corpus, facts, fields)
