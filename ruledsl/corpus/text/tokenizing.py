"""A text's tokens: the model's, but split at given spans, and whole where the parts would be misread."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ruledsl import limits
from ruledsl.arrays import NO_INTS, Bits, Ints, offsets
from ruledsl.corpus.heads import tree_starts
from ruledsl.corpus.tokens import ATTRIBUTES, Tokens
from ruledsl.errors import LimitError, RuledslError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_ORTH, _LEMMA, _HEAD, _DEP = map(ATTRIBUTES.index, ("ORTH", "LEMMA", "HEAD", "DEP"))

_UNIT = (
    r"(?:[kmcdnpµμu]?(?:g|l|L|m|mol|M|Eq|s|U|W|Wh|J|cal|Gy)|mcg|micro(?:g|grams?|mol|[lL])|IU|[kKMG](?:B|b|bit)|h|hr"
    r"|min|sec|d|day|week|wk|month|year|yr|dose|mi|ft|lbs?|ha|cells|beats|copies|units|mmHg)[23²³]?"
)
_END = r"""(?<![.,;:!?)\]"'”’])"""
# Every alternative starts with one of a few characters, which makes the search quick.
_CLUE = re.compile(
    r"[/\\°<>≤≥~≈±+−-](?:(?<=[/\\°])|(?<!\w.)=? ?[$€£]?\.?\d)|'(?<=[A-Z]')[A-Z]|’(?<=[A-Z]’)[A-Z]|NNOT"
)
_SPECIAL = re.compile(
    r"(?<![^ (\[\"“])(?:"
    rf"(?P<link>(?:https?|ftp|file)://\S+{_END}|www\.\S+{_END})"
    rf"|(?P<path>(?:(?:~|\.\.?)?/[\w.-]++/|(?:~|\.\.?)/\w|[A-Z]:\\|\\\\\w)\S*{_END})"
    r"|(?P<signed>(?:[<>]=?|[≤≥~≈±]|\+/-)[+−-]?|[+−-])(?P<number>\d++(?:[.,]\d++)*+|\.\d++)(?!\w|[-−]\w)"
    r"|(?<![ (]\w )(?P<bound>[<>]=?|[≤≥~≈])(?= ?[$€£]?[+−-]?\.?\d)"
    r"|(?P<shouted>[A-Za-z]++['’](?:T|S|D|M|RE|VE|LL)|CANNOT)\b)"
    rf"|(?<![^ \d])(?:(?P<rate>{_UNIT}(?:/(?:100)?{_UNIT})++)|(?P<degrees>°[CFK]))(?![\w/])"
)
_ELIDED = re.compile(r"(?<![^ (\[\"“«])\w++(?:’\w++)++")
_STOPLESS = re.compile(r"""[0-9A-Za-zÀ-ԯ%][)"'”’]?\Z""")
_STAND_INS = {
    "link": "Example.com",
    "path": "Example.com",
    "rate": "mg",
    "degrees": "degrees",
    "bound": "about",
}


class _StandIn(NamedTuple):
    """A stretch that is one token, and the word that the model is shown in its place."""

    first: int
    end: int
    word: str
    norm: str | None = None  # given if the word is the same one written otherwise, whose lemma serves


class Tokenized(NamedTuple):
    """A doc to annotate, and what to put back afterwards."""

    doc: Doc
    forms: dict[int, str]  # the true forms of the tokens that have stand-ins
    lemmas: dict[int, str]
    inner: Ints = NO_INTS  # the tokens of spans, but for the first of each


def _stand_ins(nlp: Language, text: str) -> Iterator[_StandIn]:
    """Models take a sign for punctuation, cut "mg/kg" and paths apart, and don't know "WON'T"."""
    english, done = nlp.lang == "en", 0
    # The English tokeniser knows the curly apostrophe, so English keeps the parse that spaCy gives it.
    for word in _ELIDED.finditer(text) if not english and "’" in text else ():
        for token in (each for each in nlp.tokenizer(word[0].replace("’", "'")) if "'" in each.text):
            yield _StandIn(at := word.start() + token.idx, at + len(token), token.text, token.norm_)
    for clue in _CLUE.finditer(text):
        if clue.start() < done:
            continue
        first, done = text.rfind(" ", 0, clue.start()) + 1, text.find(" ", clue.start()) + 1 or len(text)
        for match in _SPECIAL.finditer(text, first, done + 4):
            kind = match.lastgroup or ""
            if match.start() >= done:
                break
            if kind == "number":
                yield _StandIn(*match.span(), match[kind])
            elif kind == "shouted":
                for token in nlp.tokenizer(match[0].lower()) if english else ():
                    at = match.start() + token.idx
                    name = token.i == 0 and match[0][-1] == "S"  # as in "NASA'S"
                    yield _StandIn(
                        at, at + len(token), match[0][: len(token)] if name else token.text, token.norm_
                    )
            elif english or kind not in ("degrees", "bound"):
                yield _StandIn(*match.span(), _STAND_INS[kind])
            elif kind == "degrees":
                yield _StandIn(*match.span(), match[0])


