"""Loading spaCy models, and choosing which of their components to run."""

from __future__ import annotations

import json
from functools import cache
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ruledsl.errors import RuledslError
from ruledsl.language.ast import stored_column

if TYPE_CHECKING:
    from spacy.language import Language

# By factory. Any other component always runs, since the parse may depend on it.
_TAGGERS = {"tagger", "morphologizer", "attribute_ruler"}
_LEMMATIZERS = {"lemmatizer", "trainable_lemmatizer"}
_RECOGNISERS = {"ner", "beam_ner", "entity_ruler"}
_NEW_STRINGS = 300_000


def _missing(name: str) -> RuledslError:
    if not name.isidentifier():
        return RuledslError(f"--model: `{name}` is neither an installed spaCy model nor a model's folder")
    return RuledslError(
        f"the spaCy model `{name}` is not installed, and raw text needs it",
        hint=f"install it with `python -m spacy download {name}`"
        f" or `conda install -c conda-forge spacy-model-{name}`",
    )


def _package(name: str) -> Path | None:
    package = find_spec(name) if name.isidentifier() else None
    return Path(package.origin).parent if package and package.origin else None


def _folder(name: str) -> Path:
    """Found without importing spaCy, so that a missing model or a cached parse is known at once."""
    for folder in (_package(name), Path(name) if name else None):
        if folder and (folder / "meta.json").is_file():
            return folder
    raise _missing(name)


@cache
def describe_model(name: str) -> tuple[str, str]:
    """A model's name and version, and a stamp that changes whenever its parses might."""
    folder = _folder(name)
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
        version = f"{meta['lang']}_{meta['name']} {meta['version']}"
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RuledslError(f"the spaCy model `{name}` does not load: meta.json: {error}") from None
    # A model that is trained again often keeps its version.
    spacy = _package("spacy") or folder
    files = [spacy / "about.py", *sorted(p for p in folder.rglob("*") if p.is_file() and p.suffix != ".pyc")]
    return version, repr(
        [version, *((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files)]
    )


_LOADED: dict[str, tuple[Language, int]] = {}


def is_loaded(name: str) -> bool:
    return name in _LOADED


def load_model(name: str) -> Language:
    """A model by its package name or its folder."""
    # spaCy keeps every string that it meets, so a long run starts afresh now and then.
    if name not in _LOADED or len(_LOADED[name][0].vocab.strings) > _LOADED[name][1] + _NEW_STRINGS:
        nlp = _load(name)
        _LOADED[name] = nlp, len(nlp.vocab.strings)
    return _LOADED[name][0]


def _load(name: str) -> Language:
    origin = _folder(name) == _package(name)
    import spacy

    try:
        nlp = spacy.util.load_model_from_package(name) if origin else spacy.load(name)
    except Exception as error:  # A model is other people's code and data, which can fail in any way.
        raise RuledslError(f"the spaCy model `{name}` does not load: {error}") from None
    if not any("token.dep" in nlp.get_pipe_meta(component).assigns for component in nlp.pipe_names):
        raise RuledslError(f"the spaCy model `{name}` has no dependency parser")
    return nlp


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
        """These needs, then every other whose parse would serve."""
        return [Needs(*needs) for needs in product(*([True] if need else [False, True] for need in self))]


def idle_components(nlp: Language, needs: Needs) -> list[str]:
    """The components that neither the parse nor these annotations need."""
    idle = {"ruledsl"}
    factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    if not needs.entities:
        idle |= _RECOGNISERS
    # An entity ruler's patterns may test any attribute.
    if not needs.entities or "entity_ruler" not in factories.values():
        if not needs.lemmas:
            idle |= _LEMMATIZERS
        if not needs.tags:
            idle |= _TAGGERS
    return [name for name, factory in factories.items() if factory in idle]
