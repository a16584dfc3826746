"""The result of a significance run, and its JSON form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any

from ruledsl.ablation.advice import Advice
from ruledsl.ablation.design import DEFAULT_SIZE, Kind, Tested
from ruledsl.ablation.effects import Effect, Verdict
from ruledsl.ablation.interactions import Pair
from ruledsl.ablation.shift import Settings, Shift

FEW_RULES = 5


@dataclass(frozen=True)
class CorpusResult:
    corpus: str
    shift: Shift
    match: str | None = None  # the match mode, where the scores are our own
    effect: Effect | None = None  # likewise

    def to_json(self) -> dict[str, Any]:
        shift = self.shift
        return {
            "corpus": self.corpus,
            "match": self.match,
            **asdict(shift.test),
            "bounds": None if shift.bounds is None else [0.0, *shift.bounds, 1.0],
            "classes_adapted": shift.adapted,
            "direction": shift.direction,
            "mean_with": shift.mean_with,
            "mean_without": shift.mean_without,
            "effect": self.effect and _plain(self.effect),
        }


@dataclass(frozen=True)
class Overview:
    """The whole rule set on one corpus."""

    corpus: str
    match: str | None
    sentences: int
    distinct: int  # the sentences less their repeats
    score: float  # in the metric of the effects; the Shapley values add up to it
    pairs: tuple[Pair, ...] | None  # None if there are too many rules to try their pairs


def _plain(value: Any) -> Any:
    """Dataclasses as dictionaries and tuples as lists."""
    if is_dataclass(value):
        return {key: _plain(item) for key, item in vars(value).items()}
    return list(map(_plain, value)) if isinstance(value, tuple) else value


@dataclass(frozen=True)
class RuleTest:
    """One set of rules, tested on every corpus."""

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

    def judged(self, verdict: Verdict) -> list[str]:
        """The corpora on which T gets this verdict."""
        return [found.corpus for found in self.corpora if found.effect and found.effect.verdict == verdict]

    @property
    def conflicting(self) -> bool:
        """Whether T helps on one corpus and hurts on another."""
        return bool(self.judged("helps") and self.judged("hurts"))

    def to_json(self) -> dict[str, Any]:
        return {
            "rules": list(self.rules),
            "significant_everywhere": self.significant_everywhere,
            "significant_in": self.significant_in,
            "helps_in": self.judged("helps"),
            "hurts_in": self.judged("hurts"),
            "corpora": [result.to_json() for result in self.corpora],
            "members": [member.to_json() for member in self.members],
        }


@dataclass(frozen=True)
class Significance:
    tests: tuple[RuleTest, ...]
    settings: Settings
    kind: Kind | None = None  # how the subsets were chosen; None for given tables
    rules: tuple[str, ...] = ()  # the rules that the subsets are made of
    subsets: int | None = None  # the most that one test counts
    corpora: tuple[Overview, ...] = ()  # none for given figures
    advice: Advice | None = None  # likewise
    removable: tuple[str, ...] = ()  # advised removals that, made alone, change no triple

    @property
    def _adapted(self) -> list[str]:
        """The corpora on which quartiles took the place of the paper's classes."""
        results = (found for test in self.tests for each in (test, *test.members) for found in each.corpora)
        return list(dict.fromkeys(found.corpus for found in results if found.shift.adapted))

    @property
    def remarks(self) -> list[str]:
        """What a reader must know about the design before trusting a p."""
        remarks = []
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

    def to_json(self) -> dict[str, Any]:
        """Plain lists and dictionaries, as `--format json` prints them."""
        return {
            "advice": _plain(self.advice),
            "alpha": self.settings.alpha,
            "metric": self.settings.metric,
            "effect_metric": self.settings.effect_metric if self.corpora else None,
            "design": {
                "kind": self.kind or "table",
                "rules": list(self.rules),
                "subsets": self.subsets,
                "classes": "quartiles" if self.settings.classes == "quartiles" or self._adapted else "fixed",
                "seed": self.settings.seed,
            },
            "remarks": self.remarks,
            "tests": [test.to_json() for test in self.tests],
            "corpora": _plain(self.corpora),
            "removable": list(self.removable),
        }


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
