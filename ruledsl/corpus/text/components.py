"""What each component of a spaCy pipeline may read and write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from spacy.language import Language

# Annotations are named as a corpus's columns. Two more are the tree with its tokens and sentences,
# which is always wanted, and what only custom code can read.
_PARSE, CUSTOM = "parse", "custom"
TAGS = frozenset({"tag", "pos", "feats"})
EVERYTHING = TAGS | {"lemma", "ent", _PARSE, CUSTOM}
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
_RULE_BASED = {"lemmatizer": {"lemma"}, "entity_ruler": {"ent"}, "ruledsl": {CUSTOM}}


class Effects(NamedTuple):
    reads: Iterable[str] = EVERYTHING
    writes: Iterable[str] = EVERYTHING


def _annotations(attributes: Iterable[object]) -> Iterator[str]:
    """The annotations behind some of spaCy's token attributes. An extension or a number may be any."""
    for attribute in attributes:
        if not isinstance(attribute, str) or attribute == "_":
            yield from EVERYTHING
        else:
            name = attribute.upper()
            yield "ent" if name.startswith("ENT_") else _COLUMNS.get(name, _PARSE)


def _needs_white_space(pattern: Iterable[Mapping[str, object]]) -> bool:
    return any(token.get("IS_SPACE") is True and "OP" not in token for token in pattern)


def _ruler_effects(ruler: Any) -> Effects:
    # Stock models set DEP on white-space tokens, and evenly spaced text has none.
    rules = [rule for rule in ruler.patterns if not all(map(_needs_white_space, rule["patterns"]))]
    tested = {key for rule in rules for pattern in rule["patterns"] for token in pattern for key in token}
    return Effects(_annotations(tested), _annotations({key for rule in rules for key in rule["attrs"]}))


def _is_stock(config: Mapping[str, Any]) -> bool:
    """Whether a network is built from spaCy's own architectures alone."""
    return all(
        _is_stock(value)
        if isinstance(value, Mapping)
        else not key.startswith("@") or value.startswith(("spacy.", "spacy-"))
        for key, value in config.items()
    )


def effects(nlp: Language, name: str) -> Effects:
    """What a component may read and write. For one that is not known, that is everything."""
    factory = nlp.get_pipe_meta(name).factory
    component: Any = nlp.get_pipe(name)
    # Custom code can be registered under a stock name.
    if not type(component).__module__.startswith(("spacy.", "ruledsl.")):
        return Effects()
    if factory == "attribute_ruler":
        return _ruler_effects(component)
    if factory in _RULE_BASED:
        return Effects(writes=_RULE_BASED[factory])
    if factory in _TRAINED and _is_stock(nlp.get_pipe_config(name)["model"]):
        features = (each for layer in component.model.walk() for each in layer.attrs.get("columns", ()))
        return Effects(_annotations(features), _TRAINED[factory])
    return Effects()
