"""The advice of a significance run, and the rules that stay against the scores, as sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ruledsl.ablation.advice import Advice
from ruledsl.ablation.effects import EffectVerdict
from ruledsl.ablation.evaluator import KeptRule, Reason
from ruledsl.ablation.results import RuleTest, Significance
from ruledsl.errors import abridged
from ruledsl.render.text.prose import figure

REASONS: dict[Reason, str] = {
    "fixed": "Kept as fixed",
    "example": "Kept because an example would fail without it",
    "unchecked example": "Kept because an example may need it, and the spaCy model can't run that example",
    "wording": "Kept because it changes words that the match mode can't see",
    "no evidence": "Kept because it may be a guard, and these labels can't judge it",
}
FIXED_SHOWN = 8


def headline(advice: Advice, metric: str) -> str:
    mean = "mean " * (len(advice.before) > 1)
    before, after = figure(advice.score_before), figure(advice.score_after)
    if not advice.remove:
        return f"Advice: keep every rule. No removal is confirmed to raise the {mean}{metric} of {before}."
    change = f"stays at {before}" if advice.remove == advice.no_change else f"goes from {before} to {after}"
    return f"Advice: remove {', '.join(advice.remove)}. The {mean}{metric} {change}."


def notes(result: Significance) -> Iterator[str]:
    """What a reader needs to square the advice with the verdicts."""
    if not (advice := result.advice):
        return
    if advice.remove and all(each.too_few_units and each.unit == "document" for each in result.corpora):
        yield "There are too few documents to tell whether this holds on new ones."
    if len(advice.before) > 1 and advice.remove != advice.no_change:
        scores = zip(result.corpora, advice.before, advice.after, strict=True)
        yield "; ".join(f"{each.corpus}: {figure(a)} to {figure(b)}" for each, a, b in scores) + "."
    if advice.no_change and advice.remove != advice.no_change:
        yield f"Of these, no triple depends on {', '.join(advice.no_change)} once the others are gone."
    yield from kept_lines(advice.kept)
    singles = {each.rules[0]: each for test in result.tests for each in test.members or (test,)}
    explained = {each.rule for each in advice.kept}
    groups: dict[str, list[str]] = {}
    for name, test in singles.items():
        if name not in explained and (text := _reconciled(test, name in advice.remove)):
            groups.setdefault(text, []).append(name)
    yield from (f"{text}: {', '.join(names)}." for text, names in groups.items())


def _reconciled(test: RuleTest, removed: bool) -> str | None:
    if removed and test.helps_in:
        return "Of use only beside other rules that go"
    if removed and len(test.judged("too little evidence")) == len(test.corpora):
        return "Not significant as a single test, but the gain from removal holds across folds"
    if not removed and test.hurts_in:
        return "Harmful beside all the rules, but kept, as no gain from removal is confirmed on every corpus"
    return None


def kept_lines(kept: Sequence[KeptRule]) -> Iterator[str]:
    for reason, text in REASONS.items():
        names = [
            f"{each.rule} (for {', '.join(abridged(each.because_of, 3))})" if each.because_of else each.rule
            for each in kept
            if each.reason == reason
        ]
        if names:
            yield f"{text}: {', '.join(abridged(names, FIXED_SHOWN) if reason == 'fixed' else names)}."


def verdict_label(verdict: EffectVerdict, rules: Sequence[str], advice: Advice | None) -> str:
    """A verdict as it is shown: with the advice, wherever it could be taken for other advice."""
    removed = [rule in advice.remove for rule in rules] if advice else [False]
    if all(removed):
        return f"{verdict}: remove" if verdict in ("hurts", "redundant", "shadowed") else "remove, see advice"
    if verdict in ("hurts", "redundant"):
        return f"{verdict}, see advice" if any(removed) else f"{verdict}, but keep"
    return verdict
