"""A selection as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ruledsl.ablation.selection import ScoredSet, Selection
from ruledsl.render.text.advice import kept_lines
from ruledsl.render.text.prose import counted, figure, metric_name, table, wrap

# A longer front is shown by the best set of each size.
ROWS = 30


def render(result: Selection[Any]) -> str:
    metric, rules = metric_name(result.metric), counted(_free(result, result.everything).size, "rule")
    method = (
        f"Exact: all {result.scored:,} subsets of {rules} were scored."
        if result.exact
        else f"By search: {rules} have too many subsets to score them all, so a better set may exist."
    )
    modes = " and ".join(dict.fromkeys(result.matches))
    intro = f"The rule sets that no other beats on {metric} with as few rules"
    return "\n\n".join(
        [
            wrap(f"{intro} (match {modes}, seed {result.seed}). {method}"),
            *_front(result),
            *_advice(result, metric),
        ]
    )


def _front(result: Selection[Any]) -> Iterator[str]:
    shown = list(result.front)
    if len(shown) > ROWS:
        leaders = {each.size: each for each in reversed(shown)}
        shown = [each for each in shown if each in (leaders[each.size], result.recommended)]
    several = len(result.corpora) > 1
    headings = _headings(result)
    rows: list[Sequence[object]] = [("", "size", *headings)]
    rows += [
        ("*" * (each == result.recommended), each.size, *_figures(each.scores, each.mean)) for each in shown
    ]
    lines = table(rows, ">" * len(rows[0])).splitlines()
    members = ["rules", *(", ".join(_free(result, each).rules) or "the fixed rules alone" for each in shown)]
    legend = (f"{heading} {corpus}" for heading, corpus in zip(headings, result.corpora, strict=False))
    yield "\n".join(legend if several else result.corpora)
    margin = " " * (len(lines[0]) + 2)
    yield "\n".join(
        f"{line}  {wrap(text, margin).lstrip()}" for line, text in zip(lines, members, strict=True)
    )
    if len(shown) < len(result.front):
        yield f"These are the best of each size among {len(result.front):,} sets; --format json has them all."


def _free(result: Selection[Any], candidate: ScoredSet) -> ScoredSet:
    """A set less the fixed rules, which all sets have."""
    fixed = {each.rule for each in result.kept if each.reason == "fixed"}
    return replace(candidate, rules=tuple(rule for rule in candidate.rules if rule not in fixed))


def _headings(result: Selection[Any]) -> list[str]:
    if len(result.corpora) == 1:
        return [metric_name(result.metric)]
    return [*(f"[{number}]" for number in range(1, len(result.corpora) + 1)), "mean"]


def _figures(scores: Sequence[float], mean: float) -> list[str]:
    return [figure(value) for value in (*scores, mean)[: len(scores) + (len(scores) > 1)]]


def _advice(result: Selection[Any], metric: str) -> Iterator[str]:
    chosen, everything, estimate = result.recommended, result.everything, result.estimate
    several = len(result.corpora) > 1
    free = _free(result, chosen).rules
    names = [*free, *["the fixed rules"] * (free != chosen.rules)]
    lines = [f"* Recommended, for the best {'mean ' * several}{metric}: {', '.join(names)}."]
    if left := [rule for rule in everything.rules if rule not in chosen.rules]:
        lines.append(f"  Left out: {', '.join(left)}.")
    lines += (f"  {line}" for line in kept_lines(result.kept))
    yield "\n".join(wrap(line, hanging="  ") for line in lines)
    rows: list[Sequence[object]] = [
        ("", *_headings(result)),
        ("all rules", *_figures(everything.scores, everything.mean)),
        ("recommended, on the sentences that chose it", *_figures(chosen.scores, chosen.mean)),
    ]
    if estimate:
        rows.append(("recommended, cross-validated", *_figures(estimate.scores, estimate.mean)))
    yield table(rows, "<" + ">" * (len(rows[0]) - 1), "  ")
    yield from map(wrap, result.remarks)
    if not estimate:
        return
    folds, same = estimate.folds, estimate.choices.count(chosen.rules)
    text = "Each" if result.remarks else "Expect the cross-validated figure on new text of this kind: each"
    text += (
        f" of {folds} folds of the {result.unit}s was scored with the set chosen on the others. "
        f"{same} of the {folds} chose the recommended set."
    )
    if left and round(estimate.mean, 3) < round(everything.mean, 3):
        text += " Choosing did worse there than keeping all rules, so leave rules out for simplicity only."
    yield wrap(text)
