"""Finding the input files, and detecting the format of each."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ruledsl.corpus.streams import STDIN, read_bytes
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.files import BOM, StrPath, check_encoding, os_errors


class InputFormat(Enum):
    """The format of an input file."""

    CONLLU = auto()
    DOCBIN = auto()
    STORED = auto()
    JSONL = auto()
    TEXT = auto()


SUFFIXES = {
    ".conllu": InputFormat.CONLLU,
    ".conllup": InputFormat.CONLLU,
    ".conll": InputFormat.CONLLU,
    ".spacy": InputFormat.DOCBIN,
    ".parquet": InputFormat.STORED,
    ".jsonl": InputFormat.JSONL,
    ".ndjson": InputFormat.JSONL,
    ".txt": InputFormat.TEXT,
    ".text": InputFormat.TEXT,
}

_HEAD_BYTES = 65_536
_ABOUT_THE_FOLDER = re.compile(r"(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)
_CONLLU = re.compile(
    r"^#[ \t]*(global\.columns|sent_id)[ \t]*="
    r"|^1(\t[^\t\r\n]*){5}\t(\d+|_)\t"
    r"|^1(\t[^\t\r\n]*){6,}[\r\n]+2\t.*\t_"
    r"|^1( +\S+){5} +\d+ +\S+ +_ +\S+ *$",
    re.MULTILINE,
)
_JSON = re.compile(r'\s*(```\w*\s+)?(\[\s*)?\{\s*"')


class Input(NamedTuple):
    """An opened input: its name, its format and its bytes."""

    source: str
    format: InputFormat
    chunks: Iterator[bytes]


def suffix_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def _files_in(folder: str, suffixes: Collection[str], kind: str) -> list[str]:
    def refuse(error: OSError) -> None:
        with os_errors(error.filename):
            raise error

    found: list[str] = []
    others: list[str] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        others += [str(path) for name in folders if (path := Path(parent, name)).is_symlink()]
        for name in sorted(names):
            # A spreadsheet that is open leaves a lock file named ~$NAME.
            if not name.startswith((".", "~$")) and not _ABOUT_THE_FOLDER.fullmatch(name):
                path = Path(parent, name)
                # Reading a named pipe could block for ever. A broken link is reported later.
                wanted = suffix_of(name) in suffixes and (path.is_file() or not path.exists())
                (found if wanted else others).append(str(path))
    if not found:
        raise RuledslError(
            f"this folder holds no {kind}",
            folder,
            hint=f"a folder's files are read if they end in {', '.join(suffixes)}; name others one by one",
        )
    if others:
        warnings.warn(
            f"{folder}: left out {len(others):,} file(s) not known as {kind}, such as {others[0]}",
            RuledslWarning,
            stacklevel=2,
        )
    return found


def find_files(
    inputs: Sequence[StrPath], suffixes: Collection[str] = tuple(SUFFIXES), kind: str = "corpus files"
) -> list[str]:
    """The files that the inputs name or hold, all of which exist."""
    files: list[str] = []
    for name in (os.fspath(path) for path in inputs):
        if not name or "\0" in name:
            raise RuledslError(f"{name!r} is not a file name")
        with os_errors(name):
            files += _files_in(name, suffixes, kind) if name != STDIN and Path(name).is_dir() else [name]
    for name in files:
        if name != STDIN:
            with os_errors(name):
                Path(name).stat()
    return files


def _detect_format(source: str, head: bytes, encoding: str | None) -> InputFormat:
    suffix = suffix_of(source)
    named = SUFFIXES.get(suffix)
    if named is InputFormat.DOCBIN or head.startswith(b"\x78\x9c"):
        return InputFormat.DOCBIN
    if named is InputFormat.STORED or head.startswith(b"PAR1\x15"):
        return InputFormat.STORED
    check_encoding(encoding, source)
    try:
        text = head.decode(encoding or "utf-8", "replace").removeprefix(BOM)
    except UnicodeError:
        text = ""  # The reader will report this, with its line.
    if "\0" in text or text.startswith("%PDF-"):
        raise RuledslError(
            "this file is binary" + (": it has NUL bytes" if "\0" in text else ""),
            source,
            hint="give CoNLL-U, a spaCy DocBin, plain text or JSON Lines; UTF-16 needs --encoding utf-16",
        )
    if named not in (None, InputFormat.TEXT):
        return named
    if _JSON.match(text):
        return InputFormat.JSONL
    if _CONLLU.search(text.replace("\r\n", "\n").replace("\r", "\n")):
        return InputFormat.CONLLU
    if suffix in (".csv", ".tsv", ".rules"):
        raise RuledslError(
            f"a {suffix} file is not a corpus",
            source,
            hint="give CoNLL-U, a spaCy DocBin, plain text (.txt) or JSON Lines",
        )
    return InputFormat.TEXT


def open_input(source: str, encoding: str | None) -> Input:
    """Start reading a file. Its suffix gives the format, or else its first lines do."""
    return as_input(source, read_bytes(source), encoding)


def as_input(source: str, chunks: Iterator[bytes], encoding: str | None) -> Input:
    """As `open_input`, for a file that is already being read."""
    first = next(chunks, b"")
    return Input(source, _detect_format(source, first[:_HEAD_BYTES], encoding), chain(iter([first]), chunks))


def printable(name: str) -> str:
    """A file name or an id that a table can hold, even if it is not valid Unicode."""
    return name.encode(errors="backslashreplace").decode()
