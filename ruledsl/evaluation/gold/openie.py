"""The gold files of the open information extraction benchmarks CaRB and BenchIE."""

from __future__ import annotations

import io
import re
import string
from typing import NamedTuple

import polars as pl
from polars import col

from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.skipping import OnFault
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA
from ruledsl.evaluation.gold.tokenising import Cuts, tokenised

_BENCHIE_START = re.compile(r"sent_id:[^\t]*\t")
_CLUSTER_START = re.compile(r"\d+-->[^>]*$")
_QUOTED = re.compile(r'"(?! )((?:[^"]|"")*)(?<! )"')
_BRACKET_NAMES = r"-[LR][RSC]B-"
_WORDINGS = pl.List(pl.Struct(dict.fromkeys(SLOTS, pl.String)))

Line = tuple[int, str]


class Benchmark(NamedTuple):
    mode: str
    ids: list[str]
    sentences: list[str]
    triples: pl.DataFrame  # as in `Gold`


class Unit(NamedTuple):
    """Words of a BenchIE slot that stand or fall together."""

    text: str
    optional: bool


def trimmed_lines(text: str) -> list[Line]:
    """The lines that are not blank, with their numbers."""
    lines = enumerate(map(str.strip, io.StringIO(text, newline=None)), 1)
    return [(number, line) for number, line in lines if line]


