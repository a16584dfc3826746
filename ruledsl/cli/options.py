"""Arguments and options that several commands take."""

from __future__ import annotations

from enum import StrEnum
from functools import cache
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args

from typer import Argument, Option

from ruledsl.cli.completion import rule_sets
from ruledsl.corpus.options import ReadOptions
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.options import Flag, keywords_of


class ResultFormat(StrEnum):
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
OptionalRules = Annotated[
    str | None, Argument(metavar="RULES", help="A .rules file, or std:NAME for a bundled one.")
]
OptionalGolds = Annotated[list[str] | None, Argument(metavar="GOLD", help="Corpora with labelled triples.")]
GoldArguments = Annotated[list[str], Argument(metavar="GOLD...", help="Corpora with labelled triples.")]

FormatOption = Annotated[
    ResultFormat, Option("--format", case_sensitive=False, help="How to print the result.")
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


class Flags(NamedTuple):
    """Adjusts how a command's parameter of an options type is spelled out, inside `Annotated`."""

    without: tuple[str, ...] = ()
    # In the help, the flags from the first of these names on come after the parameter of the second.
    moved: tuple[str, str] | None = None


@cache
def flags_of(kind: type) -> dict[str, Parameter]:
    """Typer's parameter for each flag of an options type."""
    found = {}
    for keyword in keywords_of(kind):
        for flag in (each for each in get_args(keyword.annotation) if isinstance(each, Flag)):
            default: Any = keyword.default
            # Typer's own parser would make a plain string of the default model, as if the user had typed it.
            parser = (lambda text: text) if isinstance(default, str) else None
            option = Option(
                f"--{keyword.name.replace('_', '-')}", metavar=flag.metavar, help=flag.help, parser=parser
            )
            value: Any = list[str] if flag.repeated else str if parser or default is None else type(default)
            found[keyword.name] = keyword.replace(annotation=Annotated[value, option])
    return found


def _option(name: str) -> object:
    return get_args(flags_of(EvaluateOptions)[name].annotation)[1]


# Single flags, for commands that take no options type.
Only = Annotated[list[str] | None, _option("only")]
Without = Annotated[list[str] | None, _option("without")]
MinConfidence = Annotated[float, _option("min_confidence")]
Match = Annotated[str | None, _option("match")]
Part = Annotated[str | None, _option("part")]
LabelledCorpus = Annotated[list[str] | None, _option("corpus")]
Output = Annotated[
    Path | None, Option("-o", "--output", metavar="FILE", help="Write here, not to standard output.")
]
Model = Annotated[str, _option("model")]

# The default of a command's parameter of the type ReadOptions.
READING = ReadOptions()
