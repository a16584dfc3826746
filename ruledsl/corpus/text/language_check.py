"""Refusing, or warning of, raw text that is not in the model's language. The guess needs no model."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ruledsl.corpus.batching import sized
from ruledsl.corpus.options import DefaultModel
from ruledsl.corpus.text.language_profiles import AMBIGUOUS, PROFILES, SCRIPTS, LanguageProfile
from ruledsl.corpus.text.models import Model
from ruledsl.corpus.text.passages import Passage
from ruledsl.errors import RuledslError, RuledslWarning

_QUOTATION = re.compile(r'"[^"]*"|“[^“”]*”|„[^„“”]*[“”]|«[^«»]*»|»[^«»]*«|‘[^‘’]*’|「[^「」]*」')
_PUNCTUATION = ".,;:!?¿¡()[]\"'“”„‘’«»"
_OPENING_WORD = re.compile(r"(?:[.!?] |\n)[¿¡]?([^\W\d_]+) ")
# A letter on its own is a symbol, as in "TNF-α".
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_COMMON = frozenset().union(*(profile.words for profile in PROFILES.values()))

# How many times the evidence for another language must outweigh that for the expected one.
_LIKELY, _CLEAR = 2, 10
_LEAST_SHARE = 0.12  # of the words; in prose, a language's commonest ones make up about 0.4
_LEAST_LETTERS = 10  # in another script
_HEADING_WORDS = 2  # More than this around a paragraph may be the text that quotes it.

# Text is checked in stretches, long enough that a quotation is a small part of one.
_STRETCH_CHARACTERS = 30_000
# Past a file's first stretch, a sample of each is enough.
_SAMPLE_CHARACTERS = 3_000


class LanguageGuess(NamedTuple):
    """The language or script that a text seems to be in."""

    text: str  # as in "this text is ..."
    model: str | None  # one that could parse it
    clear: bool  # whether the evidence is strong enough to refuse the text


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


def _evidence(words: Counter[str], profile: LanguageProfile) -> set[str]:
    """The words that are evidence for a language: its common ones, and those with its letters."""
    accented = (word for word in words if not word.isascii() and not profile.letters.isdisjoint(word))
    return {*(word for word in profile.words if word in words), *accented}


def _by_words(words: Counter[str], total: int, own: LanguageProfile | None) -> LanguageGuess | None:
    def count(some: set[str]) -> int:
        return sum(words[word] for word in some)

    found = {profile: _evidence(words, profile) for profile in PROFILES.values()}
    # A common word says more than a letter does, since many languages share each letter.
    best = max(found, key=lambda each: count(found[each]) + count(found[each] & each.words))
    expected = found[own] if own else set()
    evidence, against = found[best] - expected, count(expected - found[best])
    sure = evidence - AMBIGUOUS
    if not sure or len(evidence) < 2 or count(evidence) <= max(_LIKELY * against, _LEAST_SHARE * total):
        return None
    # A list of names has particles such as "de la", and hardly any other word without a capital.
    if count(set(words) - AMBIGUOUS) < 2 * _LEAST_SHARE * total:
        return None
    clear = (
        len(sure) >= 2
        and len(evidence) >= 3
        and bool(sure & best.words)
        and count(evidence) > _CLEAR * against
    )
    return LanguageGuess(best.name, best.model, clear)


def _scripts(text: str) -> Counter[str]:
    """How much of the text is in each script, in Latin letters' worth."""
    if text.isascii():
        return Counter(LATIN=len(text))
    sizes: Counter[str] = Counter()
    for letter, count in Counter("".join(_LETTERS.findall(text))).items():
        if (script := unicodedata.name(letter, "").partition(" ")[0]) in SCRIPTS:
            sizes[script] += count * SCRIPTS[script].weight
    return sizes


def _guess(text: str, language: str) -> LanguageGuess | None:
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
    return LanguageGuess(SCRIPTS[name].text, SCRIPTS[name].model, clear)


def _may_be_quoted(text: str, language: str) -> bool:
    """Whether the foreign part is all within quotation marks, or is one paragraph among others."""
    unquoted = _guess(_QUOTATION.sub(" ", text), language)
    others = "\n".join(sorted(text.split("\n\n"), key=len)[:-1])
    alone = len(others.split()) > _HEADING_WORDS and not _guess(others, language)
    return alone or not (unquoted and unquoted.clear)


def other_language(text: str, language: str) -> LanguageGuess | None:
    """What a text seems to be, if it is not in this language. Quotations alone never make that clear.

    >>> other_language("Der Arzt hat sie nicht mit einem Wort erwähnt.", "en")
    LanguageGuess(text='German', model='de_core_news_sm', clear=True)
    >>> other_language("The doctor did not mention it.", "en")
    """
    text = unicodedata.normalize("NFC", text)
    guess = _guess(text, language)
    return guess._replace(clear=False) if guess and guess.clear and _may_be_quoted(text, language) else guess


def _mismatch(
    guess: LanguageGuess, model: Model, start: Passage, line: int | None, refused: bool
) -> RuledslError:
    default = isinstance(model.name, DefaultModel)
    language = PROFILES[model.language].name if model.language in PROFILES else f"`{model.language}`"
    message = (
        f"{'the text from here on' if line else 'this text'} seems to be {guess.text}, "
        f"but the {'default ' * default}model `{model.name}` parses {language}"
    )
    hint = "name a model for its language with --model" + (f", such as {guess.model}" if guess.model else "")
    hint += f"; --model {model.name} parses it all the same" * refused
    return RuledslError(message, start.source, line, hint)


def check_language(passages: Iterable[Passage], model: Model) -> Iterator[Passage]:
    """Pass the passages on. A source that clearly opens in another language is refused by the default model.

    A model that the user named, weaker evidence, or a change further on gives one warning for each language.
    """
    warned: set[str] = set()
    for _, source in groupby(passages, lambda passage: passage.source):
        for later, stretch in enumerate(sized(source, lambda each: len(each.text), _STRETCH_CHARACTERS)):
            text = "\n\n".join(passage.text for passage in stretch)
            suspect = not later or other_language(text[-_SAMPLE_CHARACTERS:], model.language)
            if suspect and (guess := other_language(text, model.language)):
                refused = guess.clear and not later and isinstance(model.name, DefaultModel)
                mismatch = _mismatch(guess, model, stretch[0], stretch[0].line if later else None, refused)
                if refused:
                    raise mismatch
                if guess.text not in warned:
                    warned.add(guess.text)
                    warnings.warn(str(mismatch), RuledslWarning, stacklevel=2)
            yield from stretch
