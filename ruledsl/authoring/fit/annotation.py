"""What can be told of a corpus's label scheme."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ruledsl.arrays import Bools, changes
from ruledsl.compiler.ir import Values
from ruledsl.compiler.loading import Setting
from ruledsl.corpus.corpus import Corpus
from ruledsl.syntax.schemes import NEGATION, NOT, SCHEME_NAMES, SCHEMES, SPACY, UD, schemes_of

K = TypeVar("K")
T = TypeVar("T")
# The labels that mean negation and nothing else.
NEGATING = tuple(sorted(set(NEGATION.values()) - {NEGATION[UD]}))
# With fewer of its tokens in any known scheme, a corpus has another.
LEAST_COVER = 0.8
# UD names a treebank's files after their language, as in de_gsd-ud-dev.conllu.
_TREEBANK = re.compile(r"([a-z]{2,3})_[a-z0-9]+-ud-(?:train|dev|test)[^/\\]*$")
_NEGATORS = Values(NOT | {"never"})
_SPACY_SPELLINGS = Values(frozenset(("dobj", "nsubjpass", "auxpass", "poss", "prt", "relcl")))


class Annotation(NamedTuple):
    """The schemes that a source may have: several if it is tiny, and none if its labels are new to us.

    `negations` has the labels under which a word such as "not" may stand in it.
    """

    schemes: tuple[str, ...]
    negations: frozenset[str]

    @classmethod
    @lru_cache(256)
    def of(cls, schemes: tuple[str, ...], *seen: str) -> Annotation:
        return cls(schemes, frozenset((*map(NEGATION.__getitem__, schemes), *seen)))


# Each annotation among a corpus's sources, with the first sentence that has it.
Annotations = dict[Annotation, int]


def annotation_of_parser(labels: frozenset[str]) -> Annotations | None:
    """The annotation of all that a pipeline with these labels parses, if they tell."""
    cover = {scheme: sum(scheme in schemes_of(label) for label in labels) for scheme in SCHEMES}
    best = tuple(scheme for scheme in SCHEMES if cover[scheme] == max(cover.values()))
    return {Annotation.of(best, *labels.intersection(NEGATING)): 0} if len(best) == 1 else None


def per_corpus(function: Callable[[Corpus, K], T]) -> Callable[[Corpus, K], T]:
    """Remember results for as long as their corpus lives, since it may be searched many times."""
    results = WeakKeyDictionary[Corpus, dict[K, T]]()

    @wraps(function)
    def remembered(corpus: Corpus, key: K) -> T:
        if key not in (known := results.setdefault(corpus, {})):
            known[key] = function(corpus, key)
        return known[key]

    return remembered


@per_corpus
def annotations_in(corpus: Corpus, declared: frozenset[str]) -> Annotations:
    """The annotations of a corpus's sources. `declared` labels fit any scheme."""
    if not len(corpus):
        return {}
    if (corpus.parser or "").startswith("en_core_web"):
        return {Annotation.of((SPACY,)): 0}
    dep = corpus.column("dep")
    labels, sources = dep.vocabulary.strings, corpus.sentences["source"] if len(corpus) > 1 else None
    if sources is None or (sources == sources[0]).all():
        firsts, tokens = [0], dep.counts[None]
    else:
        runs = sources.rle_id().to_numpy().astype(np.intp)
        firsts = changes(runs).nonzero()[0].tolist()
        cells = runs.take(corpus.sentence) * len(labels) + dep.codes
        tokens = np.bincount(cells, minlength=len(firsts) * len(labels)).reshape(len(firsts), -1)
    marks = b"".join([_marks(label, label in declared) for label in labels])
    rows = tokens.dot(np.frombuffer(marks, np.uint8).reshape(len(labels), -1)).tolist()
    found: Annotations = {}
    adverbial: Bools | None = None
    for source, (size, adverbs, *counts) in enumerate(rows):
        cover, seen = counts[: len(SCHEMES)], counts[len(SCHEMES) :]
        least = max(*cover, LEAST_COVER * size)
        schemes = tuple(scheme for scheme, count in zip(SCHEMES, cover, strict=True) if count >= least)
        if adverbs and len(schemes) > 1 and UD in schemes and not any(seen):
            if adverbial is None:
                adverbial = np.logical_or.reduceat(_negating_adverbs(corpus), corpus.starts.take(firsts))
            schemes = (UD,) if adverbial[source] else schemes
        present = (label for label, count in zip(NEGATING, seen, strict=True) if count)
        found.setdefault(Annotation.of(schemes, *present), firsts[source])
    return found


def setting_of(corpus: Corpus, annotations: Annotations) -> Setting:
    """The language, and a scheme that all sources fit. Of several, the labels' spelling tells which."""
    fits = [set(each.schemes) for each in annotations] or [set()]
    schemes = set.intersection(*fits) or fits[0]
    if UD in schemes and len(schemes) > 1:
        spelled = any(label == "obj" or ":" in label for label in corpus.column("dep").vocabulary.strings)
        if spelled or corpus.language not in (None, "en"):
            schemes = {UD}
    scheme = next((name for name, each in SCHEME_NAMES.items() if each in schemes), None)
    if corpus.language or scheme != "ud":
        return Setting(scheme, corpus.language)
    named = {found and found[1] for found in map(_TREEBANK.search, corpus.sentences["source"].unique())}
    return Setting(scheme, named.pop() if len(named) == 1 else None)


@lru_cache(1024)
def _marks(label: str, declared: bool) -> bytes:
    """What a token with this label counts towards: all, the adverbs, each scheme, and each of NEGATING."""
    schemes = schemes_of(label) or (SCHEMES if declared else ())
    fits = (scheme in schemes for scheme in SCHEMES)
    return bytes((True, label == NEGATION[UD], *fits, *(label == each for each in NEGATING)))


def _negating_adverbs(corpus: Corpus) -> Bools:
    """The tokens that negate as only UD has them do."""

    def has(attribute: str, values: Values) -> Bools:
        column = corpus.column(attribute)
        return column.vocabulary.mask(values).take(column.codes)

    def in_sentence_with(labels: Values) -> Bools:
        return np.logical_or.reduceat(has("dep", labels), corpus.starts[:-1]).take(corpus.sentence)

    negates = has("lower", _NEGATORS) | has("Polarity", Values(frozenset({"Neg"})))
    found = negates & has("dep", Values(frozenset({NEGATION[UD]})))
    if found.any():
        # spaCy's English parsers slip into this now and then, and their spelling of labels shows it.
        found &= ~(in_sentence_with(Values(frozenset({"ROOT"}))) & in_sentence_with(_SPACY_SPELLINGS))
    return found
