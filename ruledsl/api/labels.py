"""What a caller gives as labels: files, frames, or tables of ids with the corpus that they label."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ruledsl.api.frames import FRAME, Frame, columns_of, gold_of, is_frame, json_lines
from ruledsl.api.reading import Inputs, batches
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.batching import collect
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.streams import read_bytes
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold import beside, reading
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.ids import ID_COLUMNS
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.files import StrPath

Golds = Gold | StrPath | Frame | Iterable[Gold | StrPath | Frame]


@dataclass(frozen=True, eq=False)
class LabelledCorpus:
    """Labels by id, and the corpus that they label. Both are still unread."""

    labels: Sequence[Gold | Frame | str]
    corpus: Sequence[Any]  # what `read` takes


GoldInput = Gold | Frame | str | LabelledCorpus


def _flat(given: Any) -> Iterator[Any]:
    if isinstance(given, os.PathLike):
        yield os.fspath(given)
    elif isinstance(given, Iterable) and not (
        isinstance(given, str | bytes) or is_frame(given) or hasattr(given, "vocab")
    ):
        for item in given:
            yield from _flat(item)
    else:
        yield given


def _checked(items: Iterable[object]) -> Iterator[Any]:
    """The items, with each folder's files."""
    for item in items:
        if isinstance(item, str):
            yield from reading.gold_files(item)
        elif isinstance(item, Gold | LabelledCorpus) or is_frame(item):
            yield item
        else:
            raise TypeError(
                f"expected a path, a data frame or the result of read_gold(), not {type(item).__name__}"
            )


def gold_inputs(given: Golds | Iterable[GoldInput], options: EvaluateOptions) -> list[GoldInput]:
    """Each labelled corpus, still unread. Tables of ids label `options.corpus`, or else all other items."""

    def is_table(item: object) -> bool:
        if isinstance(item, str):
            return beside.is_id_table(item, options.reading.encoding)
        names = set(columns_of(item.head(0), ())) if is_frame(item) and hasattr(item, "head") else set()
        return names.issuperset(ID_COLUMNS) and "sentence" not in names

    items, corpus = list(_flat(given)), list(_flat(() if options.corpus is None else options.corpus))
    if not corpus and len(items) > 1 and any(marks := [*map(is_table, items)]) and not all(marks):
        corpus = [item for item, table in zip(items, marks, strict=True) if not table]
        items = [item for item, table in zip(items, marks, strict=True) if table]
    if not (items := list(_checked(items))):
        raise RuledslError("no labelled corpus is given")
    return [LabelledCorpus(items, corpus)] if corpus else items


def input_paths(items: Iterable[object]) -> Iterator[str]:
    """The files that labels come from, which no output may replace."""
    for item in items:
        if isinstance(item, LabelledCorpus):
            yield from input_paths([*item.labels, *item.corpus])
        elif isinstance(item, Gold):
            yield from item.corpus.sentences["source"].unique()
        elif isinstance(item, str):
            yield item


def name_of(item: GoldInput) -> str:
    if isinstance(item, LabelledCorpus):
        return name_of(item.labels[0])
    return item.name if isinstance(item, Gold) else item if isinstance(item, str) else FRAME


def _content(item: Gold | Frame | str) -> tuple[str, bytes]:
    if isinstance(item, Gold):
        raise TypeError("the result of read_gold() has its corpus already, so `corpus` can't go with it")
    chunks = read_bytes(item) if isinstance(item, str) else json_lines(columns_of(item, ()))
    return name_of(item), b"".join(chunks)


def read_labels(item: GoldInput, options: ReadOptions, parse: bool = True) -> Gold:
    if isinstance(item, Gold):
        return replace(item, corpus=item.corpus.without_entities()) if options.ignore_entities else item
    if isinstance(item, str):
        return reading.read_gold(item, options, parse)
    if isinstance(item, LabelledCorpus):
        table = beside.id_tables([*map(_content, item.labels)], options)
        corpus = collect(batches(Inputs(item.corpus), options))
        return reading.labelled_by(table, name_of(item), corpus, options)
    if (
        len(columns := columns_of(item, ()))
        and {"sentence", *SLOTS} <= columns.keys()
        and columns["sentence"]
    ):
        # Any of its columns may be a field.
        return reading.parse_gold(_content(item)[1], FRAME, replace(options, encoding=None), parse)
    return gold_of(item, options, parse)