def is_number(text: str) -> bool:
    return re.fullmatch(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*", text) is not None


def sentence_key(sentence: pl.Expr) -> pl.Expr:
    """What CaRB knows a sentence by: its text less spaces and ASCII punctuation."""
    bare = sentence.str.replace_all(" ", "", literal=True).str.replace_all(_BRACKET_NAMES, "")
    return bare.str.replace_many(dict.fromkeys(string.punctuation, ""))


def last_spellings(rows: pl.DataFrame) -> pl.DataFrame:
    """Of the texts in `sentence` that share a key, CaRB keeps the rows of the one that starts last."""
    first = col("line").min().over("sentence")
    keyed = rows.with_columns(key=sentence_key(col("sentence")), first=first)
    return keyed.filter(col("first") == col("first").max().over("key")).drop("key", "first")


def read_benchmark(text: str, file: object, fault: OnFault) -> Benchmark | None:
    """The benchmark in a text that has no header row, or None if it is neither."""
    lines = trimmed_lines(text)
    if any(_BENCHIE_START.match(line) for _, line in lines):
        return _benchie(lines, file, fault)
    return _carb(lines, file, fault) if _is_carb([line.split("\t") for _, line in lines], file) else None


def _is_carb(rows: list[list[str]], file: object) -> bool:
    full = [row for row in rows if len(row) >= 3 and " " in row[0]]
    if 2 * len(full) <= len(rows) or " " not in next(row for row in rows if len(row) > 1)[0]:
        return False
    if all(is_number(row[1]) for row in full):
        hint = "score it with `ruledsl evaluate --extractions FILE GOLD`"
        raise RuledslError("this is a system's output, with confidences, and not labels", file, hint=hint)
    # CaRB has the relation before the subject, which tells it from a table that has lost its header.
    places = [(_place(row[1], row[0]), _place(row[2], row[0])) for row in full]
    votes = [relation > subject for relation, subject in places if min(relation, subject) >= 0]
    return 2 * sum(votes) > len(votes)


def _place(words: str, sentence: str) -> int:
    """Where whole words stand in a sentence, or -1, however the punctuation is spaced."""
    inner, outer = (" ".join(re.findall(r"\w+", text)) for text in (words, sentence))
    return f" {outer} ".find(f" {inner} ")


def _cells(line: str) -> list[str]:
    """The fields of a line, less the quotes of a spreadsheet if its sentence has them."""
    cells = line.split("\t")
    if not _QUOTED.fullmatch(cells[0]):
        return cells
    return [found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell for cell in cells]


def _carb(lines: list[Line], file: object, fault: OnFault) -> Benchmark:
    rows = []
    for number, line in lines:
        sentence, *fields = _cells(line)
        if not fields:
            hint = "a line of CaRB has a sentence, a relation and its arguments, with tabs between them"
            fault(RuledslError("this line has no tab", file, number, hint))
            continue
        # "C: " marks the context of an attribution, which the benchmark does not score.
        arguments = [field.strip() for field in fields[1:] if "C: " not in field]
        slots = "".join(arguments[:1]), fields[0].strip(), " ".join(filter(None, arguments[1:]))
        rows.append((number, sentence.strip(), *slots, min(len(arguments), 2)))
    table = last_spellings(pl.DataFrame(rows, ["line", "sentence", *SLOTS, "arguments"], orient="row"))
    sentences = table["sentence"].unique(maintain_order=True)
    index = col("sentence").replace_strict(sentences, range(len(sentences)), return_dtype=pl.Int64)
    triples = table.select(index.alias("sentence_index"), *SLOTS, "arguments")
    return Benchmark("carb", [str(i + 1) for i in range(len(sentences))], sentences.to_list(), triples)


def _benchie(lines: list[Line], file: object, fault: OnFault) -> Benchmark:
    """What stands under a faulty sentence or cluster line goes with it, and never joins the one before."""
    sentences: dict[str, str] = {}
    facts: list[tuple[int, list[dict[str, str]]]] = []  # sentence, wordings
    damaged = set()  # the facts that lost a wording
    in_sentence = in_cluster = False
    previous = 0
    for number, line in lines:
        cause = hint = None
        if line.startswith("sent_id:"):
            name, _, sentence = line.removeprefix("sent_id:").partition("\t")
            if not sentence:
                cause = "a tab and the sentence must follow the id"
            elif name in sentences:
                cause = f"two sentences have the id `{name}`"
            else:
                sentences[name] = sentence
            in_sentence, in_cluster = not cause, False
        elif " --> " in line:
            slots = line.split(" --> ")
            if len(slots) != 3:
                cause = f"a triple has 3 slots, but this one has {len(slots)}"
                hint = "write `subject --> relation --> object`"
            elif not in_cluster:
                cause = "this triple has no `Cluster` line above it"
            else:
                facts[-1][1].append(dict(zip(SLOTS, slots, strict=True)))
        elif "Cluster" in line:
            in_cluster = in_sentence
            if in_sentence:
                facts.append((len(sentences) - 1, []))
            else:
                cause = "this cluster has no `sent_id:` line above it"
        else:
            cause = "this line is not a sentence, a cluster or a triple of BenchIE"
            if _CLUSTER_START.match(line):
                in_cluster = False
            elif "->" not in line and ("\t" in line or number > previous + 1):
                in_sentence = in_cluster = False
        if cause:
            fault(RuledslError(cause, file, number, hint))
            if in_cluster:
                damaged.add(len(facts) - 1)
        previous = number
    # A fact whose only wordings were left out could never be found.
    facts = [fact for i, fact in enumerate(facts) if fact[1] or i not in damaged]
    if not facts:
        raise RuledslError("this file has no labelled triples", file)
    rows = [
        (sentence, *(in_full(wordings[0][slot]) if wordings else "" for slot in SLOTS), wordings)
        for sentence, wordings in facts
    ]
    triples = pl.DataFrame(rows, {**LABELLED_SCHEMA, "wordings": _WORDINGS}, orient="row")
    return Benchmark("benchie", list(sentences), list(sentences.values()), triples)


def in_tokens(found: Benchmark, model: str) -> tuple[Benchmark, dict[str, Cuts]]:
    """The benchmark with spaces between all tokens, and the cuts made in each sentence, by its id."""
    spaced = tokenised(found.sentences, model)
    cuts = {
        name: Cuts(sentence, spaced[sentence])
        for name, sentence in zip(found.ids, found.sentences, strict=True)
        if sentence in spaced
    }
    if not cuts:
        return found, cuts
    rows = found.triples.to_dicts()
    for row in rows:
        if cut := cuts.get(found.ids[row["sentence_index"]]):
            row.update({slot: cut.slot(row[slot]) for slot in SLOTS})
            for wording in row.get("wordings", ()):
                wording.update({slot: cut.slot(wording[slot], marked=True) for slot in SLOTS})
            for first in row.get("wordings", [])[:1]:
                row.update({slot: in_full(first[slot]) for slot in SLOTS})
    sentences = [spaced.get(sentence, sentence) for sentence in found.sentences]
    return found._replace(sentences=sentences, triples=pl.DataFrame(rows, found.triples.schema)), cuts


def units(slot: str) -> list[Unit]:
    """A BenchIE slot's units, with its brackets read as the benchmark's own scorer reads them.

    >>> [tuple(unit) for unit in units("[the very] old car[,] May]")]
    [('the very', True), ('old', False), ('car,', True)]
    """
    tokens, found, start = slot.split(" "), [], 0
    last_close = max((i for i, token in enumerate(tokens) if "]" in token), default=-1)
    while start < len(tokens):
        end = start
        if "[" in tokens[start] and start <= last_close:
            while "]" not in tokens[end]:
                end += 1
            found.append(Unit(re.sub(r"[\[\]]", "", " ".join(tokens[start : end + 1])), True))
        elif "[" not in tokens[start] and "]" not in tokens[start]:
            found.append(Unit(tokens[start], False))
        start = end + 1
    return found


def in_full(slot: str) -> str:
    return " ".join(unit.text for unit in units(slot)).strip()
