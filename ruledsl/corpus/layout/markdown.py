"""The blocks of Markdown, and its inline markup, which plain text often has too."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from ruledsl import limits
from ruledsl.corpus.layout.characters import with_apostrophes, without_invisible
from ruledsl.corpus.layout.excerpts import BODY, HEADING, LIST, TITLE, Excerpt, NestingError, TextBlock
from ruledsl.corpus.layout.html import tagged_blocks

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

LINE_END = re.compile(r"\r\n|\r|\n")
FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\s++[\w-]++ ?[:=].*?[\r\n]\1[ \t]*+(?=[\r\n]|\Z)", re.DOTALL)

_INLINE_MARKUP = re.compile(r"[*`\\]|_(?<!\w_)|\][(\[](?!\d++\])|~~|<[a-z]++://")
_NOTE_OR_TASK = re.compile(r"\A\[(?:\^[\w-]++\]:|[ xX]\])\s")
_DEEP_BRACKETS = re.compile(rf"\[(?:[^\[\]]*+\[){{{limits.MARKUP_NESTING}}}")
_IN_WORD = re.compile(r"(?<=[^\W_])[*`][^\W_]")
_PART_CHARACTERS = 200_000
_RUN_CHARACTERS = 10_000


def _noting_end(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """Inline tokens have no offsets. Their lengths give them, but for those that end with unkept text."""

    def noting(state: StateInline, silent: bool) -> bool:
        count, found = len(state.tokens), rule(state, silent)
        if len(state.tokens) > count:
            state.tokens[-1].meta["end"] = state.pos
        return found

    return noting


def _flush(state: StateInline, silent: bool) -> bool:
    """A rule that matches nothing. It ends a long run of text, which would be copied at each step."""
    if not silent and len(state.pending) > _RUN_CHARACTERS:
        state.pushPending()
    return False


@cache
def _block_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    options = {"maxNesting": limits.MARKUP_NESTING + 3}
    return MarkdownIt("commonmark", options).enable("table").disable(["inline", "text_join"])


@cache
def _inline_parser(escapes: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt, rules_inline

    parser = MarkdownIt("commonmark").enable("strikethrough")
    parser.disable(["entity", "newline", *["escape"] * (not escapes)])
    parser.inline.ruler.before("text", "flush", _flush)
    parser.inline.ruler.at("backticks", _noting_end(rules_inline.backtick))
    parser.inline.ruler.at("autolink", _noting_end(rules_inline.autolink))
    parser.inline.ruler.at("link", _noting_end(rules_inline.link))
    parser.inline.ruler.at("image", _noting_end(rules_inline.image))
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # No target is ever used.
    parser.normalizeLink = parser.normalizeLinkText = str  # type: ignore[method-assign, assignment]
    return parser


def _markup(text: str, tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """The stretches between the texts of the tokens."""
    done = at = struck = 0
    for token in tokens:
        before = at
        struck += token.nesting * (token.tag == "s")
        if "end" in token.meta:
            at = token.meta["end"]
        elif token.type == "hardbreak":  # a backslash before a line end
            at, token.content = at + 2, "\n"
        elif token.type == "text_special":  # An escape's markup has both its characters.
            at += len(token.markup)
        elif token.nesting:
            at += 1 if token.tag == "a" else len(token.markup)
        else:
            at += len(token.content)
        if token.content and token.type != "image" and not struck:
            padding = len(token.markup) if token.type == "code_inline" else 0
            yield done, before + padding if padding else at - len(token.content)
            done = at - padding
    yield done, len(text)


def without_inline_markup(excerpt: Excerpt, references: dict[str, Any] | None = None) -> Excerpt:
    """Without emphasis, targets of links, images and struck words. Plain text has no `references`.

    In plain text a backslash is no escape, and a mark inside a word, as in "2*3*4", is no markup.
    """
    if not (_INLINE_MARKUP.search(excerpt.text) or (references and "[" in excerpt.text)):
        return excerpt
    if deep := _DEEP_BRACKETS.search(excerpt.text):
        raise NestingError(excerpt.offset(deep.start()))
    excerpt = with_apostrophes(excerpt)
    text, parser = excerpt.text, _inline_parser(references is not None)
    tokens = parser.inline.parse(text, parser, {"references": references or {}}, [])
    stretches = [(first, end) for first, end in _markup(text, tokens) if first < end]
    if references is None:
        stretches = [each for each in stretches if not _IN_WORD.match(text, each[0])]
    return excerpt.edited((first, end, "") for first, end in stretches)


def _located(content: str, source: Excerpt, lines: list[int], line: int, at: int) -> tuple[Excerpt, int]:
    """The content of a block, whose lines are stretches of the source's, and where it ends there."""
    parts = []
    for number, text in enumerate(content.split("\n"), line):
        if text := text.strip():
            low, high = max(at, lines[number]), lines[number + 1]
            # A cell follows the one before. Other text follows the markers of its line.
            first = source.text.find(text, low, high) if at else source.text.rfind(text, low, high)
            if first >= 0:
                parts.append(source.cut(first, min(first + len(text), high)))
                parts.append(Excerpt("\n", source.offset(first + len(text))))
                at = first + len(text) if at else 0
    return Excerpt.joined(parts[:-1] or [Excerpt("")]), at


def _blocks(
    source: Excerpt, lines: list[int], tokens: list[Token], links: dict[str, Any]
) -> Iterator[TextBlock]:
    depth, kind, at = 0, BODY, 0
    for token in tokens:
        if token.level > limits.MARKUP_NESTING and token.map:
            raise NestingError(source.offset(lines[token.map[0]]))
        if token.tag == "li":
            depth += token.nesting
        elif token.type == "heading_open":
            kind = TITLE if token.tag == "h1" else HEADING
        elif token.type in ("tr_open", "tr_close"):
            at = token.nesting > 0
        elif token.map and token.type in ("inline", "html_block"):
            content = token.content.replace("|", "\\|") if at else token.content
            excerpt, at = _located(content, source, lines, token.map[0], at)
            if token.type == "inline":
                excerpt = without_inline_markup(excerpt.sub(_NOTE_OR_TASK), links)
            block = TextBlock(excerpt, kind or (LIST if depth else BODY), depth)
            yield from tagged_blocks(block, markup=token.type == "html_block")
            kind = BODY


def markdown_blocks(texts: Iterable[str], start: int) -> Iterator[TextBlock]:
    """The blocks of a text that comes in parts. The last one so far is read again with the next part."""
    held, enough, opening = "", _PART_CHARACTERS, True
    links: dict[str, Any] = {}
    for text in chain(texts, [None]):
        held += text or ""
        if text is not None and len(held) < enough:
            continue
        source = without_invisible(Excerpt(held, start))
        source = source.sub(FRONT_MATTER) if opening else source
        lines = [0, *(match.end() for match in LINE_END.finditer(source.text)), len(source.text)]
        tokens = _block_parser().parse(source.text, {"references": links})
        outermost = [
            (index, token.map[0]) for index, token in enumerate(tokens) if token.map and not token.level
        ]
        index, line = outermost[-1] if outermost and text is not None else (len(tokens), len(lines) - 1)
        yield from _blocks(source, lines, tokens[:index], links)
        done = source.offset(lines[line]) - start
        held, start, opening = held[done:], start + done, False
        enough = max(_PART_CHARACTERS, 2 * len(held))