def _retokenized(doc: Doc, text: str, cuts: set[int], stand_ins: list[_StandIn]) -> Tokenized:
    """The doc with a token boundary at each cut. A hyphen or slash beside a new one stands alone."""
    from spacy.tokens import Doc

    places, sizes, norms = doc.to_array(["IDX", "LENGTH", "NORM"]).T.tolist()
    known = dict(zip(zip(places, sizes, strict=True), norms, strict=True))
    edges = {*places, *(place + size for place, size in known)}
    new = cuts - edges
    edges |= (
        new
        | {cut + 1 for cut in new if text[cut] in "-/"}
        | {cut - 1 for cut in new if text[cut - 1] in "-/"}
    )
    if (
        not (stand_ins := [each for each in stand_ins if cuts.isdisjoint(range(each.first + 1, each.end))])
        and not new
    ):
        return Tokenized(doc, {}, {})
    for first, end, *_ in stand_ins:
        edges.difference_update(range(first, end))
        edges |= {first, end}
    tokens = [(first, end) for first, end in pairwise(sorted(edges)) if text[first] != " "]
    words = [text[first:end] for first, end in tokens]
    norms = [known.get((first, end - first), 0) for first, end in tokens]
    index, forms, lemmas = {first: number for number, (first, _) in enumerate(tokens)}, {}, {}
    for first, _, word, norm in stand_ins:
        number = index[first]
        forms[number], words[number] = words[number], word
        norms[number] = doc.vocab.strings.add(norm) if norm else 0
        if not norm:
            lemmas[number] = forms[number]
    doc = Doc(doc.vocab, words, [text[end : end + 1] == " " for _, end in tokens])
    doc.from_array(["NORM"], np.array(norms, np.uint64))  # type: ignore[arg-type]
    return Tokenized(doc, forms, lemmas)


def tokenized(
    nlp: Language, text: str, whole: bool, spans: Sequence[tuple[int, int]], pretokenized: bool
) -> Tokenized:
    from spacy.tokens import Doc

    words = text.split(" ")
    if max(map(len, words)) > limits.WORD_CHARACTERS:
        raise LimitError(f"this text has more than {limits.WORD_CHARACTERS:,} characters with no space")
    if surrogate := re.search("[\ud800-\udfff]", text):
        raise RuledslError(f"U+{ord(surrogate[0]):X} is not a character")
    too_long = f"this sentence has more than {limits.SENTENCE_WORDS:,} words"
    if len(words) > limits.SENTENCE_WORDS:
        raise LimitError(too_long)
    # Models learn from sentences with stops, and misread more of those without.
    stopless = not whole and _STOPLESS.search(text[-2:])
    text += " ." if stopless else ""
    result = Tokenized(Doc(nlp.vocab, words) if pretokenized else nlp.tokenizer(text), {}, {})
    if (stand_ins := [] if pretokenized else [*_stand_ins(nlp, text)]) or spans:
        result = _retokenized(result.doc, text, set(chain.from_iterable(spans)), stand_ins)
    doc = result.doc
    if whole and len(doc) > limits.SENTENCE_WORDS:
        raise LimitError(too_long)
    if whole or spans:
        sentence_starts = np.full(len(doc), -1 if whole else 0)
        if not whole:
            sizes = doc.to_array(["LENGTH", "SPACY"]).astype(np.intp)
            sizes[list(result.forms), 0] = [*map(len, result.forms.values())]
            for first, end in offsets(sizes.sum(axis=1)).searchsorted(spans).tolist():
                sentence_starts[first + 1 : end] = -1
            result = result._replace(inner=np.flatnonzero(sentence_starts))
        sentence_starts[0] = 1
        doc.from_array(["SENT_START"], sentence_starts.astype(np.uint64))  # type: ignore[arg-type]
    if stopless:
        spaces = doc.to_array("SPACY")
        spaces[-2] = 0
        doc.from_array(["SPACY"], spaces)  # type: ignore[arg-type]
        result.forms[len(doc) - 1] = " "  # A corpus has no tokens of white space.
    return result


def _join_trees(values: Bits, inner: Ints, label: int) -> None:
    """A parser may leave two trees where it may start no sentence. The second then joins the first."""
    shift = values[:, _HEAD].astype(np.int64)
    roots = np.flatnonzero(shift == 0)
    starts = tree_starts(np.where(shift == 0, -1, np.arange(len(shift)) + shift))
    later = roots.searchsorted(inner[starts.take(inner)])
    values[roots.take(later), _HEAD] = (roots.take(later - 1) - roots.take(later)).astype(np.uint64)
    values[roots.take(later), _DEP] = label


def finished(tokens: Tokens, texts: Sequence[Tokenized]) -> Tokens:
    """The annotated tokens of these texts, with their own forms again, and each span in one tree."""
    for (first, end), text in zip(pairwise(offsets(tokens.counts).tolist()), texts, strict=True):
        for column, strings in ((_ORTH, text.forms), (_LEMMA, text.lemmas)):
            for index, string in strings.items():
                tokens.values[first + index, column] = tokens.strings.add(string)
        if len(text.inner):
            _join_trees(tokens.values[first:end], text.inner, tokens.strings.add("dep"))
    return tokens
