"""brat's standoff format: a .ann file of annotations beside the .txt file that they are on."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ruledsl.corpus.documents import Document, GivenSpan, Section
from ruledsl.corpus.formats.annotations import AnnotationFaults, checked_span, offset, with_numbering
from ruledsl.corpus.inputs import Input, annotated_text
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.spans import ID_SEPARATOR
from ruledsl.corpus.streams import read_bytes, text_lines
from ruledsl.errors import RuledslError
from ruledsl.files import BOM, decode

_MENTION = re.compile(r"(T\S*)\s+(\S+)\s+([^\s;]+ +[^\s;]+(?:; *[^\s;]+ +[^\s;]+)*)(?:\s+(.*))?")
_RELATION = re.compile(r"R\S*\s+(\S+)\s+([^\s:]+):(\S+)\s+([^\s:]+):(\S+)")
_NORMALISATION = re.compile(r"N\S*\s+\S+\s+(\S+)\s+(\S+)")
_EVENT = re.compile(r"(E\S*)\s+\S+:(\S+)")
_UNUSED = re.compile(r"[AM]\d*\s|[#*]")  # attributes, notes and equivalences
_SHAPE = "a mention is `T1<tab>Type 0 4<tab>text`, and a relation `R1<tab>Type Arg1:T1 Arg2:T2`"


def _span(found: re.Match[str], text: Section, breaks: list[int]) -> GivenSpan:
    """`breaks` has the places of the text's CRLF line ends, counted as if each were one character."""
    parts = [(offset(start), offset(end)) for start, end in map(str.split, found[3].split(";"))]
    try:
        return checked_span([text], parts, found[4], found[2], found[1])
    except RuledslError:
        if not (breaks and found[4]):
            raise
    # Git on Windows changes the line ends of a text after it was annotated.
    moved = [(start + bisect_left(breaks, start), end + bisect_left(breaks, end)) for start, end in parts]
    return checked_span([text], moved, found[4], found[2], found[1])


def brat_documents(given: Input, options: ReadOptions, faults: AnnotationFaults) -> Iterator[Document]:
    """One document, whose source is the .txt file. An event stands for its trigger."""
    source = annotated_text(given.source)
    if not Path(source).is_file():
        raise RuledslError(f"brat annotations need their text, but there is no file {source}", given.source)
    text = Section(decode(b"".join(read_bytes(source)), source, options.encoding))
    breaks = [found.start() - i for i, found in enumerate(re.finditer("\r\n", text.text))]
    spans, relations, triggers = [], [], {}
    linked: defaultdict[str, list[str]] = defaultdict(list)
    for number, line in enumerate(text_lines(given.chunks, given.source, options.encoding), 1):
        line = line.lstrip(BOM).strip()
        try:
            if found := _MENTION.fullmatch(line):
                spans.append(_span(found, text, breaks))
            elif found := _RELATION.match(line):
                ends = (found[5], found[3]) if found[2].lower() == "arg2" else (found[3], found[5])
                relations.append((number, found[1], *ends))
            elif found := _NORMALISATION.match(line):
                linked[found[1]].append(found[2])
            elif found := _EVENT.match(line):
                triggers[found[1]] = found[2]
            elif line and not _UNUSED.match(line):
                raise RuledslError("this line is not a brat annotation", hint=_SHAPE)
        except RuledslError as error:
            faults.add(error, given.source, number)

    def id_of(name: str) -> str:
        name = triggers.get(name, name)
        return ID_SEPARATOR.join(linked.get(name, [name]))

    numbers = {span.id for span in spans} - linked.keys()
    spans = with_numbering([span._replace(id=id_of(span.id)) for span in spans], numbers)
    labels = ((line, (id_of(subject), name, id_of(target))) for line, name, subject, target in relations)
    facts = faults.facts(labels, [span.id for span in spans], given.source)
    yield Document(source, None, Path(source).stem, [text], {}, spans, facts)
