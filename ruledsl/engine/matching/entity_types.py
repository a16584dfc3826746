"""Reading the tables and ontologies that a program's `entities` lines name."""

from __future__ import annotations

import warnings
from functools import cache
from typing import TYPE_CHECKING

import polars as pl
from polars import col

from ruledsl.compiler import ir
from ruledsl.compiler.loading import is_ontology
from ruledsl.corpus.dictionaries import Dictionary, read_terms, with_homonyms
from ruledsl.corpus.entities import TypeDictionary
from ruledsl.errors import RuledslWarning, abridged
from ruledsl.syntax.source import Diagnostic, RuleError, Span
from ruledsl.syntax.spelling import nearest

if TYPE_CHECKING:
    from ruledsl.corpus.knowledge.dictionary import OntologyTerms


def dictionaries(entities: ir.Entities) -> list[TypeDictionary]:
    """The dictionaries of the types that are tested, read on first use."""
    if entities.loaded is None:

        @cache
        def ontology(*files: str) -> OntologyTerms:
            from ruledsl.corpus.knowledge.dictionary import OntologyTerms

            return OntologyTerms(files, entities.language)

        found = []
        for kind, name in {name.lower(): name for name, _ in reversed(entities.dictionaries)}.items():
            files = [file for own, file in entities.dictionaries if own.lower() == kind]
            tables = [read_terms(file) for file in files if kind in entities.types and not is_ontology(file)]
            if ontologies := [*filter(is_ontology, files)]:
                found.append(_of_class(name, ontology(*ontologies), tables, entities))
            elif tables:
                found.append(TypeDictionary(name, Dictionary(*pl.concat(tables))))
        entities.loaded = found
    loaded: list[TypeDictionary] = entities.loaded
    return loaded


def _of_class(
    name: str, ontology: OntologyTerms, tables: list[pl.DataFrame], entities: ir.Entities
) -> TypeDictionary:
    place = entities.places[name.lower()]
    if not (names := ontology.class_names(name)):
        raise RuleError([_unknown_class(name, place, set(ontology.class_names()))])
    terms, kinds = ontology.terms(name), ontology.kinds(name, entities.types)
    if terms.is_empty() and not tables:
        message = f"{place.source.name}:{place.line}: the class `{name}` has no instance and no subclass"
        warnings.warn(message, RuledslWarning, stacklevel=2)
    # A term of no tested kind keeps a row, so that it is not taken for a table's.
    classes = terms.join(kinds, on="class", how="left").select("id", "type", "iri", col("kind").fill_null(""))
    classes = classes.sort("iri").unique(["id", "kind"], keep="first", maintain_order=True)
    dictionary = Dictionary(*pl.concat([*tables, with_homonyms(terms)]))
    return TypeDictionary(name, dictionary, classes, ontology.subtypes(kinds), names)


def _unknown_class(name: str, place: Span, known: set[str]) -> Diagnostic:
    close: list[str] = []
    while len(close) < 3 and (other := nearest(name, known.difference(close))):
        close.append(other)
    hint = f"did you mean {' or '.join(f'`{each}`' for each in close)}?"
    hint = hint if close else f"it has {', '.join(abridged(sorted(known), 8))}"
    return Diagnostic("unknown-entity", f"the ontology has no class `{name}`", place, hint)
