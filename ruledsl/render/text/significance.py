"""A significance result as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ruledsl.ablation.chi_square import THIN
from ruledsl.ablation.results import CorpusResult, RuleTest, Significance
from ruledsl.ablation.shift import Shift
from ruledsl.render.text import advice, effects
from ruledsl.render.text.effects import name_of
from ruledsl.render.text.prose import WIDTH, counted, figure, metric_name, p_value, table, wrap


def render(result: Significance, detailed: bool, of_clues: bool = False) -> str:
    """One row a rule, or with `detailed` each test's tables and what they mean."""
    metric, effect = metric_name(result.options.shift_metric), metric_name(result.options.effect_metric)
    unit = "term" if of_clues else "sentence"
    if of_clues and result.options.shift_metric == "ratio":
        metric = effect = "learning accuracy"
    questions = [f"Do rules shift the class of the {metric}? {_design(result)}"]
    if result.corpora:
        new = "documents" if any(each.unit == "document" for each in result.corpora) else f"{unit}s"
        questions.append(
            f"Would they help on new {new}? Paired test of {effect} with all rules against all but one."
            if all(len(test.rules) == 1 for test in result.tests)
            else f"Would they help on new {new}? Paired test of {effect} with and without them."
        )
    blocks = ["\n".join(map(wrap, questions))]
    if result.advice:
        lines = (wrap(line, "  ", "  ") for line in advice.notes(result))
        blocks.insert(0, "\n".join([wrap(advice.headline(result.advice, effect), hanging="  "), *lines]))
    blocks += _details(result, metric) if detailed else _overview(result, metric, effect, unit)
    if result.kind:
        blocks += map(wrap, result.remarks)
    if result.kind and not result.corpora:
        blocks.append(
            wrap("Each p describes these rule sets on this corpus, and says nothing about new text.")
        )
    return "\n\n".join(blocks)


def _design(result: Significance) -> str:
    test = f"Chi-square test at alpha {result.options.alpha:g}"
    if result.kind is None or result.subsets is None:
        return f"{test}."
    rules = counted(len(result.rules), "rule")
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
    return f"{test} on {subsets}{match}, seed {result.options.seed}."


def _overview(result: Significance, metric: str, effect: str, unit: str) -> Iterator[str]:
    for corpus, overview in enumerate(result.corpora):
        size = counted(overview.sentences, unit)
        size += f" ({overview.distinct:,} without repeats)" * (overview.distinct < overview.sentences)
        size += f" in {counted(overview.units, 'document')}" * (overview.unit == "document")
        title = wrap(f"{overview.corpus}: {size}, {effect} {figure(overview.score)}")
        yield f"{title}\n{effects.rows(result.tests, corpus, result.advice)}"
        yield from effects.pairs(overview, unit="labelled triple" if unit == "sentence" else unit)
        shifts = [test.corpora[corpus].shift for test in result.tests]
        reasons = dict.fromkeys(
            _no_test(shift, "the rule", metric) for shift in shifts if shift.test.p is None
        )
        yield from (wrap(reason, "  ") for reason in reasons)
    if len(result.corpora) > 1:
        yield effects.across(result.tests)
    yield wrap(
        "`shift` (* if significant) and `chi2 p` describe subsets of the rules on this text. `delta` is the "
        f"{effect} that a rule adds to all the others, and `Shapley` its fair share of the total. "
        "A verdict judges one rule beside all the others; the advice judges removals together. "
        "For the detail add --test RULE"
        + ("; for smaller sets, run `ruledsl select`." if unit == "sentence" else ".")
    )


def _rows(tests: Sequence[RuleTest], corpus: int) -> str:
    rows: list[Sequence[object]] = [("rule", "with", "without", "shift", "chi2", "df", "p ", "significant")]
    for tested in tests:
        shift = tested.corpora[corpus].shift
        test = shift.test
        rows.append(
            (
                name_of(tested),
                figure(shift.mean_with),
                figure(shift.mean_without),
                shift.direction or "-",
                figure(test.chi2, 2),
                figure(test.df, 0),
                p_value(test.deciding_p, bound=test.p_is_bound) + (" " if test.p_exact is None else "*"),
                "no test" if test.p is None else "yes" if test.significant else "no",
            )
        )
    return table(rows, "<>><>>><", "  ")


def _details(result: Significance, metric: str) -> Iterator[str]:
    for test in result.tests:
        name = name_of(test)
        for corpus, found in enumerate(test.corpora):
            yield f"{wrap(f'{name} on {found.corpus}')}\n{_counts(found.shift)}"
            yield _meaning(found, name, metric)
            if found.effect:
                yield effects.detail(found.effect, test, result.corpora[corpus], result)
                yield from effects.pairs(result.corpora[corpus], test.rules)
            if test.members:
                rows = (
                    effects.rows(test.members, corpus, result.advice)
                    if found.effect
                    else _rows(test.members, corpus)
                )
                yield f"  Each member by itself:\n{rows}"
        if len(test.corpora) > 1:
            scope = f"only on {', '.join(test.significant_in)}" if test.significant_in else "on no corpus"
            text = f"{name} is significant {'on every corpus' if test.significant_everywhere else scope}."
            if test.conflicting:
                helps, hurts = ", ".join(test.helps_in), ", ".join(test.hurts_in)
                text += f" It helps on {helps} but hurts on {hurts}."
            yield wrap(text)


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
        return wrap(_no_test(shift, name, metric) + means, "  ")
    figures = f"chi-square {figure(test.chi2, 4)}, df {test.df}, p {p_value(test.p)}"
    if test.p_exact is not None:
        resampled = p_value(test.p_exact, bound=test.p_is_bound)
        figures += f"; an expected count is below {THIN}, so the resampled p {resampled} decides"
    way = {"up": "higher", "down": "lower"}.get(shift.direction or "")
    if test.significant and way:
        harm = ", so it does harm" if way == "lower" and not found.effect else ""
        sentence = f"Significant: subsets with {name} fall in {way} classes than those without{harm}."
    elif test.significant:
        sentence = (
            f"Significant: subsets with {name} fall in other classes, neither plainly higher nor lower."
        )
    elif test.chi2 and found.effect and found.effect.verdict == "never fires":
        sentence = f"Not significant: {name} never fires, so any difference comes from the rules beside it."
    elif not test.chi2:
        sentence = f"Not significant: subsets with and without {name} fall in the same classes."
    else:
        lean = f"lean to {way} classes" if way else "fall in other classes"
        sentence = f"Not significant: subsets with {name} {lean}, but chance alone could do that."
    return f"{wrap(figures, '  ')}\n{wrap(sentence + means, '  ')}"


def _no_test(shift: Shift, name: str, metric: str) -> str:
    present, absent = shift.test.table
    if not any(present) or not any(absent):
        return f"No test: {'every' if any(present) else 'no'} subset contains {name}."
    if shift.bounds == ():
        return f"No test: every subset has the same {metric}."
    sizes = [a + b for a, b in zip(present, absent, strict=True)]
    most = "every subset falls" if max(sizes) == sum(sizes) else "nearly all subsets fall"
    return f"No test: {most} in one class, {_labels(shift)[sizes.index(max(sizes))]}."
