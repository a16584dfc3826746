"""The entity types that a new rule can test."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable

from ruledsl.compiler import ir
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.entities import Mentions, given
from ruledsl.engine.matching.mentions import mentions_in
from ruledsl.errors import RuledslWarning

_NAME = re.compile(r"[^\W\d_]\w*(?:[-.]\w+)*")
_NAMED = 8


def usable_mentions(program: Program, corpus: Corpus) -> Mentions:
    """The mentions from every source, of the types that can be written after `is`."""
    dictionaries = list(program.loaded.dictionaries)
    types = {*given(corpus)["type"], *corpus.column("ent").vocabulary.strings, *dict(dictionaries)}
    usable = {each for each in types if _NAME.fullmatch(each)}
    if others := sorted(types - usable - {""}):
        names = ", ".join(f"`{each[:40]}`" for each in others[:_NAMED]) + ", ..." * (len(others) > _NAMED)
        message = f"no rule is suggested for a type that can't follow `is`: {names}; give it a one-word name"
        warnings.warn(message, RuledslWarning, stacklevel=2)
    return mentions_in(corpus, ir.Entities({each.lower() for each in usable}, dictionaries))


def type_names(mentions: Mentions, kinds: Iterable[str]) -> tuple[str, ...]:
    """Types in lower case as the corpus spells them, with the capital that tells them from definitions."""
    spelled = dict(mentions.frame.select("kind", "type").unique(maintain_order=True).rows())
    return tuple(spelled[kind][0].upper() + spelled[kind][1:] for kind in sorted({*kinds}))
