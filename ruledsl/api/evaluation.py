"""Reading labelled triples, and scoring rules against them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from ruledsl.api.frames import FRAME, Frame, gold_of, is_frame
from ruledsl.api.options import Reading, options_of, read_options, takes
from ruledsl.api.overwriting import check_report, files_of
from ruledsl.api.rules import Rules, load
from ruledsl.authoring.fit.reporting import RunReport
from ruledsl.corpus.inputs import printable
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.evaluation.causes import explained
from ruledsl.evaluation.evaluation import Evaluation, score_extractions, score_files
from ruledsl.evaluation.gold import extractions
from ruledsl.evaluation.gold import reading as labelled
from ruledsl.evaluation.gold.gold import Gold, checked_part, rows_in
from ruledsl.evaluation.gold.pooling import GoldFiles, read_together, runs
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.files import StrPath

Golds = Gold | StrPath | Frame | Iterable[Gold | StrPath | Frame]

# The attributes that a report's drawings show, whether or not a rule tests them.
DRAWN = ("pos",)


def read_gold(path: StrPath | Frame, part: str | None = None, **options: Unpack[Reading]) -> Gold:
    """Read a file or data frame of labelled triples, for use with several rule sets."""
    return _gold(path, read_options(options)).part(part)


@takes(EvaluateOptions)
def evaluate(
    rules: Rules | StrPath,
    gold: Golds,
    match: str | None = None,
    *,
    report: StrPath | None = None,
    **keywords: Any,
) -> Evaluation:
    """Score rules against a Gold, a file, a folder, a data frame, or a list of those.

    `match` is "exact", "head", "arguments", "carb" or "benchie", and `part` is "work" or "held-out".
    `report` names a web page to write. The reading options are those of `read`.
    """
    options = options_of(EvaluateOptions, keywords, match=match)
    chosen = load(rules).choose(options.only, options.without)
    ruleset, watch = chosen.ruleset, chosen.watch()
    given = gold_inputs(gold, report, files_of(chosen.program))
    read = _watched(chosen, given, options.reading, options.part, DRAWN if report else (), watch)
    scores, scored = [], []
    for files in read:
        triples = ruleset.frame(files.gold.corpus)
        scores += (own := score_files(ruleset.rules, triples, files, options.match))
        scored.append((files, triples, own[0]))
    fired = {name for each in scores for name, rule in each.rules.items() if rule.extracted}
    # The rules ran on one part only, while the watch saw all.
    watch.end(not fired, None if options.part else fired)
    result = Evaluation.of(scores, options.part, partial(explained, scored, ruleset))
    if report:
        from ruledsl.render.html import pages

        pages.write_evaluation(report, result, chosen, [gold for files in read for gold in files.each()])
    return result


@takes(EvaluateOptions, without=("only", "without"))
def evaluate_extractions(
    file: StrPath, gold: Golds, match: str | None = None, *, report: StrPath | None = None, **keywords: Any
) -> Evaluation:
    """Score the triples in any system's output, as `evaluate` scores rules. Only "head" needs a parser."""
    options = options_of(EvaluateOptions, keywords, match=match)
    given = gold_inputs(gold, report, [file])
    triples = extractions.read_extractions(file, options.reading.encoding)
    wholes = list(read_golds(given, options.reading, parse=options.match == "head"))
    placed = [extractions.place(triples, whole.corpus) for whole in wholes]
    extractions.report_unplaced(placed, file)
    parts = []
    for whole, rows in zip(wholes, placed, strict=True):
        kept = whole.in_part(options.part)
        parts.append((rows_in(rows.drop_nulls("sentence_index"), kept), whole.take(kept)))
    scores = [score_extractions(*each, options.match) for each in parts]
    scored = [(GoldFiles.of(gold), rows, own) for (rows, gold), own in zip(parts, scores, strict=True)]
    result = Evaluation.of(scores, options.part, partial(explained, scored, None))
    if report:
        from ruledsl.render.html import pages

        pages.write_extractions(report, result, file, parts)
    return result


def gold_inputs(
    given: Golds, report: StrPath | None, other_inputs: Iterable[object]
) -> list[Gold | Frame | str]:
    """Each labelled corpus, still unread. A `report` that would replace any input is refused."""
    items = list(_gold_items(given))
    sources = (
        s for each in items if isinstance(each, Gold) for s in each.corpus.sentences["source"].unique()
    )
    check_report(report, chain(other_inputs, items, sources))
    return items


def golds_for(
    rules: Rules, given: Golds, options: ReadOptions, part: str | None = None, needs: Iterable[str] = ()
) -> list[Gold]:
    """The labelled corpora, read for these rules and checked against them, with distinct short names.

    `needs` names the node attributes that will be read besides those that the rules test.
    """
    watch = rules.watch()
    golds = [gold for files in _watched(rules, given, options, part, needs, watch) for gold in files.each()]
    # Nothing has run yet, so any absent value may turn out to leave the result empty.
    watch.end(empty=True, fired=None)
    return golds


def _watched(
    rules: Rules, given: Golds, options: ReadOptions, part: str | None, needs: Iterable[str], watch: RunReport
) -> list[GoldFiles]:
    part = part and checked_part(part)
    options = rules.reading(options)
    if options.attributes is not None:
        # Head matching finds words by their lemmas too, and that must not depend on the choice of rules.
        options = replace(options, attributes=options.attributes | {"lemma", *needs})
    read = []
    for files in _read_files(given, options):
        for file in range(len(files.names)):
            rules.vet(files.corpus(file))
        rules.warn(watch.see(files.gold.corpus))
        read += [GoldFiles.of(gold.part(part)) for gold in files.each()] if part else [files]
    return read


def read_golds(given: Golds, options: ReadOptions, parse: bool = True) -> Iterator[Gold]:
    return (gold for files in _read_files(given, options, parse) for gold in files.each())


def _read_files(given: Golds, options: ReadOptions, parse: bool = True) -> Iterator[GoldFiles]:
    items = list(_gold_items(given))
    if not items:
        raise RuledslError("no labelled corpus is given")
    names = _short_names(
        [item.name if isinstance(item, Gold) else item if isinstance(item, str) else FRAME for item in items]
    )
    for run in runs(items):
        own = [items[i] for i in run], [names[i] for i in run]
        if parse and len(run) > 1 and (files := read_together(list(map(str, own[0])), own[1], options)):
            yield files
            continue
        for item, name in zip(*own, strict=True):
            gold = item if isinstance(item, Gold) else _gold(item, options, parse)
            yield GoldFiles.of(replace(gold, name=name))


def _gold(given: StrPath | Frame, options: ReadOptions, parse: bool = True) -> Gold:
    if isinstance(given, str | os.PathLike):
        return labelled.read_gold(given, options, parse)
    return gold_of(given, options, parse)


def _gold_items(given: object) -> Iterator[Gold | Frame | str]:
    if isinstance(given, Gold) or is_frame(given):
        yield given
    elif isinstance(given, str | os.PathLike):
        yield from labelled.gold_files(given)
    elif isinstance(given, Iterable) and not isinstance(given, bytes):
        for item in given:
            yield from _gold_items(item)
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
