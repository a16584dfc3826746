"""Whether strings are paths or text. In doubt they are paths, because a wrong path is reported."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Literal

from ruledsl.errors import RuledslError

ADVICE = "if this is text, pass it as text=..."

_LONGEST_PATH = 4096
_SENTENCE_END = re.compile(r"""[.!?…。！？؟।]["'”’»)\]]*$""")
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,7}$")
_ROOTED = re.compile(r"(~|\.{0,2}|[A-Za-z]:)[/\\]")
_FOLDER = re.compile(r"[^/\\]*(?=[/\\])")


def _kind(string: str) -> Literal["path", "text", "word"]:
    # Unlike Path's methods, these take any string without raising.
    exists, is_folder = os.path.lexists, os.path.isdir
    if string == "-" or exists(string):
        return "path"
    string = string.strip()
    if "\n" in string or len(string) > _LONGEST_PATH:
        return "text"
    words, ends = len(string.split()), _SENTENCE_END.search(string)
    if _SUFFIX.search(string):
        return "path"
    folder = _FOLDER.match(string)
    if folder and (
        words == 1 or (not ends and (words <= 3 or _ROOTED.match(string) or is_folder(folder[0])))
    ):
        return "path"
    return "text" if words > 1 or ends else "word"


def are_text(strings: Sequence[str]) -> bool:
    """Strings that come together are all text or all paths, so no sentence in a list can open a file.

    >>> are_text(["Results", "Zinc heals wounds."]), are_text(["corpsu"]), are_text(["my corpus.txt"])
    (True, False, False)
    """
    samples = {_kind(string): string for string in reversed(strings)}
    if "text" in samples and "path" in samples:
        raise RuledslError(
            f"{samples['path'][:80]!r} looks like a path, but {samples['text'][:80]!r} is no file",
            hint="pass sentences as text=[...], and files as Path objects",
        )
    return "text" in samples
