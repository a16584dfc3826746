"""Mending characters that text picks up on its way: entities, wrong decodings and stray accents."""

from __future__ import annotations

import html.entities
import re
from contextlib import suppress

from ruledsl.corpus.layout.excerpts import Excerpt

# The scripts that put no space between words, with their punctuation.
UNSPACED = "\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f"

_INVISIBLE = re.compile(r"[\ufeff\u200b\u2060\xad\0]++|ï»¿|\x1b\[[\d;]*+m")
_ENTITY = re.compile(r"&(?:amp;)*+(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});|&(?:amp;)++")

# UTF-8 that was read as Windows-1252, or as Latin-1. Only the common first bytes, which real words lack.
_BYTES = {ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)): byte for byte in range(0x80, 0xA0)}
_TRAILING = f"[\x80-\xbf{''.join(map(chr, _BYTES))}]"
_MOJIBAKE = re.compile(f"[ÂÃÎ]{_TRAILING}|â{_TRAILING}{{2}}|â€")

_APOSTROPHE = re.compile(r"[`´‘‛ʼʹ′＇\x92\ufffd](?<=[^\W_].)(?=(?i:t|s|d|m|re|ve|ll)\b)")
_LINE_END = r"[ \t]*+(?>\r\n|\r|\n)[ \t]*+"
_WRAPPED_UNSPACED = re.compile(f"(?<=[{UNSPACED}]){_LINE_END}(?=[{UNSPACED}])")
_WRAPPED_HYPHEN = re.compile(rf"-(?<=\w-){_LINE_END}(?!(?:and|or|to|und|oder)\b)(?=\w)")


def _decoded(match: re.Match[str]) -> str:
    if match[0] == "â€":  # The last byte of a closing quote has no character, and is often lost.
        return "”"
    with suppress(UnicodeError):
        return match[0].translate(_BYTES).encode("latin-1").decode()
    return match[0]


def _unescaped(match: re.Match[str]) -> str:
    name = match[0][1:].replace("amp;", "")
    known = name.startswith("#") or name in html.entities.html5
    return html.unescape(f"&{name}") if known or not name else match[0]


def without_invisible(excerpt: Excerpt) -> Excerpt:
    """Without byte order marks, soft hyphens, spaces of no width, NULs and a terminal's colour codes."""
    text = excerpt.text
    return excerpt if text.isascii() and "\0" not in text and "\x1b" not in text else excerpt.sub(_INVISIBLE)


def with_apostrophes(excerpt: Excerpt) -> Excerpt:
    """With a true apostrophe in "don´t" and its like."""
    return excerpt if excerpt.text.isascii() and "`" not in excerpt.text else excerpt.sub(_APOSTROPHE, "'")


def mended(excerpt: Excerpt) -> Excerpt:
    """The characters that the writer meant, and words whole that a line end had divided.

    >>> mended(Excerpt("It donâ€™t, don&#39;t and don´t look well-\\nknown.")).text
    "It don’t, don't and don't look well-known."
    """
    if "&" in excerpt.text:
        excerpt = excerpt.sub(_ENTITY, _unescaped)
    wrapped = "\n" in excerpt.text or "\r" in excerpt.text
    if not excerpt.text.isascii():
        excerpt = without_invisible(excerpt.sub(_MOJIBAKE, _decoded))
        excerpt = excerpt.sub(_WRAPPED_UNSPACED) if wrapped else excerpt
    if wrapped and "-" in excerpt.text:
        excerpt = excerpt.sub(_WRAPPED_HYPHEN, "-")
    return with_apostrophes(excerpt)
