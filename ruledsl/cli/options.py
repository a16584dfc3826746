"""Arguments and options that several commands take."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from ruledsl.cli.completion import rule_sets
from ruledsl.corpus.options import ReadOptions


class Format(StrEnum):
    text = "text"
    json = "json"


RulesArgument = Annotated[
    str,
    Argument(metavar="RULES", help="A .rules file, or std:NAME for a bundled one.", autocompletion=rule_sets),
]
CorpusArguments = Annotated[
    list[str],
    Argument(metavar="CORPUS...", help="CoNLL-U, DocBin, raw text or JSON Lines: files, folders or -."),
]
GoldArguments = Annotated[list[str], Argument(metavar="GOLD...", help="Corpora with labelled triples.")]

FormatOption = Annotated[Format, Option("--format", case_sensitive=False, help="How to print the result.")]
Only = Annotated[list[str] | None, Option("--only", metavar="A,B", help="Run these rules alone.")]
Without = Annotated[list[str] | None, Option("--without", metavar="A,B", help="Leave these rules out.")]
Match = Annotated[
    str | None,
    Option(
        "--match",
        metavar="MODE",
        help="How triples are compared: exact, head, arguments, carb or benchie. "
        "Default: the last two for those benchmarks' files, else exact.",
    ),
]
Part = Annotated[
    str | None,
    Option("--part", metavar="work|held-out", help="Use two thirds of GOLD's sentences, or the other third."),
]

Report = Annotated[
    str | None,
    Option("--report", metavar="FILE.html", help="Also write the result as one self-contained web page."),
]
Known = Annotated[
    list[str] | None, Option("--known", metavar="FILE", help="Known instances, or a KB.ttl that learn wrote.")
]
GoldClasses = Annotated[
    str | None, Option("--gold", metavar="FILE", help="Terms with their right classes, to measure against.")
]

Model = Annotated[
    str,
    # Typer's own parser would make a plain string of the default, as if the user had typed it.
    Option("--model", metavar="NAME", parser=lambda name: name, help="The spaCy model that parses raw text."),
]
Lines = Annotated[bool, Option("--lines", help="Raw text has one sentence a line.")]
Pretokenized = Annotated[bool, Option("--pretokenized", help="As --lines, keeping the spaced tokens.")]
Enhanced = Annotated[bool, Option("--enhanced", help="Also match the edges of CoNLL-U's DEPS column.")]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="The input's encoding, if not UTF-8.")
]
SkipInvalid = Annotated[bool, Option("--skip-invalid", help="Leave out malformed sentences and count them.")]

# A command's parameter `reading` stands for these flags, which are named as the fields that they set.
READING = ReadOptions()
READING_FLAGS = {
    "model": Model,
    "lines": Lines,
    "pretokenized": Pretokenized,
    "enhanced": Enhanced,
    "encoding": Encoding,
    "skip_invalid": SkipInvalid,
}
