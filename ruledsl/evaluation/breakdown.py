"""A corpus's score by relation and by confidence, and the baselines beside it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np
import polars as pl
from polars import col

from ruledsl.compiler import ir
from ruledsl.engine.ruleset import RuleSet
from ruledsl.evaluation.baselines import cooccurrence
from ruledsl.evaluation.calibration import calibration_error, credited
from ruledsl.evaluation.evaluation import CorpusScore, Score
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.pooling import GoldFiles
from ruledsl.evaluation.gold.wording import folded
from ruledsl.evaluation.tally import METRICS
from ruledsl.results import Json

# Stands for all the extracted relations that no label has.
UNLABELLED = "(others)"


@dataclass(frozen=True)
class Breakdown:
    """The first three are for labels by id, and the last two for rules with confidences."""

    relations: dict[str, Score] = field(default_factory=dict)
    cooccurrence: dict[str, Score] = field(default_factory=dict)  # in a sentence, and in a document
    reachable: dict[str, float] = field(default_factory=dict)  # the share of labels whose ids meet there
    by_confidence: dict[float, Score] = field(default_factory=dict)  # with each as the least
    calibration_error: float | None = None

    @property
    def macro(self) -> dict[str, float]:
        """The mean of each metric over the labelled relations. An undefined one counts as 0."""
        scores = [score for score in self.relations.values() if score.gold]
        return {name: fmean(getattr(score, name) or 0 for score in scores) for name in METRICS if scores}

    def to_json(self) -> Json:
        result: Json = {}
        if self.relations:
            result["relations"] = [{"relation": name, **s.figures()} for name, s in self.relations.items()]
            result["macro"] = self.macro
        if self.cooccurrence:
            result["cooccurrence"] = {scope: score.figures() for scope, score in self.cooccurrence.items()}
            result["reachable"] = self.reachable
        if self.calibration_error is not None:
            result["calibration_error"] = self.calibration_error
            result["by_confidence"] = [
                {"confidence": p, **s.figures()} for p, s in self.by_confidence.items()
            ]
        return result


def broken_down(
    scores: list[CorpusScore], triples: pl.DataFrame, files: GoldFiles, ruleset: RuleSet | None
) -> list[CorpusScore]:
    """Add its `breakdown` to each file's score. The triples are these rules', or else another system's."""
    if scores[0].match != "ids" and not (ruleset and ruleset.confidences):
        return scores
    return [_of_file(each, files.rows(triples, i), files.file(i), ruleset) for i, each in enumerate(scores)]


def _of_file(score: CorpusScore, triples: pl.DataFrame, gold: Gold, ruleset: RuleSet | None) -> CorpusScore:
    rows, found = credited(triples, gold, score.match), Breakdown()
    if score.match == "ids":
        found = _by_id(rows, gold, ruleset.entities if ruleset else None)
    if ruleset and ruleset.confidences:
        confidence, credit = rows["confidence"].to_numpy(), rows["credit"].to_numpy()
        found = replace(found, calibration_error=calibration_error(confidence, credit))
        # With partial credit, recall is no sum over extractions.
        for least in np.unique(confidence[~np.isnan(confidence)])[::-1].tolist() * (score.match != "carb"):
            kept = credit[confidence >= least]
            found.by_confidence[least] = Score(score.gold, len(kept), int(kept.sum()), int(kept.sum()))
    return replace(score, breakdown=found)


def _by_id(rows: pl.DataFrame, gold: Gold, entities: ir.Entities | None) -> Breakdown:
    key = folded(col("relation")).alias("key")
    labelled = gold.triples.group_by(key).agg(col("relation").first(), gold=pl.len())
    counts = (
        labelled.join(rows.group_by(key).agg(pl.len(), col("credit").sum()), on="key", how="full")
        .group_by(col("relation").fill_null(UNLABELLED))
        .agg(col("gold", "len", "credit").sum().cast(pl.Int64))
        .sort(-col("gold"), "relation")
    )
    relations = {name: Score(size, given, right, right) for name, size, given, right in counts.rows()}
    total, pairs = len(gold.triples), cooccurrence(gold, entities)
    # Another system's entities are not known, unless the corpus marks them.
    if not total or not (entities or pairs["document"][2]):
        return Breakdown(relations)
    baselines = {scope: Score(total, size, right, right) for scope, (size, right, _) in pairs.items()}
    return Breakdown(relations, baselines, {scope: reach / total for scope, (*_, reach) in pairs.items()})
