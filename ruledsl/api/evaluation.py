"""Reading labelled triples, and scoring rules against them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from ruledsl.api.frames import Frame
from ruledsl.api.labels import GoldInput, gold_inputs, input_paths, name_of, read_labels
from ruledsl.api.labels import Golds as Golds
from ruledsl.api.options import Reading, options_of, read_options, takes
from ruledsl.api.overwriting import check_report, files_of
from ruledsl.api.reading import Readable
from ruledsl.api.rules import Rules, load
from ruledsl.authoring.fit.reporting import RunReport
from ruledsl.compiler import ir
from ruledsl.corpus.inputs import printable
from ruledsl.corpus.options import ReadOptions
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import RuledslError
from ruledsl.evaluation.breakdown import broken_down
from ruledsl.evaluation.causes import explained
from ruledsl.evaluation.evaluation import Evaluation, score_extractions, score_files
from ruledsl.evaluation.facts import aligned, require_ids
from ruledsl.evaluation.gold import extractions
from ruledsl.evaluation.gold.fields import FIELD, FIELD_COLUMNS
from ruledsl.evaluation.gold.gold import Gold, rows_in
from ruledsl.evaluation.gold.pooling import GoldFiles, read_together, runs
from ruledsl.evaluation.modes import mode_for
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.files import StrPath

# The attributes that a report's drawings show, whether or not a rule tests them.
DRAWN = ("pos",)


def read_gold(
    path: StrPath | Frame,
    part: str | None = None,
    *,
    corpus: Readable | None = None,
    **options: Unpack[Reading],
) -> Gold:
    """Read a file or data frame of labelled triples, for use with several rule sets.

    A table of labels by id needs the `corpus` that it labels.
    """
    settings = EvaluateOptions(corpus=corpus, reading=read_options(options))
    first, *others = gold_inputs(path, settings)
    if others:
        raise RuledslError(
            "read_gold() reads one file, and this holds several", name_of(first), hint="read each"
        )
    return read_labels(first, settings.reading).part(part)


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

    `match` is "exact", "head", "arguments", "carb", "benchie" or "ids", and `part` is "work" or "held-out".
    A table of labels by id goes with `corpus`, or in a list with its corpus.
    `report` names a web page to write. The reading options are those of `read`.
    """
    options = options_of(EvaluateOptions, keywords, match=match)
    chosen = load(rules).choose(options.only, options.without, options.min_confidence)
    given = gold_inputs(gold, options)
    check_report(report, [*files_of(chosen.program), *input_paths(given)])
    chosen, watch, read = _watched(chosen, given, options, DRAWN if report else ())
    ruleset, scores, scored = chosen.ruleset, [], []
    for files in read:
        triples = ruleset.frame(files.gold.corpus)
        own = score_files(ruleset.rules, triples, files, options.match)
        scores += broken_down(own, triples, files, ruleset)
        scored.append((files, triples, own[0]))
    fired = {name for each in scores for name, rule in each.rules.items() if rule.extracted}
    fired |= ruleset.muted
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
    given = gold_inputs(gold, options)
    check_report(report, [file, *input_paths(given)])
    triples = _confident(
        extractions.read_extractions(file, options.reading.encoding), options.min_confidence, file
    )
    fields = [name.removeprefix(FIELD) for name in triples.select(FIELD_COLUMNS).columns]
    read = _read_files(given, options.reading, parse=options.match == "head")
    wholes = aligned(
        [gold.counting(fields) for files in read for gold in files.each()], triples["relation"].to_list()
    )
    placed = [extractions.place(triples, whole, mode_for(whole, options.match)) for whole in wholes]
    extractions.report_unplaced(placed, file)
    parts = []
    for whole, rows in zip(wholes, placed, strict=True):
        kept = whole.in_part(options.part)
        parts.append((rows_in(rows.drop_nulls("sentence_index"), kept), whole.take(kept)))
    scored = [
        (GoldFiles.of(gold), rows, score_extractions(rows, gold, options.match)) for rows, gold in parts
    ]
    scores = [broken_down([own], rows, files, None)[0] for files, rows, own in scored]
    result = Evaluation.of(scores, options.part, partial(explained, scored, None))
    if report:
        from ruledsl.render.html import pages

        pages.write_extractions(report, result, file, parts)
    return result


