"""The effects of rules on sentences, as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ruledsl.ablation.advice import Advice
from ruledsl.ablation.effects import Effect
from ruledsl.ablation.intervals import FEWEST_DIFFERING
from ruledsl.ablation.results import CorpusOverview, RuleTest, Significance
from ruledsl.render.text.advice import verdict_label
from ruledsl.render.text.prose import WIDTH, counted, metric_name, p_value, table, wrap

PAIRS = 5


def name_of(test: RuleTest) -> str:
    if len(test.rules) > 1:
        return f"{{{', '.join(test.rules)}}}"
    return test.rules[0] if test.rules else "T"


def rows(tests: Sequence[RuleTest], corpus: int, advice: Advice | None) -> str:
    """One row a rule, with both tests, and then what shadows or covers any of them."""
    cells = [("shift", "chi2 p", "delta", "95% interval", "p_holm", "Shapley", "verdict")]
    causes = []
    for test in tests:
        shift, effect = test.corpora[corpus].shift, test.corpora[corpus].effect
        assert effect
        cells.append(
            (
                (shift.direction or "-") + "*" * shift.test.significant,
                "no test"
                if shift.test.p is None
                else p_value(shift.test.deciding_p, 3, shift.test.p_is_bound),
                _signed(effect.delta),
                "..".join(map(_signed, effect.interval)) if effect.interval else "-",
                p_value(effect.p_holm, 3, effect.p_is_bound),
                _signed(effect.shapley),
                verdict_label(effect.verdict, test.rules, advice),
            )
        )
        if effect.because_of:
            causes.append(wrap(_verdict(effect, name_of(test)), "  ", "  "))
    lines = table(cells, "<>>>>><").splitlines()
    names = ["rule", *map(name_of, tests)]
    room = WIDTH - 4 - max(map(len, lines))
    width = max(len(name) for name in names if len(name) <= room)
    # A name that is too long gets a line of its own.
    names = [name.ljust(width) if len(name) <= room else f"{name}\n  {' ' * width}" for name in names]
    listing = "\n".join(f"  {name}  {line}" for name, line in zip(names, lines, strict=True))
    return "\n\n".join(filter(None, [listing, "\n".join(causes)]))


def detail(effect: Effect, test: RuleTest, overview: CorpusOverview, result: Significance) -> str:
    name = name_of(test)
    metric = metric_name(result.options.effect_metric)
    interval = (
        f"95% interval {' to '.join(map(_signed, effect.interval))}"
        if effect.interval
        else f"no interval, which takes {FEWEST_DIFFERING} differing {overview.unit}s"
    )
    error = "exact" if effect.shapley_error is None else f"standard error {effect.shapley_error:.4f}"
    lines = (
        f"{metric} {effect.score_with:.3f} with all rules and {effect.score_without:.3f} without {name}: "
        f"delta {_signed(effect.delta)}, {interval}",
        f"{effect.differing:,} of {counted(overview.units, overview.unit)} differ; "
        f"paired p {p_value(effect.p, bound=effect.p_is_bound)} ({'exact' if effect.exact else 'sampled'}), "
        f"after Holm's correction {p_value(effect.p_holm, bound=effect.p_is_bound)}",
        f"Shapley value {_signed(effect.shapley)} ({error})",
        f"Verdict: {verdict_label(effect.verdict, test.rules, result.advice)}. "
        + _verdict(effect, name, overview.unit),
    )
    return "\n".join(wrap(line, "  ", "  ") for line in lines)


def _verdict(effect: Effect, name: str, unit: str = "sentence") -> str:
    others = ", ".join(effect.because_of) or "its own members"
    return {
        "never fires": f"{name} matches nothing here, whichever other rules run.",
        "shadowed": f"{name} is shadowed by {others}.",
        "redundant": f"{name} is covered by {others}.",
        "helps": f"The gain from {name} is more than chance in the choice of {unit}s would give.",
        "hurts": f"The loss from {name} is more than chance in the choice of {unit}s would give.",
        "too little evidence": f"The paired test can't tell whether {name} helps or hurts.",
    }[effect.verdict]


def pairs(
    overview: CorpusOverview, among: Sequence[str] | None = None, unit: str = "labelled triple"
) -> Iterator[str]:
    """The notable pairs, or those with a rule from `among`."""
    if overview.pairs is None:
        yield "  There are too many rules to try all pairs; --test RULE tries those of one."
        return
    found = [pair for pair in overview.pairs if among is None or set(pair.rules) & set(among)]
    lines = []
    for pair in found[:PAIRS]:
        triples = counted(pair.triples, unit)
        what = f"overlap: either finds {triples}" if pair.kind == "redundant" else f"cooperate on {triples}"
        lines.append(f"{' and '.join(pair.rules)} {what}; together they add {_signed(pair.delta)}.")
    if len(found) > PAIRS:
        lines.append(f"--format json has {counted(len(found) - PAIRS, 'more pair')}.")
    if lines:
        yield "\n".join(wrap(line, "  ", "  ") for line in lines)


def across(tests: Sequence[RuleTest]) -> str:
    """Where each rule is significant, and where it helps or hurts."""
    everywhere = ", ".join(name_of(test) for test in tests if test.significant_everywhere)
    lines = [f"Significant on every corpus: {everywhere or 'no rule'}."]
    groups: dict[str, list[str]] = {}
    for test in tests:
        if test.significant_in and not test.significant_everywhere:
            groups.setdefault(f"Significant only on {', '.join(test.significant_in)}", []).append(
                name_of(test)
            )
    for test in tests:
        places = {
            verdict: "every corpus" if len(where) == len(test.corpora) else ", ".join(where)
            for verdict, where in (("helps", test.helps_in), ("hurts", test.hurts_in))
            if where
        }
        if heading := " but ".join(f"{verdict} on {where}" for verdict, where in places.items()):
            groups.setdefault(f"H{heading[1:]}", []).append(name_of(test))
    lines += (f"{heading}: {', '.join(names)}." for heading, names in groups.items())
    return "\n".join(wrap(line, hanging="  ") for line in lines)


def _signed(value: float) -> str:
    return f"{value:+.3f}" if round(value, 3) else "0.000"
