"""Interpreting clues. A clue's readings are the classes that it allows, given what is known so far."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Ints, distinct
from ruledsl.corpus.knowledge.axioms import LITERAL
from ruledsl.corpus.knowledge.hierarchy import TOP
from ruledsl.ontology.evidence.clues import OBJECT, SUBJECT
from ruledsl.ontology.evidence.lexicon import OntologyLexicon
from ruledsl.ontology.evidence.qualities import CLASS, PEER, ROLE, TOPIC, WEAK, quality

ANALOGY = 2.0  # the weight of what known instances suggest, beside 1 for what the properties allow
COOCCURRENCE = 0.8  # and that of what other terms with the same words suggest

_READING: dict[str, pl.Expr | bool] = {
    "frame": col("frame"),
    "reading": col("reading"),
    "weight": col("weight"),
    "exact": True,  # reached through a label, not through a similar word
    "supported": False,
    "filled": False,  # each property behind it is functional and has another value
}


class Known(NamedTuple):
    """The types and facts that count as known in one cycle, by entity number."""

    types: pl.DataFrame  # entity, type
    facts: pl.DataFrame  # subject, property, object


@dataclass(frozen=True)
class Readings:
    """The readings of all clues. A cue is a group of clues with one label and the same readings."""

    cue: Ints  # each clue's, or -1 where it has no reading
    cues: pl.DataFrame  # label, kind, tier, odds, strength, growth, crossed
    rows: pl.DataFrame  # cue, reading, weight, exact, supported, filled
    roles: pl.DataFrame  # frame, property, main, domain, range, ...: the properties that fit a frame


def _numbered(table: pl.DataFrame, keys: list[str], name: str) -> tuple[Ints, pl.DataFrame]:
    """Each row's group, and the groups."""
    groups = table.select(keys).unique(maintain_order=True).with_columns(pl.int_range(pl.len()).alias(name))
    return table.select(keys).join(groups, on=keys, maintain_order="left")[name].to_numpy(), groups


def _as_readings(rows: pl.DataFrame, **given: pl.Expr | bool) -> pl.DataFrame:
    return rows.select(**(_READING | given))


