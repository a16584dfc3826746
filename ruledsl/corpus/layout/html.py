"""The blocks of HTML. It is only tokenised: nothing is run, and nothing that it names is fetched."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from ruledsl import limits
from ruledsl.corpus.layout.excerpts import HEADING, LIST, TITLE, Excerpt, NestingError, TextBlock


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KINDS = {"title": TITLE, "li": LIST, "dd": LIST, "dt": HEADING, "caption": HEADING, "summary": HEADING}
_KINDS |= dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], HEADING)
_OPEN_ENDED = _names("p li dt dd td th tr")  # Their end tags are optional.
_RAW = _names("script style pre nav textarea svg noscript template iframe footer select")
_LEFT_OUT = _RAW | _names("button math del s strike rt rp object video audio canvas menu")
_VOID = _names("br hr img input meta link area base col embed source track wbr")
_BLOCKS = (_OPEN_ENDED | _KINDS.keys()) | _names(
    "html head body main article section header footer aside nav div center blockquote pre ul ol dl table"
    " thead tbody tfoot figure figcaption details address form fieldset hr"
)
_INLINE = _names(
    "a b i u em strong span font small big sub sup code kbd tt mark abbr cite q time ins label ruby"
)
_ROLES = _names("navigation banner contentinfo search menu menubar doc-noteref")
_CLASSES = _names("nav navbar navbox navigation menu breadcrumb breadcrumbs sidebar toc mw-editsection")
_UNSEEN = re.compile(r"display\s*+:\s*+none", re.IGNORECASE)


def _tag_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Stricter than HTML, so that prose such as "a<b and c>d" has no tag."""
    return re.compile(rf"<(?:!--|/?(?:{'|'.join(sorted(names))})(?:\s*+/?>|\s++[\w:-]++=))", re.IGNORECASE)


BLOCK_TAG = _tag_pattern(_BLOCKS)
ANY_TAG = _tag_pattern(_BLOCKS | _INLINE | _LEFT_OUT | _VOID)
# The start of what is left out up to its end tag, blank lines and all.
RAW_START = re.compile(rf"<(?:!--|({'|'.join(sorted(_RAW))})(?=[\s>]))", re.IGNORECASE)

_TAG_NAME = re.compile(r"<(\w++)")
_LESS = "\uffff"  # not a character
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_POWER = re.compile(r"[\d+−,–-]++")


class _Element(NamedTuple):
    """An open element, with what it inherits."""

    tag: str
    kind: str
    depth: int
    hidden: bool


def _is_left_out(tag: str, attributes: dict[str, str | None]) -> bool:
    if tag in _LEFT_OUT or not attributes or tag in ("html", "body", "main"):
        return tag in _LEFT_OUT
    names = f"{attributes.get('class')} {attributes.get('id')}".lower().split()
    return (
        "hidden" in attributes
        or attributes.get("role") in _ROLES
        or not _CLASSES.isdisjoint(names)
        or bool(_UNSEEN.search(attributes.get("style") or ""))
    )


