"""Derived token attributes, such as `lower`, `shape` and `norm`. They mean what spaCy means by them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any
from unicodedata import category

import numpy as np

from ruledsl.arrays import Bools, Ints, offsets, ranges, row_keys
from ruledsl.corpus.columns import Column, Vocabulary, encode
from ruledsl.corpus.heads import projective
from ruledsl.corpus.options import DEFAULT_MODEL
from ruledsl.corpus.text.models import load_model
from ruledsl.syntax.attributes import FLAGS, FROM_FORM

if TYPE_CHECKING:
    from spacy.language import Language

    from ruledsl.corpus.corpus import Corpus

# These are computed without spaCy, which is slow to import.
_PLAIN: dict[str, Callable[[str], object]] = {
    "lower": str.lower,
    "length": len,
    "prefix": lambda form: form[:1],
    "suffix": lambda form: form[-3:],
    "is_alpha": str.isalpha,
    "is_ascii": str.isascii,
    "is_digit": str.isdigit,
    "is_lower": str.islower,
    "is_title": str.istitle,
    "is_upper": str.isupper,
    "is_punct": lambda form: all(category(character).startswith("P") for character in form),
}
# Every sentence has these, whether or not its input has comments.
_OWN_COMMENTS = {"meta.sent_id": "sentence_id", "meta.text": "sentence"}
_RANGE = re.compile(r"^(\d+)-(\d+)\t([^\t]*)", re.MULTILINE)
# A piece of a tokenizer's special case, between its neighbours there; "" where it has none.
Piece = tuple[str, str, str]


def derive(corpus: Corpus, attribute: str) -> Column:
    """An attribute that is not stored, worked out once for each distinct string."""
    if attribute == "space":
        return flag(corpus.space)
    if attribute == "first":
        return flag(corpus.is_first)
    if attribute == "iob":
        return _iob(corpus)
    if attribute == "norm":
        return _norm(corpus)
    if attribute == "section":
        return (
            corpus.sentence_field("section").map(lambda name: name or "body").repeat(np.diff(corpus.starts))
        )
    if attribute == "token_id":
        return _token_ids(corpus)
    if attribute == "surface":
        return _surface(corpus)
    if attribute == "projective":
        return flag(projective(corpus.head))
    holder, dot, key = attribute.partition(".")
    if attribute.lower() in _OWN_COMMENTS:
        own = corpus.sentences[_OWN_COMMENTS[attribute.lower()]]
        return Column.of_rows(own).repeat(np.diff(corpus.starts))
    if dot and holder == "meta":
        return corpus.sentence_field("meta").map(lambda meta: _meta(meta, key)).repeat(np.diff(corpus.starts))
    if dot and holder == "misc":
        return corpus.column("misc").map(lambda misc: feature(misc, key))
    if attribute.islower() and attribute not in FROM_FORM:  # an optional column that this corpus lacks
        return Column.constant("", len(corpus.head))
    if attribute not in FROM_FORM:
        return corpus.columns["feats"].map(lambda feats: feature(feats, attribute))
    value = _PLAIN.get(attribute) or _getter(_model(corpus), attribute)
    if attribute in FLAGS:
        return corpus.columns["form"].map(lambda form: "yes" if form and value(form) else "no")
    return corpus.columns["form"].map(lambda form: str(value(form)))


def flag(holds: Bools) -> Column:
    return Column.encoded(holds.astype(np.int32), Vocabulary(["no", "yes"]))


def feature(feats: str, name: str) -> str:
    return f"|{feats}".partition(f"|{name}=")[2].partition("|")[0]


def with_feature(feats: str, name: str, value: str) -> str:
    """A FEATS or MISC field with one item changed, added in alphabetical order, or removed if it is empty.

    >>> with_feature("Case=Nom|Person=3", "Number", "Sing"), with_feature("Case=Nom", "Case", "")
    ('Case=Nom|Number=Sing|Person=3', '')
    """
    items = [item for item in feats.split("|") if item not in ("", "_")]
    keys = [item.partition("=")[0] for item in items]
    later = (i for i, key in enumerate(keys) if key.lower() > name.lower())
    at = keys.index(name) if name in keys else next(later, len(keys))
    items[at : at + (name in keys)] = [f"{name}={value}"] if value else []
    return "|".join(items)


def _token_ids(corpus: Corpus) -> Column:
    sizes, steps = np.diff(corpus.starts), np.ones(len(corpus.head), np.int32)
    steps[corpus.starts[:-1]] = 1 - np.append(1, sizes)[:-1]
    names = Vocabulary([str(n + 1) for n in range(sizes.max(initial=0))])
    column = Column.encoded(steps.cumsum(out=steps), names)
    column.counts = len(sizes) - np.bincount(sizes).cumsum()[:-1]
    return column


def _surface(corpus: Corpus) -> Column:
    """The form of the multiword token that each word is in, or else its own."""
    form, (first, last, fused) = corpus.columns["form"], corpus.contractions
    # A range that merely joins its words' forms, as "don't", is no contraction.
    rows = corpus.sentence_field("other_rows")
    listed = [_RANGE.findall(lines) for lines in rows.vocabulary.strings]
    counts, every = np.array([*map(len, listed)], np.intp), [*chain.from_iterable(listed)]
    sentence, which = ranges(offsets(counts).take(rows.codes), counts.take(rows.codes))
    low, high = np.array([(int(a), int(b)) for a, b, _ in every], np.intp).reshape(-1, 2)[which].T
    before, end = corpus.starts.take(sentence) - 1, corpus.starts.take(sentence + 1) - 1
    first, last = np.append(first, before + low), np.append(last, np.minimum(before + high, end))
    known, vocabulary = encode([*form.vocabulary.strings, *fused.vocabulary.strings, *(t for *_, t in every)])
    own = known[len(form.vocabulary) :].take(np.append(fused.codes, len(fused.vocabulary) + which))
    codes = form.codes.astype(np.int32)  # The forms come first, and keep their codes.
    run, word = ranges(first, np.maximum(last - first + 1, 0))
    codes[word] = own.take(run)
    return Column.encoded(codes, vocabulary)


def _meta(fields: str, key: str) -> str:
    """A field's value on one line. Its name is taken in any letter case, with `_` for a space."""
    found = {"_".join(name.lower().split()): value for name, value in json.loads(fields or "{}").items()}
    return " ".join(found.get(key.lower(), "").split())


