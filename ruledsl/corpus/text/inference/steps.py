"""Finding the quicker equivalent of a pipeline's component."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spacy import pipeline
from spacy.lang.en.lemmatizer import EnglishLemmatizer
from spacy.lang.es.lemmatizer import SpanishLemmatizer
from spacy.language import Language
from thinc.api import NumpyOps

from ruledsl.corpus.text.components import is_stock_network
from ruledsl.corpus.text.inference import encoder, entities, parser, ruler, tagging
from ruledsl.corpus.text.inference.batch import Step, UnrecognisedError

# By exact class, since a subclass may do anything.
_NETWORKS: dict[type, Callable[[Any], Step]] = {
    pipeline.Tok2Vec: encoder.tok2vec,
    pipeline.Tagger: tagging.tagger,
    pipeline.Morphologizer: tagging.morphologizer,
    pipeline.EditTreeLemmatizer: tagging.edit_tree_lemmatizer,
    pipeline.DependencyParser: parser.ColumnParser,
    pipeline.EntityRecognizer: entities.ColumnRecognizer,
}
_RULE_BASED: dict[type, Callable[[Any], Step]] = {
    pipeline.AttributeRuler: ruler.ColumnRuler,
    pipeline.Lemmatizer: tagging.lemmatizer,
    EnglishLemmatizer: tagging.lemmatizer,
    SpanishLemmatizer: tagging.contextual_lemmatizer,
}


def equivalent(nlp: Language, name: str) -> Step | None:
    """A step that annotates as the component does, if it is of a kind that is recognised."""
    component: Any = nlp.get_pipe(name)
    make = _RULE_BASED.get(type(component))
    # Other kinds of `ops` run on a GPU or already have a quicker BLAS.
    if type(component) in _NETWORKS and type(component.model.ops) is NumpyOps:
        make = _NETWORKS[type(component)] if is_stock_network(nlp.get_pipe_config(name)["model"]) else None
    try:
        return make(component) if make else None
    except UnrecognisedError:
        return None
