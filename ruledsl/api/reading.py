"""Reading corpora from Python."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Union, Unpack

from ruledsl.api.frames import FRAME, Frame, columns_of, is_frame, parse_rows
from ruledsl.api.options import Reading, read_options
from ruledsl.corpus.batching import collect
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.reading import parse_text, read_batches
from ruledsl.corpus.tokens import doc_batches
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.files import StrPath

if TYPE_CHECKING:
    from spacy.tokens import Doc

Readable: TypeAlias = Union[Corpus, Gold, StrPath, "Doc", Frame, "RawText", Iterable["Readable"]]
Texts: TypeAlias = str | Iterable[str]

TEXT = "<text>"

_LONGEST_PATH = 4096
_SENTENCE_END = re.compile(r"""[.!?…。！？؟।]["'”’»)\]]*$""")
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,7}$")
_ROOTED = re.compile(r"(~|\.{0,2}|[A-Za-z]:)[/\\]")
_FOLDER = re.compile(r"[^/\\]*(?=[/\\])")


@dataclass(frozen=True)
class RawText:
    """Raw text: one string, or a list in which each has its place as its id."""

    content: str | list[str]


class Inputs:
    """What a Python caller gave, with the strings that are text marked as such. `paths` are the others."""

    def __init__(self, given: Readable | None, text: Texts | None = None) -> None:
        if given is None and text is None:
            raise TypeError("give a corpus, a path, a spaCy Doc, a data frame or text=...")
        if not isinstance(text, Iterable | None) or isinstance(text, bytes | Mapping):
            raise TypeError(f"`text` is a string or a list of strings, not {type(text).__name__}")
        self._given, self._text = () if given is None else given, text
        self.paths: list[StrPath] = []

    def __iter__(self) -> Iterator[Readable]:
        for is_string, run in groupby(items(self._given), lambda item: isinstance(item, str)):
            if is_string and are_text(strings := list(run)):
                yield RawText(self._given if isinstance(self._given, str) else strings)
                continue
            for item in strings if is_string else run:
                if is_string and item != "-" and not os.path.lexists(item):
                    raise RuledslError(
                        "no such file or directory", item or "''", hint="if this is text, pass it as text=..."
                    )
                if isinstance(item, str | os.PathLike):
                    self.paths.append(item)
                yield item
        if isinstance(self._text, str):
            yield RawText(self._text)
        elif self._text is not None:
            yield self._text if is_frame(self._text) else RawText(list(self._text))


def _string_kind(string: str) -> Literal["path", "text", "word"]:
    """In doubt a string is a path, because a wrong path is reported."""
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
    samples = {_string_kind(string): string for string in reversed(strings)}
    if "text" in samples and "path" in samples:
        raise RuledslError(
            f"{samples['path'][:80]!r} looks like a path, but {samples['text'][:80]!r} is no file",
            hint="pass sentences as text=[...], and files as Path objects",
        )
    return "text" in samples


def _kind(item: object) -> str | None:
    # Whoever holds a Doc has imported spaCy, and the others should not pay for it.
    tokens = sys.modules.get("spacy.tokens")
    if tokens and isinstance(item, tokens.Doc):
        return "doc"
    if isinstance(item, Corpus):
        return "corpus"
    if isinstance(item, str | os.PathLike):
        return "path"
    return "text" if isinstance(item, RawText) or is_frame(item) else None


def items(given: object) -> Iterator[Any]:
    """The paths, corpora, Docs and texts in any nesting of lists."""
    if _kind(given):
        yield given
    elif isinstance(given, Gold):
        yield given.corpus
    elif isinstance(given, Iterable) and not isinstance(given, bytes | Mapping):
        for item in given:
            yield from items(item)
    else:
        raise TypeError(
            f"expected a Corpus, a path, text, a spaCy Doc or a data frame, not {type(given).__name__}"
        )


def _parsed(given: RawText | Frame, options: ReadOptions) -> Iterable[Corpus]:
    if not isinstance(given, RawText):
        return parse_rows(columns_of(given, [("text", "sentence")]), FRAME, options)
    if isinstance(given.content, str):
        return [parse_text(given.content, options, TEXT)]
    return parse_rows({"text": given.content}, TEXT, options)


def batches(given: Readable, options: ReadOptions) -> Iterator[Corpus]:
    """Stream any mix of inputs. A bare string is a path here, as on the command line; see `Inputs`."""
    return (corpus.read_as(options) for corpus in _batches(given, options))


def _batches(given: Readable, options: ReadOptions) -> Iterator[Corpus]:
    doc_sentences, doc_numbers = 0, count(1)
    for kind, run in groupby(items(given), _kind):
        if kind == "corpus":
            yield from run
        elif kind == "path":
            yield from read_batches(list(run), options)
        elif kind == "text":
            for item in run:
                yield from _parsed(item, options)
        else:
            for corpus in doc_batches(run, "<doc>", doc_sentences, doc_numbers):
                doc_sentences += len(corpus)
                yield corpus


def read(*inputs: Readable, text: Texts | None = None, **options: Unpack[Reading]) -> Corpus:
    """Read files, folders, corpora, parsed spaCy Docs, data frames and raw text into one corpus.

    A string is a path if it names a file or looks as if it should, and else text. A `Path` is always a
    path, and `text` is always text.
    """
    given = inputs[0] if len(inputs) == 1 else inputs or None
    return collect(batches(Inputs(given, text), read_options(options)))
