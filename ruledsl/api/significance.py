"""Testing rules: on corpora, with a scorer of the caller's, on given ratios, or on a given table."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ruledsl.ablation.chi_square import chi_square
from ruledsl.ablation.classes import PAPER_BOUNDS, choose_classes
from ruledsl.ablation.datasets import checked_metric
from ruledsl.ablation.design import DEFAULT_SIZE, Design, Tested, choose_design
from ruledsl.ablation.listed import Names, advice, list_ratios, list_subsets
from ruledsl.ablation.notation import counts, rule_names
from ruledsl.ablation.results import CorpusResult, RuleTest, collect, with_members
from ruledsl.ablation.shift import Settings, Shift, shifts
from ruledsl.activity import Progress
from ruledsl.api.options import Reading, read_options
from ruledsl.api.results import Significance
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath

if TYPE_CHECKING:
    from ruledsl.api.evaluation import Golds
    from ruledsl.api.rules import Rules

Table = str | Sequence[Sequence[int]]


def significance(
    rules: Rules | StrPath,
    golds: Golds,
    test: str | Iterable[Names] | None = None,
    *,
    subsets: int | StrPath | Iterable[Names] | None = None,
    alpha: float = 0.1,
    seed: int = 0,
    metric: str | None = None,
    classes: str | Sequence[float] | None = None,
    match: str | None = None,
    part: str | None = None,
    only: Names | None = None,
    without: Names | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Significance:
    """Test sets of rules on labelled corpora; each rule by itself unless `test` is given.

    Each item of `test` is one set, so `["r2", "r3,r5"]` is two tests. `subsets` is a number, "all", a file
    or a list of sets. `classes` is "quartiles" or the bounds between classes. `reading` takes the
    options of `read`.
    """
    # Given tables and ratios need no matching engine.
    from ruledsl.ablation.study import Study
    from ruledsl.api.subjects import Experiment

    settings = _settings(alpha, seed, classes, metric)
    sets = _sets(test)
    tested = [name for each in sets for name in each]
    experiment = Experiment(rules, match, only, without, read_options(reading), tested)
    names = experiment.names
    asked = _asked(sets, names)
    design = _design(subsets, names, with_members(asked), seed, experiment.options.encoding, experiment.fixed)
    evaluator = experiment.evaluator(experiment.read(golds, part), settings.effect_metric)
    return Significance.of(Study(names, asked, design, settings, evaluator.costly).run(evaluator, progress))


def significance_of_scorers(
    names: Sequence[str],
    subjects: Sequence[Dataset],
    test: str | Iterable[Names] | None = None,
    *,
    subsets: int | StrPath | Iterable[Names] | None = None,
    alpha: float = 0.1,
    seed: int = 0,
    metric: str | None = None,
    classes: str | Sequence[float] | None = None,
    progress: Progress | None = None,
    encoding: str | None = None,
    fixed: Sequence[str] = (),
) -> Significance:
    """Test rules of any kind, given their names and a `Dataset` that scores them for each corpus.

    The advice keeps the `fixed` rules.
    """
    from ruledsl.ablation.evaluator import Evaluator
    from ruledsl.ablation.study import Study

    settings = _settings(alpha, seed, classes, metric)
    if not names or not subjects:
        raise RuledslError(f"there are no {'corpora' if names else 'rules'} to test")
    asked = _asked(_sets(test), names)
    design = _design(subsets, names, with_members(asked), seed, encoding)
    evaluator = Evaluator(names, subjects, settings.effect_metric, fixed=fixed)
    return Significance.of(Study(names, asked, design, settings, evaluator.costly).run(evaluator, progress))


def significance_of_ratios(
    ratios: StrPath | Sequence[StrPath] | Mapping[str, float] | Iterable[tuple[Names, float]],
    test: str | Iterable[Names] | None = None,
    *,
    alpha: float = 0.1,
    seed: int = 0,
    classes: str | Sequence[float] | None = None,
    encoding: str | None = None,
) -> Significance:
    """Test the ratios of any extractor: a table for each corpus, or one corpus's (rules, ratio) pairs.

    >>> found = significance_of_ratios({"a": 0.6, "a,b": 0.7, "b": 0.1, "": 0}, "a")
    >>> found.to_json()["tests"][0]["corpora"][0]["table"]
    [[0, 0, 2, 0], [2, 0, 0, 0]]
    """
    settings = Settings(alpha, seed, choose_classes(classes))
    if isinstance(ratios, str | PathLike):
        ratios = [ratios]
    items = list(ratios.items() if isinstance(ratios, Mapping) else ratios)
    files = [item for item in items if isinstance(item, str | PathLike)]
    pairs = [item for item in items if not isinstance(item, str | PathLike)]
    tables = [list_ratios(file, encoding) for file in files]
    if pairs or not files:
        tables.append(list_ratios(pairs, encoding))
    names = tuple(dict.fromkeys(name for table in tables for name in table.listing.names()))
    asked = _asked(_sets(test), names)
    corpora = []
    for table in tables:
        found = shifts(table.scores, table.listing.design(names), with_members(asked), settings)
        corpora.append({tested: CorpusResult(table.name, shift) for tested, shift in found.items()})
    size = max(len(table.scores) for table in tables)
    return Significance(collect(names, asked, corpora), settings, "listed", names, size)


def significance_of_table(
    *tables: Table,
    test: Names = (),
    alpha: float = 0.1,
    seed: int = 0,
    classes: str | Sequence[float] | None = None,
) -> Significance:
    """Test a table of counts for each corpus. `test` and `classes` only name its rows and columns.

    >>> significance_of_table([[8, 5, 7, 9], [8, 7, 12, 10]]).tests[0].significant_everywhere
    False
    """
    settings = Settings(alpha, seed, PAPER_BOUNDS if classes is None else choose_classes(classes))
    if isinstance(settings.classes, str):
        raise RuledslError("a table is already in classes, so it has no quartiles", hint="use --ratios")
    if not tables:
        raise RuledslError("no table is given")
    corpora = []
    for number, table in enumerate(map(counts, tables), 1):
        fits = table.shape[1] == len(settings.classes) + 1
        if classes is not None and not fits:
            raise RuledslError(
                f"--classes gives {len(settings.classes) + 1} classes, but the table has {table.shape[1]}"
            )
        shift = Shift(chi_square(table, alpha, seed), settings.classes if fits else None)
        corpora.append(CorpusResult(f"table {number}", shift))
    return Significance((RuleTest(tuple(rule_names(test)), tuple(corpora)),), settings)


def _settings(alpha: float, seed: int, classes: str | Sequence[float] | None, metric: str | None) -> Settings:
    metrics = () if metric is None else (checked_metric(metric),) * 2
    return Settings(alpha, seed, choose_classes(classes), *metrics)


def _find(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    for name in wanted:
        if name not in names:
            raise RuledslError(f"--test: no subset has the rule `{name}`", hint=advice(name, names))
    return [names.index(name) for name in wanted]


def _sets(test: str | Iterable[Names] | None) -> list[list[str]]:
    return [rule_names(item) for item in ([test] if isinstance(test, str) else test or ())]


def _asked(sets: Sequence[Sequence[str]], names: Sequence[str]) -> list[Tested]:
    """The distinct sets to test, in the order given."""
    if not all(sets):
        raise RuledslError("--test names no rule", hint=f"write it as --test {names[0]}")
    asked = dict.fromkeys(tuple(sorted(_find(names, wanted))) for wanted in sets)
    return list(asked) or [(rule,) for rule in range(len(names))]


def _design(
    given: int | StrPath | Iterable[Names] | None,
    names: Sequence[str],
    tests: Sequence[Tested],
    seed: int,
    encoding: str | None,
    fixed: Sequence[str] = (),
) -> Design:
    if given is None:
        given = DEFAULT_SIZE
    if isinstance(given, str):
        if given.lower() == "all":
            return choose_design(len(names), tests, "all", seed)
        if re.fullmatch(r"-?\d{1,100}", given):
            given = int(given)
        elif not Path(given).exists():
            raise RuledslError(f"--subsets: `{given}` is not a whole number, `all` or a file")
    if isinstance(given, int | Integral):
        return choose_design(len(names), tests, int(given), seed)
    # A listed subset holds the fixed rules whether or not it names them.
    listed = list_subsets(given, list(dict.fromkeys([*names, *fixed])), encoding)
    return replace(listed, subsets=listed.subsets[:, : len(names)])
