"""The result of a significance run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from ruledsl.ablation.advice import Advice
from ruledsl.ablation.datasets import Unit
from ruledsl.ablation.design import DEFAULT_SIZE, Kind, Tested
from ruledsl.ablation.effects import Effect, EffectVerdict
from ruledsl.ablation.interactions import Interaction
from ruledsl.ablation.options import SignificanceOptions
from ruledsl.ablation.shift import Shift
from ruledsl.results import Json, Record, Result, frame_of, json_of, plain

FEW_RULES = 5


@dataclass(frozen=True)
class CorpusResult(Record):
    """Both tests of one set of rules on one corpus."""

    corpus: str
    shift: Shift
    match: str | None = None  # the match mode, where the scores are our own
    effect: Effect | None = None  # likewise

    def to_json(self) -> Json:
        shift = self.shift
        return {
            **json_of(self, "corpus", "match"),
            **plain(shift.test),
            "bounds": None if shift.bounds is None else [0.0, *shift.bounds, 1.0],
            "classes_adapted": shift.adapted,
            **json_of(shift, "direction", "mean_with", "mean_without"),
            "effect": plain(self.effect),
        }


@dataclass(frozen=True)
class CorpusOverview:
    """The whole rule set on one corpus."""

    corpus: str
    match: str | None
    sentences: int
    distinct: int  # the sentences less their repeats
    unit: Unit  # what the paired test takes as independent
    units: int
    too_few_units: bool  # for the paired test to show any effect
    score: float  # in the metric of the effects; the Shapley values add up to it
    pairs: tuple[Interaction, ...] | None  # None if there are too many rules to try their pairs


@dataclass(frozen=True)
class RuleTest(Record):
    """One set of rules, tested on every corpus."""

    json_keys = (
        "rules",
        "significant_everywhere",
        "significant_in",
        "helps_in",
        "hurts_in",
        "corpora",
        "members",
    )

    rules: tuple[str, ...]
    corpora: tuple[CorpusResult, ...]
    # Each rule of a larger set by itself, since a dead rule beside a good one makes a significant set.
    members: tuple[RuleTest, ...] = ()

    @property
    def significant_everywhere(self) -> bool:
        return all(result.shift.test.significant for result in self.corpora)

    @property
    def significant_in(self) -> list[str]:
        return [result.corpus for result in self.corpora if result.shift.test.significant]

    def judged(self, verdict: EffectVerdict) -> list[str]:
        """The corpora on which T gets this verdict."""
        return [found.corpus for found in self.corpora if found.effect and found.effect.verdict == verdict]

    @property
    def helps_in(self) -> list[str]:
        return self.judged("helps")

    @property
    def hurts_in(self) -> list[str]:
        return self.judged("hurts")

    @property
    def conflicting(self) -> bool:
        """Whether T helps on one corpus and hurts on another."""
        return bool(self.helps_in and self.hurts_in)


@dataclass(frozen=True, repr=False)
class Significance(Result):
    """A test for each set of rules. As a table it has a row for each set and corpus."""

    tests: tuple[RuleTest, ...]
    options: SignificanceOptions
    kind: Kind | None = None  # how the subsets were chosen; None for given tables
    rules: tuple[str, ...] = ()  # the rules that the subsets are made of
    subsets: int | None = None  # the most that one test counts
    corpora: tuple[CorpusOverview, ...] = ()  # none for given figures
    advice: Advice | None = None  # likewise
    removable: tuple[str, ...] = ()  # advised removals that, made alone, change no triple
    fewest_units: int = 0  # that a corpus needs for the paired tests of this run

    @property
    def _adapted(self) -> list[str]:
        """The corpora on which quartiles took the place of the paper's classes."""
        results = (found for test in self.tests for each in (test, *test.members) for found in each.corpora)
        return list(dict.fromkeys(found.corpus for found in results if found.shift.adapted))

    @property
    def finds_a_label(self) -> bool:
        """Whether some set of the rules is known to find a labelled triple, so that there is a best one."""
        shifts = (each.shift for test in self.tests for each in test.corpora)
        means = any(shift.mean_with or shift.mean_without for shift in shifts)
        return means or any(overview.score for overview in self.corpora)

    @property
    def remarks(self) -> list[str]:
        """What a reader must know about the design before trusting a p."""
        remarks = [
            f"{each.corpus} has too few documents ({each.units}) to tell whether a rule helps or hurts on "
            f"new ones: that takes at least {self.fewest_units}. Label sentences from more documents."
            for each in self.corpora
            if each.too_few_units and each.unit == "document"
        ]
        if self._adapted:
            remarks.append(
                f"On {', '.join(self._adapted)} nearly all subsets fall in one of the paper's four classes, "
                "so the chi-square test uses the quartiles of their scores instead. A small shift can then "
                "be significant."
            )
        if 0 < len(self.rules) <= FEW_RULES:
            remarks.append(
                f"With five rules or fewer there are too few subsets ({self.subsets} here) for the "
                "chi-square test to find even a large shift reliably."
            )
        if self.kind == "listed":
            remarks.append(
                "The choice of subsets can decide the answer: a rule that does nothing looks significant "
                "if it is mostly listed beside good ones."
            )
        if (self.subsets or 0) > DEFAULT_SIZE:
            remarks.append(
                f"With {self.subsets:,} subsets even a slight shift is significant, so look at its size."
            )
        return remarks

    def to_json(self) -> Json:
        return {
            "advice": plain(self.advice),
            "alpha": self.options.alpha,
            "metric": self.options.shift_metric,
            "effect_metric": self.options.effect_metric if self.corpora else None,
            "design": {
                "kind": self.kind or "table",
                "rules": list(self.rules),
                "subsets": self.subsets,
                "classes": "quartiles" if self.options.bounds == "quartiles" or self._adapted else "fixed",
                "seed": self.options.seed,
            },
            **json_of(self, "remarks", "tests", "corpora", "removable"),
        }

    def to_polars(self) -> pl.DataFrame:
        rows = []
        for test in self.tests:
            for result in plain(test.corpora):
                effect = result["effect"] or {}
                low, high = effect.get("interval") or (None, None)
                own = {"rules": list(test.rules), "low": low, "high": high, "p_effect": effect.get("p")}
                rows.append(effect | result | own)
        return frame_of(
            rows,
            rules=pl.List(pl.String),
            corpus=pl.String,
            chi2=pl.Float64,
            df=pl.Int64,
            p=pl.Float64,
            p_exact=pl.Float64,
            significant=pl.Boolean,
            direction=pl.String,
            **dict.fromkeys(("delta", "low", "high", "p_effect", "p_holm", "shapley"), pl.Float64),
            verdict=pl.String,
        )

    def _shown(self) -> pl.DataFrame:
        frame = self.to_polars().drop("df", "p_effect", "shapley")
        return frame[[column.name for column in frame if column.null_count() < len(frame)]]

    def _caption(self) -> str:
        options = self.options
        lines = [f"Chi-square tests of the {options.shift_metric} at alpha {options.alpha:g}."]
        if self.corpora:
            lines.append(f"delta is the rules' effect on {options.effect_metric}, from low to high.")
        if advice := self.advice:
            what = f"remove {', '.join(advice.remove)}" if advice.remove else "keep every rule"
            scores = f"{options.effect_metric} {advice.score_before:.3f} to {advice.score_after:.3f}"
            lines.insert(0, f"Advice: {what} ({scores}).")
        return "\n".join([*lines, *self.remarks])


def with_members(asked: Sequence[Tested]) -> list[Tested]:
    """Every test to run: those asked for, and each of their rules alone."""
    return list(dict.fromkeys([*asked, *((rule,) for tested in asked for rule in tested)]))


def collect(
    names: Sequence[str], asked: Sequence[Tested], corpora: Sequence[Mapping[Tested, CorpusResult]]
) -> tuple[RuleTest, ...]:
    """Regroup each corpus's results by test."""

    def gather(tested: Tested) -> RuleTest:
        return RuleTest(
            tuple(names[rule] for rule in tested),
            tuple(results[tested] for results in corpora),
            tuple(gather((rule,)) for rule in tested) if len(tested) > 1 else (),
        )

    return tuple(map(gather, asked))
