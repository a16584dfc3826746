"""The inputs of one learning run: its entities, their mentions, and what is known of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from polars import col

from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.knowledge.hierarchy import TOP
from ruledsl.corpus.knowledge.tables import Knowledge
from ruledsl.engine.ruleset import RuleSet
from ruledsl.ontology import knowledge_base
from ruledsl.ontology.evidence.clues import SCHEMA, deduplicate, find_clues, lemmas_of
from ruledsl.ontology.evidence.contexts import neighbours, surroundings, topics
from ruledsl.ontology.evidence.lexicon import OntologyLexicon, Vectors
from ruledsl.ontology.evidence.marking import head_phrases, marked
from ruledsl.ontology.evidence.readings import Known
from ruledsl.ontology.evidence.term_mentions import find_mentions
from ruledsl.ontology.learner import Learner
from ruledsl.ontology.selection.posterior import initial_prior


class LearningTask:
    """A corpus prepared for learning some terms. Entities are the terms and then the known instances."""

    def __init__(
        self, corpus: Corpus, knowledge: Knowledge, terms: Sequence[str], vectors: Vectors | None
    ) -> None:
        self.knowledge, self.terms = knowledge, list(terms)
        # How many sentences each source has.
        self.sources = dict(corpus.sentences.group_by("source", maintain_order=True).len().iter_rows())
        listed = pl.DataFrame({"name": terms}, {"name": pl.String}).with_columns(
            entity=pl.int_range(pl.len())
        )
        learned = knowledge_base.learned_terms(knowledge.statements).unique("name", keep="first")
        self._earlier = listed.join(learned, on="name", maintain_order="left").rename({"entity": "term"})
        iris = dict(self._earlier.select("name", "iri").iter_rows())
        # A term hides the known instance of the same name, whose type would give the answer away.
        hidden = knowledge.instance_labels.join(listed, on="name", how="semi")["iri"].implode()
        known = knowledge.instance_labels.filter(~col("iri").is_in(hidden))
        examples = known.join(knowledge.types, on="iri", maintain_order="left")
        prior = initial_prior(knowledge, examples["type"].to_numpy())
        # Only types that people gave show which classes they use, so earlier runs' are left out.
        filed = examples.join(learned, on="iri", how="anti").unique(["iri", "type"])["type"].to_numpy()
        counts = np.bincount(filed[filed != TOP], minlength=len(knowledge.hierarchy)).astype(float)
        self.lexicon = OntologyLexicon(knowledge, vectors, prior, counts)
        own = listed.select(
            "name",
            iri=pl.Series(
                [iris.get(name) or knowledge_base.term_iri(name) for name in terms], dtype=pl.String
            ),
        )
        self.entities = pl.concat(
            [own, known.unique("iri", keep="first", maintain_order=True).select(own.columns)]
        )
        self.entities = self.entities.with_columns(entity=pl.int_range(pl.len()))
        aliases = known.join(self.entities.select("iri", "entity"), on="iri", maintain_order="left")
        self._names = pl.concat([listed, aliases.select(listed.columns)])

        # Only the sentences that mention a term, or may go on about one, are kept.
        spans, indirect = find_mentions(corpus, self._names, self.entities, len(terms), knowledge.class_nouns)
        sentence = corpus.sentence.take(spans.first)
        is_term = spans.entity < len(terms)
        self.mentions = pl.DataFrame({"term": spans.entity[is_term], "place": sentence[is_term]}).unique(
            maintain_order=True
        )
        topic = topics(corpus, spans.take(is_term))
        wanted = np.union1d(sentence[is_term], np.flatnonzero(topic >= 0))
        self._topic = topic.take(wanted)
        self._documents = np.where(corpus.has_documents, corpus.document, -1).take(wanted)
        part = corpus if len(wanted) == len(corpus) else corpus.take(wanted)
        kept = np.isin(sentence, wanted)
        shift = part.starts.take(wanted.searchsorted(sentence[kept])) - corpus.starts.take(sentence[kept])
        spans = spans.take(kept)
        spans = spans._replace(first=spans.first + shift, last=spans.last + shift)
        self._spans = pl.DataFrame(spans._asdict()).with_columns(
            indirect=indirect[kept], head=head_phrases(part, spans)
        )
        self.corpus = marked(part, self._spans, len(terms), knowledge.class_nouns)
        self.mentions = self.mentions.with_columns(
            place=wanted.searchsorted(self.mentions["place"].to_numpy())
        )
        self.frequency = np.bincount(self.mentions["term"].to_numpy(), minlength=len(terms))
        self._lemmas = lemmas_of(part)

    @cached_property
    def _stored(self) -> pl.DataFrame:
        """Earlier runs' clues, less those of sentences that are read again now. Their places are negative."""
        stored = knowledge_base.stored_clues(self.knowledge.statements, self._earlier)
        topical = pl.DataFrame({"term": self._topic, "place": np.arange(len(self._topic))})
        again = pl.concat([self.mentions, topical])
        again = again.with_columns(self.corpus.sentences["sentence"].gather(again["place"]))
        stored = stored.join(again, on=["term", "sentence"], how="anti", maintain_order="left")
        places = (
            stored.select(knowledge_base.PLACE)
            .unique(maintain_order=True)
            .with_columns(place=pl.int_range(pl.len()) - pl.len())
        )
        names = self._names.unique("name", keep="first").select(filler="name", other="entity")
        stored = stored.join(places, on=knowledge_base.PLACE, maintain_order="left")
        return stored.join(names, on="filler", how="left", maintain_order="left").with_columns(
            col("other").fill_null(-1)
        )

    def located(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows with the source, id and text of their `place`."""
        earlier = self._stored.unique("place").sort("place").select(knowledge_base.PLACE)
        sentences = pl.concat([earlier, self.corpus.sentences.select(knowledge_base.PLACE)])
        return rows.hstack(sentences[rows["place"] + len(earlier)])

    @cached_property
    def given(self) -> Known:
        number = self.entities.select("iri", "entity")
        types = self.knowledge.types.join(number, on="iri", maintain_order="left").select("entity", "type")
        facts = self.knowledge.facts
        for side in "subject", "object":
            others = number.filter(col("entity") >= len(self.terms))
            facts = facts.join(others, left_on=side, right_on="iri", maintain_order="left")
            facts = facts.with_columns(col("entity").alias(side)).drop("entity")
        return Known(types, facts)

    def clues(self, ruleset: RuleSet) -> pl.DataFrame:
        """What earlier runs found, and then all that the rules find."""
        found = find_clues(
            ruleset, self.corpus, self._spans, self._topic, self.terms, self._lemmas, self.lexicon.vectors
        )
        name = pl.lit(self.entities["name"]).gather(pl.when(col("other") >= 0).then("other"))
        found = found.with_columns(filler=pl.coalesce(name, "filler"))
        return pl.concat([self._stored.select(SCHEMA.names()).cast(SCHEMA), found])

    def learner(self, clues: pl.DataFrame) -> Learner:
        clues = deduplicate(clues)
        around = surroundings(self.corpus, self._spans, self.mentions, self._documents)
        alike = neighbours(around, clues.filter(~col("label").str.ends_with("ENTITY")), len(self.terms))
        return Learner(clues, len(self.terms), self.lexicon, self.given, alike)
