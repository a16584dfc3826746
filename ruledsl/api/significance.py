"""Testing rules: on corpora, with a scorer of the caller's, on given ratios, or on a given table."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ruledsl.ablation.chi_square import chi_square
from ruledsl.ablation.classes import PAPER_BOUNDS
from ruledsl.ablation.datasets import Dataset
from ruledsl.ablation.design import DEFAULT_SIZE, Design, Tested, choose_design
from ruledsl.ablation.evaluator import Evaluator
from ruledsl.ablation.listed import list_ratios, list_subsets, spelling_hint
from ruledsl.ablation.notation import counts, rule_names
from ruledsl.ablation.options import SelectOptions, SignificanceOptions
from ruledsl.ablation.results import CorpusResult, RuleTest, Significance, collect, with_members
from ruledsl.ablation.shapley import EXACT_RULES
from ruledsl.ablation.shift import Shift, shifts
from ruledsl.activity import Progress
from ruledsl.api.options import options_of, takes
from ruledsl.api.overwriting import check_report
from ruledsl.errors import RuledslError
from ruledsl.evaluation.options import Names
from ruledsl.files import StrPath

if TYPE_CHECKING:
    from ruledsl.api.evaluation import Golds
    from ruledsl.api.rules import Rules

Tests = str | Iterable[Names] | None
# The options of the chi-square test alone.
_CHI_SQUARE = ("test", "alpha", "seed", "classes")


@takes(SignificanceOptions)
def significance(
    rules: Rules | StrPath,
    golds: Golds,
    test: Tests = None,
    *,
    progress: Progress | None = None,
    report: StrPath | None = None,
    **keywords: Any,
) -> Significance:
    """Test sets of rules on labelled corpora; each rule by itself unless `test` is given.

    Each item of `test` is one set, so `["r2", "r3,r5"]` is two tests. `subsets` is a number, "all", a file
    or a list of sets. `classes` is "quartiles" or the bounds between classes. `report` names a web page to
    write. The reading options are those of `read`.
    """
    # Given tables and ratios need no matching engine.
    from ruledsl.ablation.significance import Ablation
    from ruledsl.api.experiment import Experiment
    from ruledsl.api.rules import load
    from ruledsl.api.selection import select_among

    options = options_of(SignificanceOptions, keywords, test=test)
    loaded = load(rules)
    experiment = Experiment(loaded, options, [name for each in _sets(options) for name in each])
    check_report(report, [options.subsets])
    asked = _asked(options, experiment.names)
    design = _design(options, experiment.names, asked, experiment.fixed)
    labelled = experiment.read(golds, report)
    evaluator = experiment.evaluator(labelled, options.effect_metric)
    result = Ablation(evaluator, asked, design, options).run(progress)
    if report:
        from ruledsl.render.html import pages

        front = None
        # Only where every subset was scored; the best of a random sample would pass for the best of all.
        if (result.kind == "all" or len(result.rules) <= EXACT_RULES) and result.finds_a_label:
            choosing = SelectOptions(metric=options.effect_metric, seed=options.seed)
            # As in `select`, no fixed rule varies, unless the tested ones are all that can.
            untested = experiment if experiment.all_fixed else Experiment(loaded, options)
            front = select_among(untested, labelled, choosing)
        pages.write_significance(report, result, experiment.rules, labelled, front)
    return result


@takes(SignificanceOptions, only=(*_CHI_SQUARE, "subsets", "metric", "encoding"))
def significance_of_scorers(
    names: Sequence[str],
    subjects: Sequence[Dataset],
    test: Tests = None,
    *,
    fixed: Sequence[str] = (),
    progress: Progress | None = None,
    **keywords: Any,
) -> Significance:
    """Test rules of any kind, given their names and a `Dataset` that scores them for each corpus.

    The advice keeps the `fixed` rules.
    """
    from ruledsl.ablation.significance import Ablation

    options = options_of(SignificanceOptions, keywords, test=test)
    if not names or not subjects:
        raise RuledslError(f"there are no {'corpora' if names else 'rules'} to test")
    asked = _asked(options, names)
    evaluator = Evaluator(names, subjects, options.effect_metric, fixed=fixed)
    return Ablation(evaluator, asked, _design(options, names, asked), options).run(progress)


@takes(SignificanceOptions, only=(*_CHI_SQUARE, "encoding"))
def significance_of_ratios(
    ratios: StrPath | Sequence[StrPath] | Mapping[str, float] | Iterable[tuple[Names, float]],
    test: Tests = None,
    *,
    report: StrPath | None = None,
    **keywords: Any,
) -> Significance:
    """Test the ratios of any extractor: a table for each corpus, or one corpus's (rules, ratio) pairs.

    >>> found = significance_of_ratios({"a": 0.6, "a,b": 0.7, "b": 0.1, "": 0}, "a")
    >>> found.to_json()["tests"][0]["corpora"][0]["table"]
    [[0, 0, 2, 0], [2, 0, 0, 0]]
    """
    options = options_of(SignificanceOptions, keywords, test=test)
    if isinstance(ratios, str | PathLike):
        ratios = [ratios]
    items = list(ratios.items() if isinstance(ratios, Mapping) else ratios)
    files = [item for item in items if isinstance(item, str | PathLike)]
    pairs = [item for item in items if not isinstance(item, str | PathLike)]
    check_report(report, files)
    tables = [list_ratios(file, options.reading.encoding) for file in files]
    if pairs or not files:
        tables.append(list_ratios(pairs, options.reading.encoding))
    names = tuple(dict.fromkeys(name for table in tables for name in table.listing.names()))
    asked = _asked(options, names)
    corpora = []
    for table in tables:
        found = shifts(table.scores, table.listing.design(names), with_members(asked), options)
        corpora.append({tested: CorpusResult(table.name, shift) for tested, shift in found.items()})
    size = max(len(table.scores) for table in tables)
    return _reported(Significance(collect(names, asked, corpora), options, "listed", names, size), report)


@takes(SignificanceOptions, only=_CHI_SQUARE)
def significance_of_table(
    *tables: str | Sequence[Sequence[int]], report: StrPath | None = None, **keywords: Any
) -> Significance:
    """Test a table of counts for each corpus. `test` and `classes` only name its rows and columns.

    >>> significance_of_table([[8, 5, 7, 9], [8, 7, 12, 10]]).tests[0].significant_everywhere
    False
    """
    options = options_of(SignificanceOptions, keywords)
    check_report(report, ())
    bounds = PAPER_BOUNDS if options.classes is None else options.bounds
    if isinstance(bounds, str):
        raise RuledslError("a table is already in classes, so it has no quartiles", hint="use --ratios")
    if not tables:
        raise RuledslError("no table is given")
    corpora = []
    for number, table in enumerate(map(counts, tables), 1):
        fits = table.shape[1] == len(bounds) + 1
        if options.classes is not None and not fits:
            raise RuledslError(
                f"--classes gives {len(bounds) + 1} classes, but the table has {table.shape[1]}"
            )
        shift = Shift(chi_square(table, options.alpha, options.seed), bounds if fits else None)
        corpora.append(CorpusResult(f"table {number}", shift))
    rules = tuple(dict.fromkeys(name for each in _sets(options) for name in each))
    return _reported(Significance((RuleTest(rules, tuple(corpora)),), options), report)


def _reported(result: Significance, report: StrPath | None) -> Significance:
    if report:
        from ruledsl.render.html import pages

        pages.write_significance(report, result)
    return result


def _sets(options: SignificanceOptions) -> list[list[str]]:
    test = options.test
    return [rule_names(item) for item in ([test] if isinstance(test, str) else test or ())]


def _asked(options: SignificanceOptions, names: Sequence[str]) -> list[Tested]:
    """The distinct sets to test, in the order given."""
    if not all(sets := _sets(options)):
        raise RuledslError("--test names no rule", hint=f"write it as --test {names[0]}")
    for name in (name for each in sets for name in each if name not in names):
        raise RuledslError(f"--test: no subset has the rule `{name}`", hint=spelling_hint(name, names))
    asked = dict.fromkeys(tuple(sorted(map(names.index, each))) for each in sets)
    return list(asked) or [(rule,) for rule in range(len(names))]


def _design(
    options: SignificanceOptions, names: Sequence[str], asked: Sequence[Tested], fixed: Sequence[str] = ()
) -> Design:
    given = DEFAULT_SIZE if options.subsets is None else options.subsets
    tests, seed = with_members(asked), options.seed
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
    listed = list_subsets(given, list(dict.fromkeys([*names, *fixed])), options.reading.encoding)
    return replace(listed, subsets=listed.subsets[:, : len(names)])
