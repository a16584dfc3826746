"""Reading labelled triples, and scoring rules against them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

import polars as pl

from ruledsl.api.frames import FRAME, Frame, gold_of, is_frame
from ruledsl.api.options import Reading, read_options
from ruledsl.api.results import Summary, frame_of
from ruledsl.api.rules import Names, Rules, load
from ruledsl.authoring.fit.watch import Watch
from ruledsl.corpus.inputs import printable
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.evaluation import evaluation
from ruledsl.evaluation.evaluation import score, score_extractions
from ruledsl.evaluation.gold import extractions
from ruledsl.evaluation.gold import reading as labelled
from ruledsl.evaluation.gold.gold import Gold, checked_part, rows_in
from ruledsl.evaluation.modes import checked_mode
from ruledsl.evaluation.tally import METRICS
from ruledsl.files import StrPath

Golds = Gold | StrPath | Frame | Iterable[Gold | StrPath | Frame]


class Evaluation(Summary, evaluation.Evaluation):
    """The figures of all corpora together, and each one's in `corpora`."""

    def to_polars(self) -> pl.DataFrame:
        """A row for each corpus, whose `rule` is null, then one for each of its `extract` rules."""
        rows = [
            vars(corpus) | {"rule": None} | own
            for corpus in self.corpora
            for own in ({}, *(vars(rule) for rule in corpus.rules.values() if rule.action == "extract"))
        ]
        credit = pl.Float64 if isinstance(self.correct, float) else pl.Int64
        return frame_of(
            rows,
            **dict.fromkeys(("corpus", "match", "rule"), pl.String),
            **dict.fromkeys(("gold", "extracted"), pl.Int64),
            **dict.fromkeys(("correct", "unique"), credit),
            **dict.fromkeys(METRICS, pl.Float64),
        )

    def _shown(self) -> pl.DataFrame:
        return self.to_polars().with_columns(pl.col("rule").fill_null("(all)"))

    def _caption(self) -> str:
        values = ((name, getattr(self, name)) for name in METRICS)
        return ", ".join(f"{name} {'-' if value is None else f'{value:.3f}'}" for name, value in values)


def read_gold(path: StrPath | Frame, part: str | None = None, **options: Unpack[Reading]) -> Gold:
    """Read a file or data frame of labelled triples, for use with several rule sets."""
    return _gold(path, read_options(options)).part(part)


def evaluate(
    rules: Rules | StrPath,
    gold: Golds,
    match: str | None = None,
    *,
    part: str | None = None,
    only: Names = None,
    without: Names = None,
    options: ReadOptions | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """Score rules against a Gold, a file, a folder, a data frame, or a list of those.

    `match` is "exact", "head", "arguments", "carb" or "benchie", and `part` is "work" or "held-out".
    Reading options come as `options`, or by name as for `read`.
    """
    mode = None if match is None else checked_mode(match)  # A typo is refused before anything is parsed.
    chosen = load(rules).choose(only, without)
    ruleset = chosen.ruleset
    watch = chosen.watch()
    golds = _watched_golds(chosen, gold, read_options(reading, options), part, (), watch)
    scores = [score(ruleset.rules, ruleset.frame(one.corpus), one, mode) for one in golds]
    fired = {name for each in scores for name, rule in each.rules.items() if rule.extracted}
    # The rules ran on one part only, while the watch saw all.
    chosen.conclude(watch, not fired, None if part else fired)
    return cast(Evaluation, Evaluation.of(scores, part and checked_part(part)))


def evaluate_extractions(
    file: StrPath,
    gold: Golds,
    match: str | None = None,
    *,
    part: str | None = None,
    options: ReadOptions | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """Score the triples in any system's output, as `evaluate` scores rules. Only "head" needs a parser."""
    mode, part = None if match is None else checked_mode(match), part and checked_part(part)
    options = read_options(reading, options)
    triples = extractions.read_extractions(file, options.encoding)
    golds = list(read_golds(gold, options, parse=mode == "head"))
    placed = [extractions.place(triples, one.corpus) for one in golds]
    extractions.report_unplaced(placed, file)
    scores = []
    for one, rows in zip(golds, placed, strict=True):
        kept = one.in_part(part)
        scores.append(
            score_extractions(rows_in(rows.drop_nulls("sentence_index"), kept), one.take(kept), mode)
        )
    return cast(Evaluation, Evaluation.of(scores, part))


def golds_for(
    rules: Rules, given: Golds, options: ReadOptions, part: str | None = None, needs: Iterable[str] = ()
) -> list[Gold]:
    """The labelled corpora, read for these rules and checked against them, with distinct short names.

    `needs` names the node attributes that will be read besides those that the rules test.
    """
    watch = rules.watch()
    golds = _watched_golds(rules, given, options, part, needs, watch)
    # Nothing has run yet, so any absent value may turn out to leave the result empty.
    rules.conclude(watch, empty=True)
    return golds


def _watched_golds(
    rules: Rules, given: Golds, options: ReadOptions, part: str | None, needs: Iterable[str], watch: Watch
) -> list[Gold]:
    part = part and checked_part(part)
    options = rules.reading(options)
    if options.attributes is not None:
        # Head matching finds words by their lemmas too, and that must not depend on the choice of rules.
        options = replace(options, attributes=options.attributes | {"lemma", *needs})
    golds = []
    for gold in read_golds(given, options):
        rules.vet(gold.corpus)
        rules.warn(watch.see(gold.corpus))
        golds.append(gold.part(part))
    return golds


def read_golds(given: Golds, options: ReadOptions, parse: bool = True) -> Iterator[Gold]:
    items = list(gold_items(given))
    if not items:
        raise RuledslError("no labelled corpus is given")
    names = _short_names(
        [item.name if isinstance(item, Gold) else item if isinstance(item, str) else FRAME for item in items]
    )
    for item, name in zip(items, names, strict=True):
        yield replace(item if isinstance(item, Gold) else _gold(item, options, parse), name=name)


def _gold(given: StrPath | Frame, options: ReadOptions, parse: bool = True) -> Gold:
    if isinstance(given, str | os.PathLike):
        return labelled.read_gold(given, options, parse)
    return gold_of(given, options, parse)


def gold_items(given: object) -> Iterator[Gold | Frame | str]:
    if isinstance(given, Gold) or is_frame(given):
        yield given
    elif isinstance(given, str | os.PathLike):
        yield from labelled.gold_files(given)
    elif isinstance(given, Iterable) and not isinstance(given, bytes):
        for item in given:
            yield from gold_items(item)
    else:
        raise TypeError(
            f"expected a path, a data frame or the result of read_gold(), not {type(given).__name__}"
        )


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
