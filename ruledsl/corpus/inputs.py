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

from ruledsl.corpus.formats.workbooks import is_workbook
from ruledsl.corpus.streams import STDIN, read_bytes
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.files import BOM, StrPath, check_encoding, os_errors


class InputFormat(Enum):
    """The format of an input file."""

    CONLLU = auto()
    DOCBIN = auto()
    STORED = auto()
    JSONL = auto()
    TABLE = auto()
    PUBTATOR = auto()
    BIOC = auto()
    BRAT = auto()
    TEXT = auto()


SUFFIXES = {
    ".conllu": InputFormat.CONLLU,
    ".conllup": InputFormat.CONLLU,
    ".conll": InputFormat.CONLLU,
    ".spacy": InputFormat.DOCBIN,
    ".parquet": InputFormat.STORED,
    ".jsonl": InputFormat.JSONL,
    ".ndjson": InputFormat.JSONL,
    **dict.fromkeys((".csv", ".tsv", ".xlsx"), InputFormat.TABLE),
    ".pubtator": InputFormat.PUBTATOR,
    **dict.fromkeys((".bioc", ".xml", ".json"), InputFormat.BIOC),
    ".ann": InputFormat.BRAT,
    **dict.fromkeys((".txt", ".text", ".md", ".markdown", ".html", ".htm"), InputFormat.TEXT),
}

# Files of several formats have these, so their first lines decide.
_OPEN_SUFFIXES = (".txt", ".text", ".csv", ".tsv", ".xml", ".json")
_CORPUS_FILES = "corpus files"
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
_PUBTATOR = re.compile(r"\s*[^\s|]+\|t\|")
_BIOC_XML = re.compile(r"\s*(<[?!](?s:.*?))?<collection[\s>]")
_BIOC_JSON = [re.compile(rf'(?<!\\)"{key}"\s*:') for key in ("passages", "offset", "infons")]
_TEXT_COLUMN, _RELATION_COLUMN = (
    re.compile(rf'(?im)(?:^|[\t,;])[ "#]*+(?:{names})[ "]*(?:[\t,;\r]|$)')
    for names in ("text|sentence", "relation")
)
_BARE_HEADER = re.compile(r'[\w"]*+([\t,;][\w"]++)++(?=[\r\n])')
# Each has its suffixes, its first bytes, and a command that converts it.
_TO_CONVERT = {
    "a PDF": ((".pdf",), rb"\s*%PDF-", "pdftotext FILE out.txt"),
    "an RTF": ((".rtf",), rb"(\xef\xbb\xbf)?\s*\{\\rtf", "pandoc -f rtf FILE -o out.md"),
    "a Word": ((".docx",), rb"(?=PK\x03\x04).*?PK\x03\x04.{26}word/", "pandoc -f docx FILE -o out.md"),
    "an ODT": ((".odt",), rb"PK\x03\x04.{26,200}opendocument\.text", "pandoc -f odt FILE -o out.md"),
    "an old Word": ((".doc",), rb"\xd0\xcf\x11\xe0(?!.*W\0o\0r\0k\0b\0)", "soffice --convert-to txt FILE"),
}


class Input(NamedTuple):
    """An opened input: its name, its format and its bytes."""

    source: str
    format: InputFormat
    chunks: Iterator[bytes]


def suffix_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def annotated_text(annotations: str) -> str:
    """The text file that a brat file belongs to."""
    return re.sub(r"(?i)\.ann(\.gz)?$", ".txt", annotations)


def _is_bioc(text: str) -> bool:
    return bool(_BIOC_XML.match(text) or (_JSON.match(text) and all(key.search(text) for key in _BIOC_JSON)))


def _is_wanted(path: Path, labels: bool) -> bool:
    """XML, JSON and tables often lie beside a corpus and are none, such as the triples extracted from it."""
    suffix = suffix_of(path.name)
    if suffix not in (".xml", ".json") and (labels or suffix not in (".csv", ".tsv")):
        return True
    # Without its zero bytes, UTF-16 reads as ASCII.
    text = next(read_bytes(str(path)), b"")[:_HEAD_BYTES].replace(b"\0", b"").decode("ascii", "ignore")
    if suffix in (".xml", ".json"):
        return _is_bioc(text)
    header = next(filter(_TEXT_COLUMN.search, text.splitlines()), None)
    return header is not None and not _RELATION_COLUMN.search(header)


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
                wanted = suffix_of(name) in suffixes and (
                    _is_wanted(path, kind != _CORPUS_FILES) if path.is_file() else not path.exists()
                )
                (found if wanted else others).append(str(path))
    others = _less_annotated(others, found)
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


