"""Identifying spaCy models by their files, and loading them."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from functools import lru_cache
from hashlib import file_digest, sha256
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ruledsl.errors import RuledslError

if TYPE_CHECKING:
    from spacy.language import Language

_NEW_STRINGS = 300_000  # that a model may gather before it is loaded afresh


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
    """A model's folder, found without importing spaCy, so that a cached parse never waits for that."""
    for folder in (_package(name), Path(name) if name else None):
        if folder and (folder / "meta.json").is_file():
            return folder
    raise _missing(name)


class Model(NamedTuple):
    """The identity of a spaCy model, as its files were at one moment."""

    name: str  # a package or a folder
    language: str
    version: str  # with its own name, as in "en_core_web_sm 3.8.0"
    digest: str  # of its files and spaCy's version, so it is the same on every machine that has them


def _files(folder: Path) -> dict[str, Path]:
    """The files that decide a model's parses, by names that don't depend on where it is installed."""
    files = {"<spacy>": spacy / "about.py"} if (spacy := _package("spacy")) else {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        files |= {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}
    return files


@lru_cache(1024)
def _file_digest(path: Path, _state: tuple[int, ...]) -> str:
    """A file's digest. `_state` is part of the cache key, so that a changed file is read again."""
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def _digest(folder: Path) -> str:
    """A digest of the contents, since a model that is trained again often keeps its version and sizes."""
    digests = []
    for name, path in sorted(_files(folder).items()):
        status = path.stat()
        state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        digests.append((name, _file_digest(path, state)))
    return sha256(ascii(digests).encode()).hexdigest()


def describe_model(name: str) -> Model:
    """The model that has this name now."""
    folder = _folder(name)
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
        return Model(name, meta["lang"], f"{meta['lang']}_{meta['name']} {meta['version']}", _digest(folder))
    except OSError as error:
        raise RuledslError(f"the spaCy model `{name}` does not load: {error}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise RuledslError(f"the spaCy model `{name}` does not load: meta.json: {error}") from None


class _LoadedModel(NamedTuple):
    """A loaded pipeline, and the model that it came from."""

    model: Model
    nlp: Language
    strings: int  # how many its vocabulary had at first


_LOADED: dict[str, _LoadedModel] = {}


def is_loaded(model: Model) -> bool:
    return model.name in _LOADED and _LOADED[model.name].model == model


def load_model(name: str) -> Language:
    """A model by its package name or its folder."""
    return load_exactly(describe_model(name))


def load_exactly(model: Model) -> Language:
    """Load a model that another process may have identified. It is refused if its files differ."""
    held = _LOADED.get(model.name)
    # spaCy keeps every string that it meets, so a long run starts afresh now and then.
    if held and held.model == model and len(held.nlp.vocab.strings) <= held.strings + _NEW_STRINGS:
        return held.nlp
    _check_unchanged(model)
    nlp = _load(model.name)
    _check_unchanged(model)  # It may have been saved again meanwhile.
    _LOADED[model.name] = _LoadedModel(model, nlp, len(nlp.vocab.strings))
    return nlp


def _check_unchanged(model: Model) -> None:
    # This may run on a worker, where the usual advice to install the model would mislead.
    with suppress(RuledslError):
        if describe_model(model.name) == model:
            return
    raise RuledslError(
        f"the spaCy model `{model.name}` changed during this run, or a worker lacks this version of it",
        hint="run the command again; Dask workers need the same model files and spaCy version as you",
    )


def _load(name: str) -> Language:
    is_package = _folder(name) == _package(name)
    import spacy

    try:
        nlp = spacy.util.load_model_from_package(name) if is_package else spacy.load(name)
    except Exception as error:  # A model is other people's code and data, which can fail in any way.
        raise RuledslError(f"the spaCy model `{name}` does not load: {error}") from None
    if not any("token.dep" in nlp.get_pipe_meta(component).assigns for component in nlp.pipe_names):
        raise RuledslError(f"the spaCy model `{name}` has no dependency parser")
    # The tokeniser stops remembering how it split words after the first 10,000.
    if isinstance(nlp.tokenizer, spacy.tokenizer.Tokenizer):
        nlp.tokenizer.max_cache_size = _NEW_STRINGS
    return nlp
