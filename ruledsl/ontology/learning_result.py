"""The result of `learn`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Floats, Ints
from ruledsl.corpus.knowledge.hierarchy import TOP, Sparse
from ruledsl.corpus.knowledge.labels import spaced
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, whole_file
from ruledsl.ontology import knowledge_base, reasons, result_tables
from ruledsl.ontology.evidence.clues import SIDE
from ruledsl.ontology.learner import SETTINGS, Learner
from ruledsl.ontology.measures import MEASURES, ClassScorer
from ruledsl.ontology.selection.calculus import LABELS
from ruledsl.ontology.task import LearningTask
from ruledsl.results import Json
from ruledsl.syntax.spelling import nearest


def _measures(values: Floats) -> Json:
    return dict(zip(MEASURES, values.round(12).tolist(), strict=True))


def _grouped(rows: pl.DataFrame, key: str) -> dict[int, list[Json]]:
    return dict(rows.group_by(key).agg(pl.struct(pl.exclude(key)).alias("rows")).iter_rows())


class Learning:
    """Where each term belongs, and why. Its length is the number of terms."""

    def __init__(
        self, task: LearningTask, learner: Learner, setting: str, cycles: int, judge: ClassScorer | None
    ) -> None:
        self.setting, self.cycles = setting, cycles
        self._task, self._learner, self._judge = task, learner, judge
        self._cycle = cycle = learner.run(setting, cycles)
        self._iris = pl.Series(cycle.hierarchy.iris)
        self.ontology = task.knowledge
        self.sources = task.sources
        # The probability is that of lying in the class. The paper's settings have none.
        self.terms = pl.DataFrame(
            {
                "term": pl.Series(task.terms, dtype=pl.String),
                "class": self._iris.gather(cycle.classes),
                "sentences": task.frequency,
                "clues": cycle.counts().sum(axis=1).astype(np.int64),
                "probability": pl.Series(cycle.probabilities.round(4), nan_to_null=True),
            }
        )

    @property
    def class_names(self) -> dict[str, str]:
        """A name to show for each class's IRI."""
        return self.ontology.class_names

    def __len__(self) -> int:
        return len(self._task.terms)

    def __repr__(self) -> str:
        return f"<Learning of {len(self):,} terms>"

    def _spelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(self.terms["term"].gather(rows["term"]))

    @cached_property
    def _facts(self) -> pl.DataFrame:
        return result_tables.facts(self._task, self._cycle)

    @cached_property
    def facts(self) -> pl.DataFrame:
        """A row for each sentence that fills one of a term's roles."""
        facts = self._facts.sort("term", maintain_order=True)
        return self._spelled(
            facts.select("term", "property", SIDE, "filler", "filler_iri", *knowledge_base.PLACE)
        )

    @cached_property
    def evidence(self) -> pl.DataFrame:
        """A row for each clue that the setting reads."""
        found = result_tables.evidence(self._task, self._cycle, np.flatnonzero(self._cycle.used))
        return self._spelled(found.sort("term", maintain_order=True))

    @cached_property
    def hypotheses(self) -> pl.DataFrame:
        """Each term's winners and the best other readings, with the count of each label."""
        return self._spelled(
            result_tables.hypotheses(self._cycle, self._cycle.counts(), np.arange(len(self))).rename(
                {"row": "term"}
            )
        )

    @cached_property
    def scores(self) -> pl.DataFrame | None:
        """The gold classes and the measures of each term that has some."""
        if (judge := self._judge) is None:
            return None
        gold = [
            [self._cycle.hierarchy.iris[each] for each in judge.gold[term]] for term in judge.terms.tolist()
        ]
        measures = pl.DataFrame(judge.final(self._cycle).round(12), MEASURES, orient="row")
        return self._spelled(pl.DataFrame({"term": judge.terms, "gold": gold}).hstack(measures))

    @cached_property
    def measures(self) -> dict[str, Json] | None:
        """For each setting, the mean measures at the end and after each step."""
        if self._judge is None:
            return None
        found = {}
        for setting in SETTINGS:
            cycle = self._cycle if setting == self.setting else self._learner.run(setting, self.cycles)
            curve = self._judge.curve(cycle, self._task.mentions)
            steps = [{"step": step, **_measures(values)} for step, values in curve.items()]
            found[setting] = {**_measures(curve[max(curve)]), "steps": steps}
        return found

    def explain(self, term: str) -> Json:
        """A term's `reasons`, and its steps, each with its clues and the hypotheses after them."""
        terms, cycle = self._task.terms, self._cycle
        if (term := spaced(term)) not in terms:
            close = nearest(term, terms)
            hint = f"did you mean `{close}`?" if close else "list it in --terms"
            raise RuledslError(f"`{term}` is not among the terms", hint=hint)
        number = terms.index(term)
        clues, step, counts = result_tables.steps(cycle, number)
        evidence = _grouped(
            result_tables.evidence(self._task, cycle, clues).drop("term").with_columns(step=step), "step"
        )
        rows = np.full(counts.shape[0], number)
        hypotheses = _grouped(self._nested(result_tables.hypotheses(cycle, counts, rows)), "row")
        winners = cycle.select(counts, rows)
        classes = self._iris.gather(cycle.hierarchy.common_ancestor(winners))
        steps = [
            {
                "step": i,
                "clues": evidence.get(i, []),
                "class": classes[i],
                "hypotheses": hypotheses.get(i, []),
                **scores,
            }
            for i, scores in enumerate(self._step_scores(number, winners))
        ]
        return self.reasons([term])[0] | {"setting": self.setting, "steps": steps}

    def _step_scores(self, term: int, winners: Sparse) -> list[Json]:
        if self._judge and term in self._judge.gold:
            return [*map(_measures, self._judge.score(np.full(winners.shape[0], term), winners))]
        return [{"rate": rate} for rate in self._cycle.hierarchy.extent(winners).tolist()]

    @staticmethod
    def _nested(hypotheses: pl.DataFrame) -> pl.DataFrame:
        return hypotheses.select(pl.exclude(LABELS), labels=pl.struct(LABELS))

    def _rivals(self, terms: Ints) -> pl.DataFrame:
        cycle = self._cycle
        if self.setting == "posterior":
            return self._spelled(reasons.rivals(cycle, terms))
        found = result_tables.hypotheses(cycle, cycle.counts()[terms], terms)
        return self._spelled(
            reasons.beaten(cycle, found.with_columns(term=terms.take(found["row"].to_numpy())))
        )

    def _similar(self, term: int) -> list[str]:
        """The most similar terms that lie in a term's class, where the selector heeded them."""
        cycle = self._cycle
        if cycle.votes is None or cycle.classes[term] == TOP:
            return []
        row = self._learner.neighbours[[term]]
        others = row.indices.take(np.argsort(-row.data, kind="stable"))
        agree = cycle.hierarchy.within(cycle.classes.take(others), np.full(len(others), cycle.classes[term]))
        return [self._task.terms[each] for each in others[agree][:3]]

    def reasons(self, terms: Iterable[str]) -> list[Json]:
        """Some terms, each with its class and facts, the clues that decided it, and its rivals."""
        rows = self.terms.with_row_index("number").filter(col("term").is_in(list(terms)))
        numbers, cycle = rows["number"].to_numpy().astype(np.intp), self._cycle
        clues = np.flatnonzero(cycle.used & np.isin(cycle.clues["term"].to_numpy(), numbers))
        deciding = self._spelled(reasons.deciding(result_tables.evidence(self._task, cycle, clues)))
        facts = self.facts.join(rows, on="term", how="semi", maintain_order="left")
        lists = {"deciding": deciding, "rivals": self._rivals(numbers), "facts": facts}
        grouped = {name: _grouped(each, "term") for name, each in lists.items()}
        scores = {} if self.scores is None else self.scores.rows_by_key("term", named=True, unique=True)
        return [
            row
            | {"class_name": self.class_names[row["class"]]}
            | {"status": "learned" if row["clues"] else "no evidence"}
            | scores.get(row["term"], {})
            | {name: each.get(row["term"], []) for name, each in grouped.items()}
            | {
                "seldom_used": self.setting == "posterior"
                and bool(cycle.posterior.seldom[cycle.classes[number]])
            }
            | {"similar": self._similar(number) if row["clues"] else []}
            for number, row in zip(numbers.tolist(), rows.drop("number").iter_rows(named=True), strict=True)
        ]

    def describe(self, terms: Iterable[str]) -> list[Json]:
        """Some terms, each with its `reasons`, its hypotheses and all its evidence."""
        wanted = list(terms)
        lists = {"hypotheses": self._nested(self.hypotheses), "evidence": self.evidence}
        grouped = {
            name: _grouped(rows.filter(col("term").is_in(wanted)), "term") for name, rows in lists.items()
        }
        return [
            row | {name: rows.get(row["term"], []) for name, rows in grouped.items()}
            for row in self.reasons(wanted)
        ]

    def to_json(self) -> Json:
        terms = self.describe(self._task.terms)
        run = {"setting": self.setting, "cycles": self.cycles, "ontology": self.ontology.summary()}
        return run | {"terms": terms, "measures": self.measures}

    def save(self, path: StrPath) -> None:
        """Write the knowledge base as Turtle, with all that the earlier ones among the inputs hold."""
        task, cycle = self._task, self._cycle
        said = task.knowledge.statements
        is_input = Path(path).is_file() and any(
            Path(file).exists() and Path(path).samefile(file) for file in said.files
        )
        if is_input != knowledge_base.is_base(path):
            if is_input:
                raise RuledslError("the output file is also an input", path, hint="choose another name")
            hint = "pass it as `known` too, or remove it to start afresh"
            raise RuledslError(
                "this knowledge base was not read, so what it holds would be lost", path, hint=hint
            )
        # An earlier clue stays even if it has no reading now, as when this run has no word vectors.
        clues = task.located(cycle.clues.filter(pl.lit(cycle.readings.cue >= 0) | (col("place") < 0)))
        terms = task.entities.head(len(self)).rename({"entity": "term"}).hstack([self.terms["class"]])
        terms = terms.filter(col("term").is_in(pl.concat([clues["term"], self._facts["term"]]).implode()))
        with whole_file(path) as stream:
            for part in knowledge_base.turtle(said, path, terms, clues, self._facts):
                stream.write(part.encode())
