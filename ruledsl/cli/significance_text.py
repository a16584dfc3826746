"""A significance result as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from textwrap import fill

from ruledsl.cli.output import figure, table
from ruledsl.statistics.chi_square import THIN
from ruledsl.statistics.results import CorpusResult, RuleTest, Significance
from ruledsl.statistics.shift import Shift

WIDTH = 100
_METRICS = {"ratio": "performance ratio", "f1": "F1"}


def render(result: Significance, detailed: bool) -> str:
    """One row a rule, or with `detailed` each test's tables and what they mean."""
    metric = _METRICS.get(result.settings.metric, result.settings.metric)
    blocks = [_wrap(f"Do rules shift the class of the {metric}? {_design(result)}")]
    blocks += _details(result, metric) if detailed else _overview(result, metric)
    if result.kind:
        blocks += map(_wrap, result.remarks)
        limits = "Each p describes these rule sets on this corpus, and says nothing about new text."
        if result.settings.metric == "ratio" and result.tests[0].corpora[0].match:
            limits += " Wrong triples don't lower the ratio; --metric f1 counts them."
        blocks.append(_wrap(limits))
    return "\n\n".join(blocks)


def _wrap(text: str, indent: str = "") -> str:
    return fill(
        text,
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _design(result: Significance) -> str:
    test = f"Chi-square test at alpha {result.settings.alpha:g}"
    if result.kind is None or result.subsets is None:
        return f"{test}."
    rules = f"{len(result.rules)} rule{'s' * (len(result.rules) > 1)}"
    sizes = {sum(map(sum, found.shift.test.table)) for test in result.tests for found in test.corpora}
    subsets = (
        "up to " * (sizes != {result.subsets})
        + {
            "all": f"all {result.subsets:,} subsets of {rules}",
            "pairs": f"{result.subsets // 2:,} random pairs of subsets of {rules}",
            "listed": f"{result.subsets:,} listed subsets of {rules}",
        }[result.kind]
    )
    modes = dict.fromkeys(found.match for found in result.tests[0].corpora if found.match)
    match = f", match {' and '.join(modes)}" if modes else ""
    return f"{test} on {subsets}{match}, seed {result.settings.seed}."


def _overview(result: Significance, metric: str) -> Iterator[str]:
    for corpus, first in enumerate(result.tests[0].corpora):
        blocks = [first.corpus, _rows(result.tests, corpus)]
        shifts = [test.corpora[corpus].shift for test in result.tests]
        if untested := [shift for shift in shifts if shift.test.p is None]:
            reasons = dict.fromkeys(_no_test(shift, "the rule", metric) for shift in untested)
            blocks += (_wrap(reason, "  ") for reason in reasons)
        yield "\n".join(blocks)
    if len(result.tests[0].corpora) > 1:
        everywhere = ", ".join(_name(test) for test in result.tests if test.significant_everywhere)
        yield _wrap(f"Significant on every corpus: {everywhere or 'no rule'}.")
    thin = any(found.shift.test.p_exact is not None for test in result.tests for found in test.corpora)
    yield _wrap(
        f"`with` and `without` are the mean {metric} of the subsets with and without the rule. "
        + f"A * marks a p found by resampling, because an expected count is below {THIN}. " * thin
        + "For a rule's counts, add --test RULE."
    )


def _rows(tests: Sequence[RuleTest], corpus: int) -> str:
    rows: list[Sequence[object]] = [("rule", "with", "without", "shift", "chi2", "df", "p ", "significant")]
    for tested in tests:
        shift = tested.corpora[corpus].shift
        test = shift.test
        rows.append(
            (
                _name(tested),
                figure(shift.mean_with),
                figure(shift.mean_without),
                shift.direction or "-",
                figure(test.chi2, 2),
                figure(test.df, 0),
                _p(test.deciding_p) + (" " if test.p_exact is None else "*"),
                "no test" if test.p is None else "yes" if test.significant else "no",
            )
        )
    return table(rows, "<>><>>><", "  ")


def _details(result: Significance, metric: str) -> Iterator[str]:
    for test in result.tests:
        name = _name(test)
        for corpus, found in enumerate(test.corpora):
            yield f"{_wrap(f'{name} on {found.corpus}')}\n{_counts(found.shift)}"
            yield _meaning(found, name, metric)
            if test.members:
                yield f"  Each member by itself:\n{_rows(test.members, corpus)}"
        if len(test.corpora) > 1:
            where = [found.corpus for found in test.corpora if found.shift.test.significant]
            scope = f"only on {', '.join(where)}" if where else "on no corpus"
            yield _wrap(
                f"{name} is significant {'on every corpus' if test.significant_everywhere else scope}."
            )


def _counts(shift: Shift) -> str:
    test = shift.test
    columns: list[Sequence[object]] = [
        ("", "observed with", "observed without", "expected with", "expected without")
    ]
    for label, *counts, above, below in zip(_labels(shift), *test.table, *test.expected, strict=True):
        columns.append((label, *counts, figure(above, 2), figure(below, 2)))
    totals = [sum(row) for row in test.table]
    columns.append(("total", *totals, *totals))
    across = table(list(zip(*columns, strict=True)), "<" + ">" * (len(columns) - 1), "  ")
    # Many classes fit only one below the other.
    return across if max(map(len, across.splitlines())) <= WIDTH else table(columns, "<>>>>", "  ")


def _labels(shift: Shift) -> list[str]:
    if shift.bounds is None:
        return [f"class {number}" for number in range(1, len(shift.test.table[0]) + 1)]
    labels = [f"[{low:.4g}, {high:.4g})" for low, high in pairwise((0, *shift.bounds, 1))]
    return [*labels[:-1], labels[-1].replace(")", "]")]


def _meaning(found: CorpusResult, name: str, metric: str) -> str:
    shift, test = found.shift, found.shift.test
    means = ""
    if shift.mean_with is not None and shift.mean_without is not None:
        means = f" The mean {metric} is {shift.mean_with:.3f} with it and {shift.mean_without:.3f} without."
    if test.p is None:
        return _wrap(_no_test(shift, name, metric) + means, "  ")
    figures = f"chi-square {figure(test.chi2, 4)}, df {test.df}, p {_p(test.p)}"
    if test.p_exact is not None:
        figures += f"; an expected count is below {THIN}, so the resampled p {_p(test.p_exact)} decides"
    way = {"up": "higher", "down": "lower"}.get(shift.direction or "")
    if test.significant and way:
        harm = ", so it does harm" if way == "lower" else ""
        sentence = f"Significant: subsets with {name} fall in {way} classes than those without{harm}."
    elif test.significant:
        sentence = (
            f"Significant: subsets with {name} fall in other classes, neither plainly higher nor lower."
        )
    elif not test.chi2:
        sentence = f"Not significant: subsets with and without {name} fall in the same classes."
    else:
        lean = f"lean to {way} classes" if way else "fall in other classes"
        sentence = f"Not significant: subsets with {name} {lean}, but chance alone could do that."
    return f"{_wrap(figures, '  ')}\n{_wrap(sentence + means, '  ')}"


def _no_test(shift: Shift, name: str, metric: str) -> str:
    present, absent = shift.test.table
    if not any(present) or not any(absent):
        return f"No test: {'every' if any(present) else 'no'} subset contains {name}."
    if shift.bounds == ():
        return f"No test: every subset has the same {metric}."
    label = next(label for label, count in zip(_labels(shift), present, strict=True) if count)
    advice = "Try --classes quartiles, or bounds of your own."
    return f"No test: every subset falls in one class, {label}. {advice}"


def _name(test: RuleTest) -> str:
    if len(test.rules) > 1:
        return f"{{{', '.join(test.rules)}}}"
    return test.rules[0] if test.rules else "T"


def _p(p: float | None) -> str:
    return "<0.0001" if p is not None and p < 0.0001 else figure(p, 4)