def _confident(triples: pl.DataFrame, least: float, file: StrPath) -> pl.DataFrame:
    if least and "confidence" not in triples.columns:
        raise RuledslError("--min-confidence needs a `confidence` for each triple", file)
    return triples.filter(pl.col("confidence") >= least) if least else triples


def scored_golds(
    rules: Rules,
    given: Sequence[GoldInput],
    options: EvaluateOptions,
    needs: Iterable[str] = (),
    require: bool = True,
) -> list[Gold]:
    """The labelled corpora, read for these rules and checked against them, with distinct short names.

    `needs` names the node attributes that will be read besides those that the rules test. With `require`,
    labels by id are refused for rules that give no ids.
    """
    _, watch, read = _watched(rules, given, options, needs, require)
    golds = [gold for files in read for gold in files.each()]
    # Nothing has run yet, so any absent value may turn out to leave the result empty.
    watch.end(empty=True, fired=None)
    return golds


def _watched(
    rules: Rules,
    given: Sequence[GoldInput],
    options: EvaluateOptions,
    needs: Iterable[str],
    require: bool = True,
) -> tuple[Rules, RunReport, list[GoldFiles]]:
    """The rules that suit the first corpus, their report so far, and the corpora."""
    # Head matching finds words by their lemmas too, and that must not depend on the choice of rules.
    reading = rules.reading(replace(options.reading, attributes=frozenset(["lemma", *needs])))
    # Nor must the fields that count.
    actions = (rule.action for rule in rules.program.rules if isinstance(rule.action, ir.Extract))
    fields = dict.fromkeys(name.text for action in actions for name, _ in action.fields)
    read, unread = [], _read_files(given, reading)
    first = list(islice(unread, 1))
    rules = rules.suited(first[0].corpus(0)) if first else rules
    watch = rules.watch()
    for files in chain(first, unread):
        if require and mode_for(files.gold, options.match) == "ids" == files.gold.mode:
            require_ids(rules.ruleset.field_names, files.gold)
        for file in range(len(files.names)):
            rules.vet(files.corpus(file))
        rules.warn(watch.see(files.gold.corpus))
        read.append(files._replace(gold=files.gold.counting(fields)))
    by_id = [files.gold for files in read if files.gold.mode == "ids"]
    golds = aligned([files.gold for files in read], _relations(rules.ruleset, by_id))
    read = [files._replace(gold=gold) for files, gold in zip(read, golds, strict=True)]
    if options.part:
        read = [GoldFiles.of(gold.part(options.part)) for files in read for gold in files.each()]
    return rules, watch, read


def _relations(ruleset: RuleSet, golds: Sequence[Gold]) -> list[str]:
    """The relations that some rules give. They are run only if a relation is taken from the text."""
    actions = [rule.action for rule in ruleset.rules if isinstance(rule.action, ir.Extract)]
    slots = [action.slots[1] if action.slots else () for action in actions]
    written = [slot[0].text for slot in slots if len(slot) == 1 and isinstance(slot[0], ir.Text)]
    found = (ruleset.frame(gold.corpus)["relation"] for gold in golds if len(written) < len(slots))
    return [*(" ".join(text.split()) for text in written), *chain.from_iterable(found)]


def _read_files(items: Sequence[GoldInput], options: ReadOptions, parse: bool = True) -> Iterator[GoldFiles]:
    names = _short_names([*map(name_of, items)])
    for run in runs(items):
        own = [items[i] for i in run], [names[i] for i in run]
        if parse and len(run) > 1 and (files := read_together(list(map(str, own[0])), own[1], options)):
            yield files
            continue
        for item, name in zip(*own, strict=True):
            yield GoldFiles.of(replace(read_labels(item, options, parse), name=name))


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
