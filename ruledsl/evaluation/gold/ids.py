"""Labels by id: for each document, the facts (subject id, relation, object id) that it states."""

from __future__ import annotations

import json
from collections.abc import Iterable

import polars as pl
from polars import col

from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.annotations import AnnotationFaults, Fact
from ruledsl.corpus.formats.records import FACT_FIELDS
from ruledsl.corpus.formats.tables import parse_table
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA

ID_COLUMNS = ("doc_id", *FACT_FIELDS)
ID_SLOTS = {"subject": "subject_id", "object": "object_id"}


def _rows(corpus: Corpus, facts: Iterable[tuple[int, Fact]]) -> pl.DataFrame:
    """Each document's distinct facts, at its first sentence. The ids are also the slots' texts."""
    firsts = corpus.document_starts.tolist()
    rows = dict.fromkeys((firsts[document], *fact) for document, fact in facts)
    table = pl.DataFrame(list(rows), LABELLED_SCHEMA, orient="row").sort(
        "sentence_index", maintain_order=True
    )
    return table.with_columns(col(slot).alias(name) for slot, name in ID_SLOTS.items())


def own_facts(corpus: Corpus, source: str) -> pl.DataFrame:
    """The labels in the field `relations`. A document of several records has those of them all."""
    field = corpus.sentence_field("relations")
    labelled = dict.fromkeys(zip(corpus.document.tolist(), field.codes.tolist(), strict=True))
    try:
        facts = [json.loads(text or "[]") for text in field.vocabulary.strings]
        return _rows(corpus, ((document, fact) for document, code in labelled for fact in facts[code]))
    except (ValueError, TypeError, pl.exceptions.PolarsError):
        raise RuledslError("this stored corpus is damaged: its `relations` are not triples", source) from None


def id_table(data: bytes, source: str, options: ReadOptions) -> pl.DataFrame:
    """The rows of a table with ID_COLUMNS, less those that have only a document."""
    invalid = Invalid(options.skip_invalid, "line")
    table = parse_table(data, source, ID_COLUMNS, options.encoding, (), invalid.add)
    table, whole = (
        table.filter(pl.any_horizontal(col(FACT_FIELDS) != "")),
        pl.all_horizontal(col(ID_COLUMNS) != ""),
    )
    for *cells, line in table.filter(~whole).rows():
        invalid.add(RuledslError(f"this row has no `{ID_COLUMNS[cells.index('')]}`", source, line))
    invalid.warn()
    return table.filter(whole)


def tabled_facts(table: pl.DataFrame, corpus: Corpus, source: str, options: ReadOptions) -> pl.DataFrame:
    """The labels in an `id_table`, for the documents of a corpus."""
    documents: dict[str, list[int]] = {}
    for document, name in enumerate(corpus.sentences["doc_id"].gather(corpus.document_starts[:-1])):
        documents.setdefault(name, []).append(document)
    # A corpus with no ids of its own gets them from the rules' dictionaries, so they can't be checked here.
    spans = corpus.spans.frame.filter(col("id") != "")
    spans = spans.with_columns(owner=corpus.document.take(corpus.sentence.take(spans["first"].to_numpy())))
    known = spans.group_by("owner").agg("id").rows_by_key("owner", unique=True)
    invalid, faults = Invalid(options.skip_invalid, "line"), AnnotationFaults(options.skip_invalid)
    facts: list[tuple[int, Fact]] = []
    for name, rows in table.rows_by_key("doc_id").items():
        if len(found := documents.get(name, [])) != 1:
            cause = f"the corpus has {len(found) or 'no'} documents with the id `{name[:80]}`"
            invalid.add(RuledslError(cause, source, rows[0][-1]), len(rows))
            continue
        ids = known.get(found[0], [[]])[0] if known else None
        relations = ((line, (subject, relation, target)) for subject, relation, target, line in rows)
        facts += ((found[0], fact) for fact in faults.facts(relations, ids, source))
    invalid.warn()
    faults.warn()
    return _rows(corpus, facts)