def _iob(corpus: Corpus) -> Column:
    """Each token's IOB tag. Where only types are known, adjacent entities of one type count as one."""
    ent = corpus.columns["ent"]
    inside = ent.codes != ent.vocabulary.codes.get("", -1)
    continues = inside & (ent.codes == np.roll(ent.codes, 1)) & ~corpus.is_first
    return Column.encoded(inside.astype(np.int32) + continues, Vocabulary(["O", "B", "I"]))


def _model(corpus: Corpus) -> str:
    """The name of the model that parsed a corpus, or only its language's code."""
    name = (corpus.parser or corpus.language or "").partition(" ")[0]
    return DEFAULT_MODEL if name in ("", DEFAULT_MODEL.partition("_")[0]) else name


def _language(model: str) -> type[Language]:
    from spacy.util import get_lang_class

    # The name may come from a stored corpus, and spaCy imports a module of that name.
    code = model.partition("_")[0]
    with suppress(ImportError):
        if code.isalpha() and len(code) <= 3:
            return get_lang_class(code)
    return get_lang_class("xx")


@cache
def _getter(model: str, attribute: str) -> Callable[[str], object]:
    from spacy.attrs import IDS  # type: ignore[import-not-found]
    from spacy.vocab import create_vocab

    language = _language(model)
    vocab: Any = create_vocab(language.lang, language.Defaults)
    getter: Callable[[str], object] = vocab.lex_attr_getters[IDS[attribute.upper()]]
    return getter


@cache
def _norm_tables(model: str) -> tuple[Callable[[str], object], dict[Piece, str]]:
    """The norm of a word on its own, and those that the tokenizer gives, as "can" for the "ca" of "can't"."""
    from spacy.attrs import NORM, ORTH
    from spacy.util import get_installed_models

    nlp = load_model(model) if model in get_installed_models() else _language(model)()
    pieces = {}
    for case in (getattr(nlp.tokenizer, "rules", None) or {}).values():
        forms = ["", *(piece[ORTH] for piece in case), ""]
        for at, piece in enumerate(case):
            if NORM in piece:
                pieces[forms[at], forms[at + 1], forms[at + 2]] = piece[NORM]
    table, plain = nlp.vocab.lookups.get_table("lexeme_norm", {}), _getter(model, "norm")
    return lambda form: table.get(form) or plain(form), pieces


def _norm(corpus: Corpus) -> Column:
    alone, pieces = _norm_tables(_model(corpus))
    form = corpus.columns["form"]
    if not len(form.codes):
        return form
    words, none = [*form.vocabulary.strings, ""], len(form.vocabulary)
    attached = ~corpus.space & ~np.roll(corpus.is_first, -1)
    around: list[Ints] = [
        np.roll(np.where(attached, form.codes, none), 1),
        form.codes,
        np.where(attached, np.roll(form.codes, -1), none),
    ]
    _, samples, which = np.unique(row_keys(around), return_index=True, return_inverse=True)

    def norm(before: str, word: str, after: str) -> str:
        keys = (before, word, after), (before, word, ""), ("", word, after), ("", word, "")
        return next((pieces[key] for key in keys if key in pieces), None) or str(alone(word))

    codes, vocabulary = encode(map(norm, *([words[code] for code in c.take(samples)] for c in around)))
    return Column.encoded(codes.take(which), vocabulary)