class _BlockParser(HTMLParser):
    """Collects blocks whose offsets count in all that it was fed. Entities are left for later."""

    def __init__(self, outer: TextBlock, start: int) -> None:
        super().__init__()
        self.blocks: list[TextBlock] = []
        self._position = start
        self._open = [_Element("", outer.kind, outer.depth, hidden=False)]
        self._parts: list[Excerpt] = []
        self._inline = {"sup": False, "code": False}  # whether each is open
        self._prose = False  # whether the block has words outside code
        self._broken = False  # whether a <br> has just been passed

    def add(self, text: str) -> None:
        # The parser would resolve entities, and their lengths would be lost.
        self.feed(text.replace("\0", " ").replace("&", "\0"))

    def updatepos(self, i: int, j: int) -> int:
        self._position += max(j - i, 0)
        return j

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """HTML reads `<![...>` as a comment, where some versions of the parser fail."""
        end = self.rawdata.find(">", i)
        return end + (end >= 0)

    def end_block(self) -> None:
        if self._prose:
            self.blocks.append(TextBlock(Excerpt.joined(self._parts), *self._open[-1][1:3]))
        self._parts, self._prose, self._broken = [], False, False

    def handle_data(self, data: str) -> None:
        if self._open[-1].hidden or not (self._parts or data.strip()):
            return
        if self._broken and (visible := data.lstrip()):
            self._broken = False
            if not visible[0].islower():
                self.end_block()
        if self._inline["sup"] and _POWER.fullmatch(data):  # 10<sup>3</sup> is not 103.
            data = data.translate(_RAISED)
        self._prose |= not self._inline["code"] and not data.isspace()
        self._parts.append(Excerpt(data.replace("\0", "&"), self._position))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BLOCKS:
            self._end_implied(tag)
        outer = self._open[-1]
        if tag == "br" and self._parts and not outer.hidden:
            self.handle_data(" ")
            self._broken = True
        hidden = outer.hidden or _is_left_out(tag, dict(attrs))
        if tag in _VOID or not (hidden or tag in _BLOCKS):
            self._inline[tag] = True
            return
        if len(self._open) > limits.MARKUP_NESTING:
            raise NestingError(self._position)
        self._open.append(_Element(tag, _KINDS.get(tag, outer.kind), outer.depth + (tag == "li"), hidden))

    def _end_implied(self, tag: str) -> None:
        if not self._open[-1].hidden:
            self.end_block()
        self._inline["code"] = self._inline["sup"] = False
        while (top := self._open[-1].tag) == "p" or ({tag, top} <= _OPEN_ENDED and tag != "p"):
            if top == "tr" != tag:
                break
            self._open.pop()

    def handle_endtag(self, tag: str) -> None:
        self._inline[tag] = False
        if tag in _BLOCKS and not self._open[-1].hidden:
            self.end_block()
        for index in range(len(self._open) - 1, 0, -1):
            if self._open[index].tag == tag:
                if tag in _BLOCKS and not self._open[index].hidden:
                    self.end_block()
                del self._open[index:]
                break


def html_blocks(texts: Iterable[str], start: int) -> Iterator[TextBlock]:
    """The blocks of a page that comes in parts, the first of them at offset `start`."""
    parser = _BlockParser(TextBlock(Excerpt("")), start)
    held = ""
    for text in texts:
        held += text
        # The parser reads an unfinished tag again each time, so it waits until there is as much that is new.
        if len(held) >= len(parser.rawdata):
            parser.add(held)
            yield from parser.blocks
            held, parser.blocks = "", []
    parser.add(held)
    parser.end_block()  # `close` may take quadratic time. As in a browser, a tag that never ends is dropped.
    yield from parser.blocks


def tagged_blocks(outer: TextBlock, markup: bool) -> Iterator[TextBlock]:
    """The blocks of a block of Markdown or plain text that may have tags. In `markup`, any tag counts."""
    excerpt = outer.excerpt
    if "<" not in excerpt.text or not (markup or ANY_TAG.search(excerpt.text)):
        yield outer
        return
    parser, text, last = _BlockParser(outer, 0), excerpt.text, excerpt.text.rfind(">")
    unclosed = _LEFT_OUT - {name.lower() for name in re.findall(r"</(\w++)", text)}

    def bracket(match: re.Match[str]) -> str:
        name = _TAG_NAME.match(text, match.start())
        # Prose may mention a tag, and an element that is left out would then take the rest with it.
        if not markup and name and name[1].lower() in unclosed:
            return _LESS
        return "<" if match.start() < last and (markup or ANY_TAG.match(text, match.start())) else _LESS

    try:
        # A "<" that starts no known tag is hidden from the parser, which would swallow what follows.
        parser.add(re.sub("<", bracket, text))
    except NestingError as error:
        raise NestingError(excerpt.offset(error.offset)) from None
    parser.end_block()
    places = excerpt.places()
    for block in parser.blocks:
        origin = places.take(block.excerpt.places()[:, 0], axis=0)
        text = block.excerpt.text.replace(_LESS, "<")
        yield block._replace(excerpt=Excerpt(text, int(origin[0, 0]), origin))
