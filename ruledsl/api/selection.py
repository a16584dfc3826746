"""Choosing which rules to keep."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Unpack

import polars as pl

from ruledsl import limits
from ruledsl.ablation.datasets import checked_metric
from ruledsl.ablation.selection import Choice, Chooser
from ruledsl.ablation.shift import check_seed
from ruledsl.ablation.units import deal
from ruledsl.activity import Progress
from ruledsl.api.evaluation import Golds
from ruledsl.api.options import Reading, read_options
from ruledsl.api.results import Summary, frame_of
from ruledsl.api.rules import Names, Rules
from ruledsl.api.subjects import Experiment
from ruledsl.compiler.excerpt import excerpt
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, whole_file


@dataclass(frozen=True, repr=False)
class Selection(Summary, Choice):
    """The non-dominated rule sets and the recommended one. Scores are in the order of `corpora`."""

    metric: str
    seed: int
    corpora: tuple[str, ...]
    matches: tuple[str, ...]  # each corpus's match mode
    source: Rules = field(compare=False)  # the rules that were chosen from

    @property
    def rules(self) -> Rules:
        """The recommended set, ready to run."""
        return self.source.choose(self.recommended.rules)

    def text(self, rules: Iterable[str] | None = None) -> str:
        """The recommended set, or other rules, as the text of a `.rules` file that needs no other file."""
        kept = self.source.choose(self.recommended.rules if rules is None else rules)
        fixed = {each.rule for each in self.kept if each.reason == "fixed"}
        return excerpt(self.source.program, set(kept.names), fixed)

    def write(self, path: StrPath) -> None:
        """Save the recommended set."""
        with whole_file(path) as stream:
            stream.write(self.text().encode())

    def to_polars(self) -> pl.DataFrame:
        """A row for each non-dominated set, with its score on each corpus."""
        names = [f"{self.metric} {corpus}" for corpus in self.corpora]
        rows = (
            each.to_json()
            | dict(zip(names, each.scores, strict=True))
            | {"recommended": each == self.recommended}
            for each in self.front
        )
        scores = dict.fromkeys([*names, "mean"], pl.Float64)
        return frame_of(rows, recommended=pl.Boolean, size=pl.Int64, **scores, rules=pl.List(pl.String))

    def _caption(self) -> str:
        chosen, estimate = self.recommended, self.estimate
        figures = f"{self.metric} {chosen.mean:.3f} on these sentences"
        figures += f", {estimate.mean:.3f} cross-validated" if estimate else ""
        method = "" if self.exact else "\nFound by search, so a better set may exist."
        return f"Recommended: {', '.join(chosen.rules) or 'no rules'} ({figures}){method}"

    def to_json(self) -> dict[str, Any]:
        """Plain lists and dictionaries, as `--format json` prints them."""
        return {
            "metric": self.metric,
            "seed": self.seed,
            "method": "exact" if self.exact else "search",
            "scored": self.scored,
            "corpora": [
                {"corpus": corpus, "match": match}
                for corpus, match in zip(self.corpora, self.matches, strict=True)
            ],
            "front": [candidate.to_json() for candidate in self.front],
            "recommended": self.recommended.to_json(),
            "kept": [asdict(each) | {"because_of": list(each.because_of)} for each in self.kept],
            "all_rules": self.everything.to_json(),
            "cross_validated": self.estimate and self.estimate.to_json(),
        }


def select(
    rules: Rules | StrPath,
    golds: Golds,
    *,
    metric: str = "f1",
    folds: int = 5,
    seed: int = 0,
    match: str | None = None,
    part: str | None = None,
    only: Names = None,
    without: Names = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Selection:
    """Find the rule sets that no smaller or equal set beats on every corpus, and recommend one.

    `reading` takes the options of `read`.
    """
    metric = checked_metric(metric)
    check_seed(seed)
    if not 2 <= folds <= limits.FOLDS:
        raise RuledslError(f"--folds must be from 2 to {limits.FOLDS}, not {folds}")
    experiment = Experiment(rules, match, only, without, read_options(reading))
    labelled = experiment.read(golds, part)
    evaluator = experiment.evaluator(labelled, metric)
    subjects = evaluator.subjects
    dealt = deal([gold.corpus.sentences["sentence"] for gold in labelled], folds, seed)
    choice = Chooser(evaluator, dealt).choose(seed, progress)
    return Selection(
        **vars(choice),
        metric=metric,
        seed=seed,
        corpora=tuple(subject.name for subject in subjects),
        matches=tuple(str(subject.match) for subject in subjects),
        source=experiment.rules,
    )