def _less_annotated(files: list[str], beside: list[str]) -> list[str]:
    texts = {annotated_text(name) for name in beside if suffix_of(name) == ".ann"}
    return [name for name in files if name not in texts]


def find_files(
    inputs: Sequence[StrPath], suffixes: Collection[str] = tuple(SUFFIXES), kind: str = _CORPUS_FILES
) -> list[str]:
    """The files that the inputs name or hold, all of which exist. A brat file stands for its text too."""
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
    return _less_annotated(files, files)


def refuse_unconverted(source: str, first: bytes) -> None:
    """Refuse the files of word processors and PDF, by their first bytes or else their suffix."""
    found = [name for name, (_, start, _) in _TO_CONVERT.items() if re.match(start, first, re.DOTALL)]
    found += [name for name, (suffixes, _, _) in _TO_CONVERT.items() if suffix_of(source) in suffixes]
    if found:
        hint = f"convert it to text first, as with `{_TO_CONVERT[found[0]][2]}`"
        raise RuledslError(f"this is {found[0]} file, which ruledsl does not read", source, hint=hint)


def detect_format(source: str, first: bytes, encoding: str | None) -> InputFormat:
    """The format of a file that starts with these bytes."""
    refuse_unconverted(source, first)
    suffix, head = suffix_of(source), first[:_HEAD_BYTES]
    named = SUFFIXES.get(suffix)
    if named is InputFormat.DOCBIN or head.startswith(b"\x78\x9c"):
        return InputFormat.DOCBIN
    if named is InputFormat.STORED or head.startswith(b"PAR1\x15"):
        return InputFormat.STORED
    if is_workbook(head):
        return InputFormat.TABLE
    check_encoding(encoding, source)
    try:
        text = head.decode(encoding or "utf-8", "replace").removeprefix(BOM)
    except UnicodeError:
        text = ""  # The reader will report this, with its line.
    if "\0" in text:
        hint = "if it is UTF-16 text, add --encoding utf-16"
        raise RuledslError("this file is binary: it has NUL bytes", source, hint=hint)
    if named and suffix not in _OPEN_SUFFIXES:
        return InputFormat.BIOC if named is InputFormat.JSONL and _is_bioc(text) else named
    if _PUBTATOR.match(text):
        return InputFormat.PUBTATOR
    if _is_bioc(text):
        return InputFormat.BIOC
    if _JSON.match(text):
        return InputFormat.JSONL
    if _CONLLU.search(text.replace("\r\n", "\n").replace("\r", "\n")):
        return InputFormat.CONLLU
    if suffix in (".rules", ".xml"):
        what = "a .rules file is not a corpus" if suffix == ".rules" else "this XML file is not BioC"
        raise RuledslError(what, source, hint="give text, Markdown, HTML, JSON Lines, a table or CoNLL-U")
    # Standard input has no suffix, so only a header in its first line shows a table.
    header = None if suffix else _BARE_HEADER.match(text)
    is_table = named is InputFormat.TABLE or (header and _TEXT_COLUMN.search(header[0]))
    return InputFormat.TABLE if is_table else InputFormat.TEXT


def open_input(source: str, encoding: str | None) -> Input:
    """Start reading a file. Its suffix gives the format, or else its first lines do."""
    return as_input(source, read_bytes(source), encoding)


def as_input(source: str, chunks: Iterator[bytes], encoding: str | None) -> Input:
    """As `open_input`, for a file that is already being read."""
    first = next(chunks, b"")
    return Input(source, detect_format(source, first, encoding), chain(iter([first]), chunks))


def printable(name: str) -> str:
    """A file name or an id that a table can hold, even if it is not valid Unicode."""
    return name.encode(errors="backslashreplace").decode()