class Interpreter:
    """The step from clues to readings. It looks their words up once, for all cycles.

    A frame is a group of clues that agree in all that their readings depend on.
    """

    def __init__(self, clues: pl.DataFrame, lexicon: OntologyLexicon) -> None:
        knowledge = lexicon.knowledge
        self.hierarchy, self.mass = knowledge.hierarchy, lexicon.mass
        phrase, phrases = _numbered(clues, ["kind", "words", "lemmas", "least"], "phrase")
        keyed = clues.with_columns(phrase=phrase, term=pl.when(col("other") >= 0).then("term").otherwise(-1))
        self.frame, self.frames = _numbered(
            keyed, ["label", "kind", "phrase", "is_subject", "term", "other"], "frame"
        )
        # A bare preposition goes with terms of any class, so its share among a few dozen terms is chance.
        telling = clues["kind"].is_in([TOPIC, ROLE]) & (clues["label"] != "PP-ATTACHMENT")
        self._uses = clues.select("term", "is_subject", phrase=phrase).filter(telling).unique()
        nouns, topics, relations = (phrases.filter(kind=kind) for kind in (CLASS, TOPIC, ROLE))
        named = lexicon.labelled(nouns, knowledge.class_labels).with_columns(weight=1.0)
        named = named.with_columns(self._shares("phrase"))
        guessed = pl.concat(
            [lexicon.similar_nouns(nouns.join(named, on="phrase", how="anti")), lexicon.topics(topics)]
        )
        self._fixed = pl.concat(
            _as_readings(self.frames.join(rows, on="phrase"), exact=rows is named)
            for rows in (named, guessed)
        )
        properties = lexicon.labelled(relations, knowledge.property_labels).join(
            knowledge.properties, on="property"
        )
        own, far = (
            pl.when("is_subject").then(a).otherwise(b) for a, b in (("domain", "range"), ("range", "domain"))
        )
        self._roles = (
            self.frames.select("frame", "phrase", "is_subject", "term", "other")
            .join(properties, on="phrase")
            .with_columns(reading=own, far=far)
            .filter(col("reading") != LITERAL, (col("far") != LITERAL) | (col("other") < 0))
        )

    def _shares(self, group: str) -> pl.Expr:
        """Weights that add up to 1 in each group, in proportion to the classes' priors."""
        weight = col("weight") * pl.lit(pl.Series(self.mass)).gather(col("reading"))
        return weight / weight.sum().over(group)

    def read(self, known: Known) -> Readings:
        roles = self._filled(self._fitting(known), known)
        allowed = roles.group_by("frame", "reading").agg(
            col("filled").all(), weight=pl.len().cast(pl.Float64)
        )
        allowed = allowed.sort("frame", "reading").with_columns(self._shares("frame"))
        peers = self.frames.filter(kind=PEER).join(known.types, left_on="other", right_on="entity")
        peers = peers.with_columns(reading="type", weight=1 / pl.len().over("frame"))
        rows = pl.concat(
            [
                self._fixed,
                _as_readings(allowed, filled=col("filled")),
                _as_readings(self._cooccurrences(known), exact=False),
                _as_readings(self._analogies(roles, known), supported=True, filled=col("filled")),
                _as_readings(peers),
            ]
        )
        rows = rows.filter(col("frame").is_in(rows.filter(col("reading") != TOP)["frame"].implode()))
        return self._cues(rows, self._crossed(roles, known), roles)

    def _cooccurrences(self, known: Known) -> pl.DataFrame:
        """The classes whose terms are unusually often found with a clue's words."""
        uses = self._uses.join(known.types, left_on="term", right_on="entity")
        sizes = uses.group_by("type").agg(size=col("term").n_unique())
        words = ["phrase", "is_subject"]
        # One use is taken off, since it may be that of the term itself.
        share = (col("len") - 1) / (col("size") + 2)
        usual = col("len").sum().over(words) / sizes["size"].sum()
        mass = pl.lit(pl.Series(np.sqrt(self.mass))).gather(col("type"))
        found = uses.group_by(*words, "type").len().join(sizes, on="type")
        found = found.with_columns(reading="type", weight=COOCCURRENCE * mass * (share / usual - 1))
        return self.frames.join(found.filter(col("weight") > 0), on=words)

    def _fitting(self, known: Known) -> pl.DataFrame:
        """The properties whose other side the filler can be on."""
        roles = self._roles.with_row_index("row")
        typed = roles.select("row", "far", entity="other").join(known.types, on="entity")
        fits = self.hierarchy.compatible(typed["far"].to_numpy(), typed["type"].to_numpy())
        checked, passed = typed["row"].implode(), typed["row"].filter(fits).implode()
        return roles.filter(~col("row").is_in(checked) | col("row").is_in(passed)).with_columns(
            SUBJECT, OBJECT
        )

    @staticmethod
    def _filled(roles: pl.DataFrame, known: Known) -> pl.DataFrame:
        """Mark each functional property whose subject got another value first."""
        stated = roles.filter("functional", col("other") >= 0).sort("frame").select(known.facts.columns)
        first = pl.concat([known.facts, stated]).unique(["subject", "property"], keep="first")
        return roles.join(
            first.rename({"object": "value"}), on=["subject", "property"], how="left"
        ).with_columns(filled=(col("functional") & (col("value") != col("object"))).fill_null(False))

    def _analogies(self, roles: pl.DataFrame, known: Known) -> pl.DataFrame:
        """The types of other instances that have the same property with the same object."""
        examples = (
            known.facts.join(known.types.filter(col("type") != TOP), left_on="subject", right_on="entity")
            .group_by("property", "object", "type")
            .agg(low=col("subject").min(), high=col("subject").max())
        )
        found = roles.filter("is_subject").join(examples, on=["property", "object"])
        found = found.filter((col("low") != col("term")) | (col("high") != col("term")))
        found = found.filter(self.hierarchy.within(found["type"].to_numpy(), found["reading"].to_numpy()))
        found = found.group_by("frame", reading="type").agg(col("filled").all())
        return found.with_columns(weight=ANALOGY / pl.len().over("frame"))

    def _crossed(self, roles: pl.DataFrame, known: Known) -> pl.Series:
        """The frames whose two sides a fact, or a clue with another property, links the other way."""
        links = roles.filter(col("other") >= 0).select("frame", "subject", "object").unique()
        back = pl.concat([part.select(subject="object", object="subject") for part in (links, known.facts)])
        return links.join(back, on=["subject", "object"], how="semi")["frame"]

    def _cues(self, rows: pl.DataFrame, crossed: pl.Series, roles: pl.DataFrame) -> Readings:
        """Group the frames into cues, by a hash of their readings."""
        content = pl.struct(pl.exclude("frame", "weight"), col("weight").round(9)).hash() // 2**16
        signed = rows.group_by("frame").agg(signature=content.sum())
        frames = self.frames.join(signed, on="frame", maintain_order="left")
        frames = frames.with_columns(crossed=col("frame").is_in(crossed.implode()))
        cue, cues = _numbered(frames, ["label", "kind", "signature", "crossed"], "cue")
        of_frame = np.full(len(self.frames), -1)
        of_frame[frames["frame"].to_numpy()] = cue
        samples = pl.DataFrame({"frame": frames["frame"].gather(distinct(cue)), "cue": cues["cue"]})
        rows = rows.join(samples, on="frame").drop("frame").sort("cue", "reading", "supported")
        kinds = cues.select("label", "kind").unique()
        weights = pl.DataFrame(
            [(*row, *quality(*row)) for row in kinds.iter_rows()],
            {
                **kinds.schema,
                "tier": pl.Int64,
                "odds": pl.Float64,
                "strength": pl.Float64,
                "growth": pl.Float64,
            },
            orient="row",
        )
        cues = cues.join(weights, on=["label", "kind"], maintain_order="left").with_columns(
            tier=pl.when(col("cue").is_in(rows.filter("exact")["cue"].implode())).then("tier").otherwise(WEAK)
        )
        return Readings(of_frame.take(self.frame), cues, rows, roles)
