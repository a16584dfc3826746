"""Guessing whether a text is in another language than a given one. It needs no model, nor spaCy."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from ruledsl.corpus.text.languages import PROFILES, SCRIPTS, UNSURE, Profile

_QUOTATION = re.compile(r'"[^"]*"|“[^“”]*”|„[^„“”]*[“”]|«[^«»]*»|»[^«»]*«|‘[^‘’]*’|「[^「」]*」')
_PUNCTUATION = ".,;:!?¿¡()[]\"'“”„‘’«»"
_OPENING_WORD = re.compile(r"(?:[.!?] |\n)[¿¡]?([^\W\d_]+) ")
# A letter on its own is a symbol, as in "TNF-α".
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_COMMON = frozenset().union(*(profile.words for profile in PROFILES.values()))

# How many times the evidence for another language must outweigh that for the expected one.
_LIKELY, _CLEAR = 2, 10
_LEAST_SHARE = 0.12  # of the words; in prose, a language's commonest ones make up about 0.4
_LEAST_LETTERS = 10
_HEADING_WORDS = 2  # More than this around a paragraph may be the text that quotes it.


class Guess(NamedTuple):
    text: str  # as in "this text is ..."
    model: str | None  # one that could parse it
    clear: bool


def _words(text: str) -> tuple[Counter[str], int]:
    """The words that can't be names, since they have no capital or open a sentence, and the number of all."""
    words: Counter[str] = Counter()
    total = 0
    for token, count in Counter(text.split()).items():
        if (word := token.strip(_PUNCTUATION)).isalpha():
            total += count
            if word.islower():
                words[word] += count
    openers = (word.lower() for word in _OPENING_WORD.findall("\n" + text) if word.istitle())
    words.update(word for word in openers if word in _COMMON)
    return words, total


def _signs(words: Counter[str], profile: Profile) -> set[str]:
    """The words that speak for a language."""
    accented = (word for word in words if not word.isascii() and not profile.letters.isdisjoint(word))
    return {*(word for word in profile.words if word in words), *accented}


def _by_words(words: Counter[str], total: int, own: Profile | None) -> Guess | None:
    def count(some: set[str]) -> int:
        return sum(words[word] for word in some)

    found = {profile: _signs(words, profile) for profile in PROFILES.values()}
    # A common word says more than a letter does, since many languages share each letter.
    best = max(found, key=lambda each: count(found[each]) + count(found[each] & each.words))
    expected = found[own] if own else set()
    signs, against = found[best] - expected, count(expected - found[best])
    sure = signs - UNSURE
    if not sure or len(signs) < 2 or count(signs) <= max(_LIKELY * against, _LEAST_SHARE * total):
        return None
    # A list of names has particles such as "de la", and hardly any other word without a capital.
    if count(set(words) - UNSURE) < 2 * _LEAST_SHARE * total:
        return None
    clear = len(sure) >= 2 and len(signs) >= 3 and bool(sure & best.words) and count(signs) > _CLEAR * against
    return Guess(best.name, best.model, clear)


def _scripts(text: str) -> Counter[str]:
    """How much of the text is in each script, in Latin letters' worth."""
    if text.isascii():
        return Counter(LATIN=len(text))
    sizes: Counter[str] = Counter()
    for letter, count in Counter("".join(_LETTERS.findall(text))).items():
        if (script := unicodedata.name(letter, "").partition(" ")[0]) in SCRIPTS:
            sizes[script] += count * SCRIPTS[script].weight
    return sizes


def _guess(text: str, language: str) -> Guess | None:
    own_scripts = {name for name, script in SCRIPTS.items() if language in script.codes.split()}
    if not own_scripts:
        return None
    sizes, own, (words, total) = _scripts(text), PROFILES.get(language), _words(text)
    native = sum(sizes.pop(name, 0) for name in own_scripts)
    if sizes.total() < max(_LEAST_LETTERS, native):
        return _by_words(words, total, own) if own else None
    # Japanese has more Chinese characters than kana.
    name = "HIRAGANA" if sizes["HIRAGANA"] * 10 > sizes["CJK"] > 0 else max(sizes, key=sizes.__getitem__)
    if name == "LATIN":  # Text in any script has names and code in this one.
        return _by_words(words, total, None) if sizes[name] > _LIKELY * native else None
    # Names in Latin letters say nothing, but common words do. About every twelfth letter starts one.
    against = 12 * sum(words[word] for word in own.words) if own else native
    if sizes.total() <= _LIKELY * against:
        return None
    clear = sizes.total() > max(_LIKELY * native, _CLEAR * against)
    return Guess(SCRIPTS[name].text, SCRIPTS[name].model, clear)


def _may_be_quoted(text: str, language: str) -> bool:
    """Whether the foreign part is all within quotation marks, or is one paragraph among others."""
    unquoted = _guess(_QUOTATION.sub(" ", text), language)
    others = "\n".join(sorted(text.split("\n\n"), key=len)[:-1])
    alone = len(others.split()) > _HEADING_WORDS and not _guess(others, language)
    return alone or not (unquoted and unquoted.clear)


def other_language(text: str, language: str) -> Guess | None:
    """What a text seems to be, if it is not in this language. Quotations alone never make that clear.

    >>> other_language("Der Arzt hat sie nicht mit einem Wort erwähnt.", "en")
    Guess(text='German', model='de_core_news_sm', clear=True)
    >>> other_language("The doctor did not mention it.", "en")
    """
    text = unicodedata.normalize("NFC", text)
    guess = _guess(text, language)
    return guess._replace(clear=False) if guess and guess.clear and _may_be_quoted(text, language) else guess
