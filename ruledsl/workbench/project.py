"""What the workbench has in hand: a corpus, and the rules and labels as they were last saved."""

from __future__ import annotations

from dataclasses import dataclass, replace
from threading import Lock

import polars as pl
from polars import col

from ruledsl.api.rules import Rules
from ruledsl.authoring.incremental import IncrementalRunner, RuleRun, Stamp, file_stamp
from ruledsl.compiler.ir import SLOTS
from ruledsl.compiler.loading import parse_source, read_source, used_name
from ruledsl.compiler.program import Program, load_program
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA
from ruledsl.evaluation.gold.marks import MARKS
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic, Source
from ruledsl.workbench.labels import LabelFile, sentence_keys, wordings

TRIPLE = LABELLED_SCHEMA.names()
_FOUND = pl.Schema({**LABELLED_SCHEMA, "rules": pl.String(), "row": pl.Int64(), "start": pl.Int64()})
_LABELS = pl.Schema({**LABELLED_SCHEMA, **dict.fromkeys((*MARKS, "wording"), pl.String())})


@dataclass(frozen=True, eq=False)
class Version:
    """Rules that ran. `triples` has each text once, with its `rules` and its `row` among the first one's."""

    rules: Rules
    runs: dict[str, RuleRun]
    triples: pl.DataFrame

    @classmethod
    def of(cls, rules: Rules, runs: dict[str, RuleRun]) -> Version:
        frames = [
            run.triples.frame.select(
                *TRIPLE, rules=pl.lit(name), row=pl.int_range(pl.len()), start=run.triples.offsets()[0]
            )
            for name, run in runs.items()
            if run.triples
        ]
        found = pl.concat([_FOUND.to_frame(), *frames]).group_by(TRIPLE, maintain_order=True)
        triples = found.agg(col("rules").unique(maintain_order=True), col("row", "start").first())
        return cls(rules, runs, triples.sort("sentence_index", "start", maintain_order=True))

    def beyond(self, other: Version) -> pl.DataFrame:
        """The triples that the other version lacks."""
        return self.triples.join(other.triples, on=TRIPLE, how="anti", maintain_order="left")


@dataclass(frozen=True, eq=False)
class State:
    """The last rules and labels that could be used, and what is wrong with newer ones.

    `labels` has the rows whose sentences are in the corpus, and `foreign` counts the other sentences.
    """

    stamp: str
    version: Version
    changes: dict[
        str, tuple[Version, pl.DataFrame]
    ]  # what the last save `gained` and `lost`, and whose it is
    labels: pl.DataFrame
    foreign: int = 0
    rule_error: str | None = None
    label_error: str | None = None


class Project:
    """Follows the files. Threads may share it, since a `State` never changes."""

    def __init__(self, rules: str, corpus: Corpus, labels: LabelFile | None, options: ReadOptions) -> None:
        self.rules, self.corpus, self.labels, self.options = rules, corpus, labels, options
        keys = pl.DataFrame({"key": sentence_keys(corpus.sentences["sentence"])})
        # A sentence that the corpus repeats is labelled at its first place.
        self.sentences = keys.with_columns(sentence_index=pl.int_range(pl.len())).with_columns(
            first=col("sentence_index").first().over("key")
        )
        self._runner, self._lock = IncrementalRunner(corpus), Lock()
        self._trees: dict[str, tuple[ast.File, list[Diagnostic]]] = {}
        self._rule_stamps: dict[str, Stamp] = {}
        self._label_stamp: Stamp = ()
        nothing = Version.of(Rules(load_program(Source(rules, ""))), {})
        self._state = State("", nothing, {}, _LABELS.to_frame())

    def stamp(self) -> str:
        """Text that changes whenever one of the files does."""
        return str(hash((*map(file_stamp, self._rule_stamps), self._labels_stamp())))

    def state(self) -> State:
        """The state of the files as they are now."""
        with self._lock:
            state = self._state
            if not self._rule_stamps or any(
                file_stamp(name) != old for name, old in self._rule_stamps.items()
            ):
                state = self._with_rules(state)
            if self.labels and (stamp := self._labels_stamp()) != self._label_stamp:
                self._label_stamp, state = stamp, self._with_labels(state, self.labels)
            self._state = replace(state, stamp=str(hash((*self._rule_stamps.values(), self._label_stamp))))
            return self._state

    def judged(self, triples: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
        """Add each triple's `wording` and `verdict`: right, wrong, `unlisted` if complete, or empty."""
        first = self.sentences["first"].gather(triples["sentence_index"])
        verdicts = labels.select("wording", "verdict", first="sentence_index").sort("verdict")
        complete = col("first").is_in(labels.filter(complete="yes")["sentence_index"].implode())
        return (
            triples.with_columns(wordings(triples), first)
            .join(
                verdicts.unique(["first", "wording"], keep="last"),
                ["first", "wording"],
                "left",
                maintain_order="left",
            )
            .with_columns(
                col("verdict").fill_null(pl.when(complete).then(pl.lit("unlisted")).otherwise(pl.lit("")))
            )
        )

    def _labels_stamp(self) -> Stamp:
        return file_stamp(str(self.labels.path.absolute())) if self.labels else ()

    def _with_rules(self, state: State) -> State:
        try:
            rules = Rules(self._load()).suited(self.corpus)
            rules.admit(self.corpus)
            version = Version.of(rules, self._runner.run(rules.ruleset))
        except RuledslError as error:
            return replace(state, rule_error=str(error))
        old = state.version
        changes = {"gained": (version, version.beyond(old)), "lost": (old, old.beyond(version))}
        # The first run has nothing to differ from.
        return replace(state, version=version, changes=changes if state.stamp else {}, rule_error=None)

    def _load(self) -> Program:
        """Each file is stamped before it is read, so that no save is missed. A missing one is watched too."""
        stamps = {self.rules: file_stamp(self.rules)}

        def parse(source: Source) -> tuple[ast.File, list[Diagnostic]]:
            if source.name not in self._trees or self._trees[source.name][0].source != source:
                self._trees[source.name] = parse_source(source)
            for use in self._trees[source.name][0].statements:
                if isinstance(use, ast.Use) and (name := used_name(use)).lower().endswith(".rules"):
                    stamps.setdefault(name, file_stamp(name))
            return self._trees[source.name]

        try:
            program = load_program(read_source(self.rules), parse=parse)
            stamps |= {name: file_stamp(name) for _, name in program.loaded.dictionaries}
            return program
        finally:
            self._rule_stamps = stamps

    def _with_labels(self, state: State, file: LabelFile) -> State:
        try:
            rows = file.read()
        except RuledslError as error:
            return replace(state, label_error=str(error))
        places = self.sentences.filter(col("first") == col("sentence_index"))
        labels = rows.join(places, on="key", maintain_order="left")
        foreign = rows["key"].n_unique() - labels["key"].n_unique()
        return replace(state, labels=labels.select(_LABELS.names()), foreign=foreign, label_error=None)


def slots_of(row: dict[str, str]) -> tuple[str, str, str]:
    subject, relation, object_ = (row[slot] for slot in SLOTS)
    return subject, relation, object_
