"""Choosing which components of a spaCy pipeline to run, from what each may read and write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from ruledsl.syntax.attributes import stored_column

if TYPE_CHECKING:
    from spacy.language import Language

# Annotations have the names of a corpus's columns, and there are two more. _PARSE is the tokens, sentences
# and trees, which are always wanted. _CUSTOM is whatever only custom code can read.
_PARSE, _CUSTOM = "parse", "custom"
_TAGS = frozenset({"tag", "pos", "feats"})
_EVERYTHING = _TAGS | {"lemma", "ent", _PARSE, _CUSTOM}
_COLUMNS = {"TAG": "tag", "POS": "pos", "MORPH": "feats", "LEMMA": "lemma"}

# What spaCy's own components write, by factory. The trained ones read their network's features.
_TRAINED = {
    "tok2vec": {_PARSE},
    "parser": {_PARSE},
    "beam_parser": {_PARSE},
    "senter": {_PARSE},
    "tagger": {"tag"},
    "morphologizer": {"pos", "feats"},
    "trainable_lemmatizer": {"lemma"},
    "ner": {"ent"},
    "beam_ner": {"ent"},
}
_RULE_BASED = {"lemmatizer": {"lemma"}, "entity_ruler": {"ent"}, "ruledsl": {_CUSTOM}}


class _Access(NamedTuple):
    """The annotations that a component may read and write."""

    reads: Iterable[str] = _EVERYTHING
    writes: Iterable[str] = _EVERYTHING


def _annotations(attributes: Iterable[object]) -> Iterator[str]:
    """The annotations behind some of spaCy's token attributes. An extension or a number may be any."""
    for attribute in attributes:
        if not isinstance(attribute, str) or attribute == "_":
            yield from _EVERYTHING
        else:
            name = attribute.upper()
            yield "ent" if name.startswith("ENT_") else _COLUMNS.get(name, _PARSE)


def _needs_white_space(pattern: Iterable[Mapping[str, object]]) -> bool:
    return any(token.get("IS_SPACE") is True and "OP" not in token for token in pattern)


def _ruler_access(ruler: Any) -> _Access:
    # Stock models set DEP on white-space tokens, and evenly spaced text has none.
    rules = [rule for rule in ruler.patterns if not all(map(_needs_white_space, rule["patterns"]))]
    tested = {key for rule in rules for pattern in rule["patterns"] for token in pattern for key in token}
    return _Access(_annotations(tested), _annotations({key for rule in rules for key in rule["attrs"]}))


def is_stock_network(config: Mapping[str, Any]) -> bool:
    """Whether a network is built from spaCy's own architectures alone."""
    return all(
        is_stock_network(value)
        if isinstance(value, Mapping)
        else not key.startswith("@") or value.startswith(("spacy.", "spacy-"))
        for key, value in config.items()
    )


def _access(nlp: Language, name: str) -> _Access:
    """What a component may read and write. For one that is not known, that is everything."""
    factory = nlp.get_pipe_meta(name).factory
    component: Any = nlp.get_pipe(name)
    # Custom code can be registered under a stock name.
    if not type(component).__module__.startswith(("spacy.", "ruledsl.")):
        return _Access()
    if factory == "attribute_ruler":
        return _ruler_access(component)
    if factory in _RULE_BASED:
        return _Access(writes=_RULE_BASED[factory])
    if factory in _TRAINED and is_stock_network(nlp.get_pipe_config(name)["model"]):
        features = (each for layer in component.model.walk() for each in layer.attrs.get("columns", ()))
        return _Access(_annotations(features), _TRAINED[factory])
    return _Access()


class Needs(NamedTuple):
    """Which annotations are wanted beside the parse."""

    tags: bool
    lemmas: bool
    entities: bool

    @classmethod
    def of(cls, attributes: frozenset[str] | None) -> Needs:
        if attributes is None:
            return cls(True, True, True)
        columns = set(map(stored_column, attributes))
        return cls(not columns <= {"form", "dep", "ent"}, "lemma" in columns, "ent" in columns)

    def or_more(self) -> list[Needs]:
        """These needs, then each superset of them."""
        return [Needs(*needs) for needs in product(*([True] if need else [False, True] for need in self))]

    def unwanted(self) -> set[str]:
        """The columns that may be left empty."""
        groups = _TAGS, {"lemma"}, {"ent", "iob"}
        return {column for need, group in zip(self, groups, strict=True) if not need for column in group}


def idle_components(nlp: Language, needs: Needs) -> list[str]:
    """The components that write nothing that is wanted, and nothing that a later one that runs may read."""
    wanted = set(_EVERYTHING - needs.unwanted() - {_CUSTOM})
    idle = []
    for name in reversed(nlp.pipe_names):
        reads, writes = _access(nlp, name)
        if wanted.isdisjoint(writes):
            idle.append(name)
        else:
            wanted.update(reads)
    return idle[::-1]
