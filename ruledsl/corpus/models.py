"""Loading spaCy models, and choosing which of their components to run."""

from __future__ import annotations

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ruledsl.errors import RuledslError

if TYPE_CHECKING:
    from spacy.language import Language

# By factory. Any other component always runs, since the parse may depend on it.
_TAGGERS = {"tagger", "morphologizer", "attribute_ruler"}
_LEMMATIZERS = {"lemmatizer", "trainable_lemmatizer"}
_RECOGNISERS = {"ner", "beam_ner", "entity_ruler"}


def _missing(name: str) -> RuledslError:
    if not name.isidentifier():
        return RuledslError(f"--model: `{name}` is neither an installed spaCy model nor a model's folder")
    return RuledslError(
        f"the spaCy model `{name}` is not installed, and raw text needs it",
        hint=f"install it with `python -m spacy download {name}`"
        f" or `conda install -c conda-forge spacy-model-{name}`",
    )


@cache
def load_model(name: str) -> Language:
    """A model by its package name or its folder."""
    package = find_spec(name) if name.isidentifier() else None
    origin = Path(package.origin).parent if package and package.origin else None
    # Asked before spaCy is imported, so that the answer comes at once.
    if not any(folder and (folder / "meta.json").is_file() for folder in (origin, name and Path(name))):
        raise _missing(name)
    import spacy

    try:
        nlp = spacy.util.load_model_from_package(name) if origin else spacy.load(name)
    except Exception as error:  # A model is other people's code and data, which can fail in any way.
        raise RuledslError(f"the spaCy model `{name}` does not load: {error}") from None
    if not any("token.dep" in nlp.get_pipe_meta(component).assigns for component in nlp.pipe_names):
        raise RuledslError(f"the spaCy model `{name}` has no dependency parser")
    return nlp


def model_version(nlp: Language) -> str:
    return f"{nlp.meta['lang']}_{nlp.meta['name']} {nlp.meta['version']}"


def idle_components(nlp: Language, attributes: frozenset[str] | None) -> list[str]:
    """The components that neither the parse nor these node attributes need."""
    if attributes is None:
        return []
    idle: set[str] = set()
    factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    if "ent" not in attributes:
        idle |= _RECOGNISERS
    # An entity ruler's patterns may test any attribute.
    if "ent" not in attributes or "entity_ruler" not in factories.values():
        if "lemma" not in attributes:
            idle |= _LEMMATIZERS
        if attributes <= {"form", "lower", "dep", "ent"}:
            idle |= _TAGGERS
    return [name for name, factory in factories.items() if factory in idle]
