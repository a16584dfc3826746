"""Reading labelled triples, and scoring rules against them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruledsl.api.rules import Rules, load
from ruledsl.corpus import labelled
from ruledsl.corpus.gold import Gold
from ruledsl.corpus.inputs import printable
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath
from ruledsl.scoring.evaluation import Evaluation, score
from ruledsl.scoring.modes import checked_mode

Golds = Gold | StrPath | Iterable[Gold | StrPath]


def read_gold(path: StrPath, **options: Any) -> Gold:
    """Read one file of labelled triples, for use with several rule sets. The options are as for `read`."""
    return labelled.read_gold(path, ReadOptions(**options))


def evaluate(
    rules: Rules | StrPath,
    gold: Golds,
    match: str | None = None,
    *,
    only: Sequence[str] | None = None,
    without: Sequence[str] | None = None,
    options: ReadOptions | None = None,
    **reading: Any,
) -> Evaluation:
    """Score rules against a Gold, a file, a folder, or a list of those.

    `match` is "exact", "head" or "arguments". Reading options come as `options`, or by name as for `read`.
    """
    mode = None if match is None else checked_mode(match)  # A typo is refused before anything is parsed.
    chosen = load(rules).choose(only, without)
    ruleset = chosen.ruleset
    golds = golds_for(chosen, gold, replace(options or ReadOptions(), **reading))
    return Evaluation.of(
        [score(ruleset.rules, ruleset.extract(one.corpus).frame, one, mode) for one in golds]
    )


def golds_for(rules: Rules, given: Golds, options: ReadOptions) -> list[Gold]:
    """The labelled corpora, read for these rules and checked against them, with distinct short names."""
    items = list(_items(given))
    if not items:
        raise RuledslError("no labelled corpus is given")
    options = rules.reading(options)
    if options.attributes is not None:
        # Head matching finds words by their lemmas too, and that must not depend on the choice of rules.
        options = replace(options, attributes=options.attributes | {"lemma"})
    golds = []
    for item, name in zip(
        items, _short_names([i.name if isinstance(i, Gold) else i for i in items]), strict=True
    ):
        gold = item if isinstance(item, Gold) else labelled.read_gold(item, options)
        rules.vet(gold.corpus)
        golds.append(replace(gold, name=name))
    return golds


def _items(given: object) -> Iterator[Gold | str]:
    if isinstance(given, Gold):
        yield given
    elif isinstance(given, str | os.PathLike):
        yield from labelled.gold_files(given)
    elif isinstance(given, Iterable) and not isinstance(given, bytes):
        for item in given:
            yield from _items(item)
    else:
        raise TypeError(f"expected a path or the result of read_gold(), not {type(given).__name__}")


def _short_names(paths: Sequence[str]) -> list[str]:
    """The shortest ending of each path that no other path has. Repeats are numbered.

    >>> _short_names(["data/a/dev.tsv", "data/b/dev.tsv", "data/c.tsv", "data/c.tsv"])
    ['a/dev.tsv', 'b/dev.tsv', 'c.tsv', 'c.tsv (2)']
    """
    split = [Path(path).parts for path in paths]
    endings = Counter(parts[i:] for parts in set(split) for i in range(len(parts)))
    seen: Counter[str] = Counter()
    names = []
    for parts in split:
        start = max((i for i in range(len(parts)) if endings[parts[i:]] == 1), default=0)
        name = printable(Path(*parts[start:]).as_posix())
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
