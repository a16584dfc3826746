"""Tokens for the files in a benchmark's format that are written as ordinary text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import TYPE_CHECKING

from ruledsl import limits
from ruledsl.corpus.options import DefaultModel
from ruledsl.corpus.text.models import load_model

if TYPE_CHECKING:
    from spacy.language import Language

_SPACED_MARK = re.compile(r"(?<!\S)[.,。，](?!\S)")
_GLUED_MARK = re.compile(
    r"""(?x) [^\s.][.!?]["'”’»)\]]*$ | \S[,;:](?=\s) | \w["”»)] | ["“„«($£€]\w | \S[。，]
    | \w['’](?:s|t|d|m|re|ve|ll)\b(?<!\sn['’]t) | ``\w | [\w.,]''"""
)
# The benchmarks keep hyphens and slashes inside a token, and any full stop but the sentence's last.
_NO_CUT = re.compile(r"(?<=\w)(?=[-/]\w)|(?<=\w[-/])(?=\w)|(?<=`)(?=`)|(?<=\w)(?=\.[,;:]? \W*\w)")
# Tokens that spaCy may leave joined: Treebank quote marks, a bracket as if of a smiley, a stop after a stop.
_APART = re.compile(r"``|''|\)(?=[:;])|(?:(?<=\w\.)|(?<=\.{3}))\.$")


def is_tokenised(sentence: str) -> bool:
    """Whether the last full stop stands apart, or punctuation does so as often as it touches a word.

    >>> [is_tokenised(text) for text in ("Dr. Li is n't in , is she ?", "Li is in Bonn, Germany.")]
    [True, False]
    """
    spaced, glued = (len(mark.findall(sentence)) for mark in (_SPACED_MARK, _GLUED_MARK))
    return sentence.endswith(" .") or spaced >= glued


def tokenised(sentences: Iterable[str], model: str) -> dict[str, str]:
    """Each sentence that is not tokenised, and that sentence with spaces between its tokens."""
    # A word past the limit would stall the tokeniser. Parsing reports it.
    plain = [
        sentence
        for sentence in sentences
        if max(map(len, sentence.split())) <= limits.WORD_CHARACTERS and not is_tokenised(sentence)
    ]
    if not plain:
        return {}
    import spacy

    # Scoring another system's triples must not need a model to be installed.
    nlp = spacy.blank("en") if isinstance(model, DefaultModel) else load_model(model)
    return {sentence: _spaced(nlp, sentence) for sentence in plain}


def _spaced(nlp: Language, sentence: str) -> str:
    doc = nlp.tokenizer(" ".join(_APART.sub(r" \g<0> ", sentence).split()))
    whole = {found.start() for found in _NO_CUT.finditer(doc.text)}
    return "".join(" " * (token.idx not in whole) + token.text for token in doc).strip()


class Cuts:
    """The token boundaries of one sentence, for cutting the words of its triples in the same places."""

    def __init__(self, written: str, tokenised: str) -> None:
        self._tokens = set(tokenised.split())
        self._written = written
        solid = [i for i, character in enumerate(written) if not character.isspace()]
        ends = list(accumulate(map(len, tokenised.split())))
        self._starts = {solid[i] for i in [0, *ends[:-1]]}
        self._ends = {solid[i - 1] + 1 for i in ends}

    def slot(self, text: str, marked: bool = False) -> str:
        """A slot in the sentence's tokens. In a `marked` slot, square brackets are not part of the words.

        >>> Cuts("Ann's in Bonn, Germany.", "Ann 's in Bonn , Germany .").slot("[in] Bonn[, Germany]", True)
        '[in] Bonn [, Germany]'
        """
        return " ".join(self._word(word, marked) for word in text.split(" "))

    def _word(self, word: str, marked: bool) -> str:
        characters = re.findall(r"\[*[^][]\]*" if marked else ".", word)
        bare = "".join(each.strip("[]") for each in characters) if marked else word
        if bare and bare not in self._tokens and "".join(characters) == word:
            for found in re.finditer(f"(?={re.escape(bare)})", self._written):
                start = found.start()
                if start in self._starts and start + len(bare) in self._ends:
                    spaced = (" " * (i in self._starts) + each for i, each in enumerate(characters, start))
                    return "".join(spaced).lstrip(" ")
        return word
