"""How blocks bear on their neighbours: labels, unmarked headings, and the lead-ins of lists."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from ruledsl.corpus.layout.excerpts import HEADING, LIST, TITLE, Excerpt, TextBlock
from ruledsl.corpus.layout.lines import SECTION_NAME, has_stop

_HEADING_WORDS = 12
_LEAD_IN_CHARACTERS = 500  # It is parsed again with each item.

_SENTENCE_END = re.compile(
    r"""(?<=[^\W_A-Z]{2}[.!?])["'”’)]?\s++(?=["“(]?[A-ZÀ-Þ])(?<!\b[A-Z][a-z]{2}\.\s)"""
)
# Words under which an item is not the writer's own plain claim.
_DOUBT = re.compile(
    r"n['’]t\b|\?|\b(?:no|not|never|none|nor|neither|nobody|nothing|cannot|without|little|few|lack\w*|fail\w*"
    r"|false\w*|un(?:true|proven|supported|founded|clear|likely|known|confirmed)|wrong\w*|incorrect\w*|myths?"
    r"|mis(?:conception|information)s?|rumou?rs?|hoax\w*|lies|den(?:y|ie[sd])|doubt\w*|disput\w+|refut\w+"
    r"|debunk\w*|dispro\w+|reject\w*|claim\w*|alleg\w+|belie[fv]\w*|hypothes\w+|assum\w+|suppos\w+|imagine"
    r"|if|unless|whether|avoid|nicht|kein\w*|falsch\w*|pas|aucun\w*|faux|nunca|não|fals[ao]s?)\b",
    re.IGNORECASE,
)
# In capitals, or a section's name, or one or two words that cast doubt.
_LABEL = re.compile(
    rf"(?:\A|(?<=[.!?)])\s++)((?:[A-Z]{{4,}}+(?:[\s,/&-]{{1,3}}[A-Z]++){{0,6}}(?:\(S\))?|AIMS?"
    rf"|(?=[A-Z])(?i:{SECTION_NAME}|(?=(?:\w++ )?\w++:)(?=(?:\w++ )?(?:{_DOUBT.pattern}))[\w ]++)) ?:)\s++"
)
_CLAUSE_FOLLOWS = re.compile(r"\b(?:that|whether|if|unless|when|dass|ob|que|che)\s?:?\Z", re.IGNORECASE)
_VOUCHING = re.compile(
    r"\b(?:show|f[io]u?nd|demonstrat|reveal|confirm|prov|establish|indicat|conclud|observ|not|kn[eo]w|report"
    r"|sa[yi]|stat|mean|remember|learn|suggest|clear|fact)(?:e?[sdn]?|t) that\s?:?\Z",
    re.IGNORECASE,
)
_MODAL = re.compile(r"\b(?:may|might|could|would|should|to)\b", re.IGNORECASE)
_PHRASE_FOLLOWS = re.compile(
    r"\b(?:is|are|was|were|has|have|not|to|of|in|on|at|by|for|from|with|as|can|may|must|will|should"
    r"|(?:includ|contain|caus|requir|compris|involv|offer|provid|support|cover|treat|prevent)(?:e?[sd]?|ing))\s?:\Z"
)


def _labelled(block: TextBlock) -> Iterator[TextBlock]:
    """A paragraph cut at labels such as "METHODS:". What follows "MYTH:" is an item under it."""
    excerpt, done, depth = block.excerpt, 0, block.depth
    for label in _LABEL.finditer(excerpt.text):
        if label.start() > done:
            yield block._replace(excerpt=excerpt.cut(done, label.start()), depth=depth, guessed=False)
        yield TextBlock(excerpt.cut(*label.span(1)), HEADING, block.depth)
        done, depth = label.end(), block.depth + bool(_DOUBT.search(label[1]))
    yield block._replace(excerpt=excerpt.cut(done), depth=depth, guessed=False) if done else block


def with_headings(blocks: Iterable[TextBlock]) -> Iterator[TextBlock]:
    """A short line without a stop is a heading if prose or a list follows. A title must come first."""
    parts = chain.from_iterable(
        _labelled(block) if ":" in block.excerpt.text and not block.kind else [block] for block in blocks
    )
    before = None
    for block, after in pairwise(chain(parts, [None])):
        assert block
        if block.kind == TITLE and before:
            block = block._replace(kind=HEADING)
        elif block.guessed and after and _is_heading(block, before, after):
            block = TextBlock(block.excerpt, HEADING)
        yield (before := block)


def _is_heading(block: TextBlock, before: TextBlock | None, after: TextBlock) -> bool:
    text = block.excerpt.text
    if has_stop(text) or text.count(" ") >= _HEADING_WORDS:
        return False
    if text[-1] in ":,;" and not re.fullmatch(f"(?i){SECTION_NAME}:", text):
        return False
    if block.depth and (block.kind != LIST or after.depth or (before and before.depth)):
        return False
    return bool(after.kind) or has_stop(after.excerpt.text)


def _governs(lead_in: str, item: str) -> bool:
    """Whether an item would be false, or be no sentence, without its lead-in."""
    if _CLAUSE_FOLLOWS.search(lead_in):
        return bool(_DOUBT.search(lead_in) or _MODAL.search(lead_in) or not _VOUCHING.search(lead_in))
    phrase = item[0].islower() or (item.count(" ") < 3 and not has_stop(item))
    return bool(_DOUBT.search(lead_in) or (phrase and _PHRASE_FOLLOWS.search(lead_in)))


def _sentences(excerpt: Excerpt) -> list[Excerpt]:
    cuts = [0, *(match.end() for match in _SENTENCE_END.finditer(excerpt.text)), None]
    return [excerpt.cut(first or 0, end).stripped() for first, end in pairwise(cuts)]


class _LeadIn(NamedTuple):
    """The words that open each deeper block."""

    depth: int
    excerpt: Excerpt


def with_lead_ins(blocks: Iterable[TextBlock]) -> Iterator[tuple[TextBlock, Excerpt | None]]:
    """Each block with the lead-in that governs it, if any. It is then cut into sentences.

    Such a lead-in is no block of its own.
    """
    open_: list[_LeadIn] = []
    completes = False  # whether this paragraph completes the one before, which ended with "that:"
    for block, after in pairwise(chain(blocks, [None])):
        assert block
        while open_ and open_[-1].depth >= block.depth + completes:
            open_.pop()
        outer, text, own = open_[-1].excerpt if open_ else None, block.excerpt.text, None
        deeper = after is not None and after.depth > block.depth
        clause = (deeper or text[-1] == ":") and _CLAUSE_FOLLOWS.search(text[-12:])
        depth, completes = block.depth + completes, False
        leads = (clause or text[-1] in ":：") if deeper else (clause and not depth)
        if after and leads and after.kind != HEADING:
            last = _sentences(block.excerpt)[-1]
            if outer or _governs(last.text, after.excerpt.text):
                own, completes = last, not deeper
                block = block._replace(excerpt=block.excerpt.cut(0, len(text) - len(last.text)).stripped())
        if block.excerpt.text:
            for excerpt in _sentences(block.excerpt) if outer else [block.excerpt]:
                yield block._replace(excerpt=excerpt) if outer else block, outer
        if own:
            if own.text[-1] == ":" and (clause or _PHRASE_FOLLOWS.search(own.text)):
                own = own.cut(0, -1)
            own = Excerpt.joined([*filter(None, [outer]), own.followed_by(" ")])
            open_.append(_LeadIn(depth, own.cut(max(0, len(own.text) - _LEAD_IN_CHARACTERS))))
