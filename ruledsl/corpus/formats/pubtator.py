"""PubTator: a title, an abstract, and tab-separated lines of mentions and relations for each document."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ruledsl.corpus.documents import Document, Section
from ruledsl.corpus.formats.annotations import AnnotationFaults, checked_span, linked_id
from ruledsl.corpus.inputs import Input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.streams import text_lines
from ruledsl.errors import RuledslError
from ruledsl.files import BOM

_TEXT = re.compile(r"([^|\t]+)\|([taTA])\|(.*)", re.DOTALL)
_SECTIONS = {"t": "title", "a": "abstract"}
_SHAPE = (
    "after `ID|t|title` and `ID|a|abstract`, tabs part `ID start end text type id` or `ID relation id id`"
)


def _grouped(lines: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    """Each document's numbered lines. Blank lines may be missing, so a title or a new id starts one."""
    held: list[tuple[int, str]] = []
    name = None
    for number, line in enumerate(lines, 1):
        line = line.rstrip("\n").lstrip(BOM)
        if found := _TEXT.match(line):
            if held and (found[1] != name or found[2] in "tT"):
                yield held
                held = []
            name = found[1]
        if line.strip():
            held.append((number, line))
    if held:
        yield held


def _is_padded(lines: list[tuple[int, str]]) -> bool:
    """Whether the title ends in spaces that the mentions' offsets don't count."""
    texts = [found[3] for _, line in lines[:2] if (found := _TEXT.match(line))]
    if len(texts) < 2 or texts[0] == texts[0].rstrip():
        return False
    text, rows = f"{texts[0].rstrip()} {texts[1]}", (line.split("\t") for _, line in lines[2:])
    mentions = [row for row in rows if len(row) > 4 and re.fullmatch(r"\d{1,15}", row[1])]
    return bool(mentions) and all(text.startswith(row[3], int(row[1])) for row in mentions)


def _document(lines: list[tuple[int, str]], source: str, faults: AnnotationFaults) -> Document:
    name, start, padded = "", 0, _is_padded(lines)
    sections, spans, relations = [], [], []
    for number, line in lines:
        if found := _TEXT.match(line):
            name, text = found[1].strip(), found[3].rstrip() if padded else found[3]
            sections.append(Section(text, start, _SECTIONS[found[2].lower()]))
            start += len(text) + 1
            continue
        owner, *cells = (cell.strip() for cell in line.rstrip().split("\t"))
        try:
            is_relation = len(cells) in (3, 4) and all(cells[:3]) and not cells[0].lstrip("-").isdecimal()
            if not is_relation and len(cells) < 4:
                raise RuledslError("this line is not a title, abstract, mention or relation", hint=_SHAPE)
            if owner != name:
                raise RuledslError(f"this line is not under the title of its document, `{owner[:30]}`")
            if is_relation:
                relations.append((number, (cells[1], cells[0], cells[2])))
            else:
                first, end, text, kind, linked, *_ = *cells, ""
                spans.append(checked_span(sections, [(first, end)], text, kind, linked_id(linked)))
        except RuledslError as error:
            faults.add(error, source, number)
    facts = faults.facts(relations, [span.id for span in spans], source)
    return Document(source, lines[0][0], name, sections, {}, spans, facts)


def pubtator_documents(given: Input, options: ReadOptions, faults: AnnotationFaults) -> Iterator[Document]:
    """Offsets count in the title, one space and the abstract."""
    for lines in _grouped(text_lines(given.chunks, given.source, options.encoding)):
        yield _document(lines, given.source, faults)
