"""Finding the matches of one premise."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Unpack

import polars as pl

from ruledsl.api.options import Reading, read_options
from ruledsl.api.reading import Inputs, Readable, Texts
from ruledsl.api.rules import Names, Rules, load
from ruledsl.api.tables import Table
from ruledsl.authoring.concordance import Found
from ruledsl.authoring.grouping import OF_SENTENCES, parse_keys
from ruledsl.compiler import ir
from ruledsl.compiler.program import PREMISE, premise_program
from ruledsl.corpus.corpus import SENTENCE_SCHEMA
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.files import StrPath


class Query(Rules):
    """A premise, run as an `extract` rule after all the edits of `rules`."""

    # These judge a rule by its action, and a premise has none.
    unreported = ("unused-name", "unused-let", "unused-def", "unseen-edit", "repeated-rule", "subsumed-rule")

    def __init__(
        self, premise: str, rules: StrPath | Rules | None = None, group_by: Names = None, saved: bool = False
    ) -> None:
        self._saved = saved  # whether the sentences will be written out, with all their attributes
        base = None if rules is None else load(rules)
        self._asked = premise, base, group_by
        super().__init__(premise_program(premise, None if base is None else base.program))
        *others, own = self.program.rules
        others = [rule for rule in others if base and rule.name.text in base.names]
        self.ruleset = RuleSet([*ir.deciding_edits(others), own])
        self.nodes = None if own.premise.simple_path else own.premise.variables
        self.mentions = [name for name in self.nodes or () if name in own.premise.mention_variables]
        self._crosses = RuleSet([own]).crosses_sentences
        lists = [group_by] if isinstance(group_by, str) else group_by or ()
        self.keys = parse_keys(" ".join(lists), self.nodes)

    def reading(self, options: ReadOptions) -> ReadOptions:
        if self._saved:
            return options
        counted = {key.attribute for key in self.keys if key.attribute}.difference(OF_SENTENCES)
        return replace(options, attributes=(super().reading(options).attributes or frozenset()) | counted)

    def run(self, corpus: Readable, options: ReadOptions, limit: int | None = None) -> Iterator[Found]:
        """The matches, a batch at a time. Reading stops at the `limit`."""
        if limit is not None and limit < 1:
            raise RuledslError("the limit must be at least 1")
        premise, base, group_by = self._asked
        for rules, run in [(None, corpus)] if base is None else base.runs(corpus, self.reading(options)):
            query = self if rules is base else Query(premise, rules, group_by, self._saved)
            for found in query._run(run, options):
                yield found if limit is None else found.first(limit)
                if limit is not None and (limit := limit - len(found)) <= 0:
                    return

    def _run(self, corpus: Readable, options: ReadOptions) -> Iterator[Found]:
        watch, empty = self.watch(), True
        corpora = filter(len, self.corpora(corpus, options, watch))
        for outcome in self.ruleset.outcomes(PREMISE, corpora, Invalid(options.skip_invalid)):
            found = Found(outcome.graph, outcome.matches, self._crosses)
            empty &= not len(found)
            yield found
        watch.end(empty, fired=None)

    def counts(self, parts: Iterable[Found]) -> pl.DataFrame:
        """A row for each combination of the keys' values, with its `count`, the commonest first."""
        # A node may itself be named `count`.
        names = [key.text + "_" * (key.text == "count") for key in self.keys]
        total = pl.DataFrame(
            schema=[*zip(names, (k.dtype for k in self.keys), strict=True), ("count", pl.Int64)]
        )
        for found in filter(len, parts):
            rows = pl.DataFrame([k.values(found).alias(n) for k, n in zip(self.keys, names, strict=True)])
            total = pl.concat([total, rows.with_columns(count=pl.lit(1, pl.Int64))]).group_by(names).sum()
        for key, name in zip(self.keys, names, strict=True):
            if key.attribute and len(total) and (total[name].fill_null("") == "").all():
                warnings.warn(key.lacking(), RuledslWarning, stacklevel=3)
        return total.sort(["count", *names], descending=[True, *[False] * len(names)], nulls_last=True)


# As `re` keeps compiled patterns: checking a premise takes longer than searching a small corpus.
_plain_query = lru_cache(256)(Query)


class MatchTable(Table):
    """Matches: the sentence, then each node's text, offsets and id. A path's nodes are `node1`, ..."""

    nouns = "match", "matches"
    parts: Sequence[Found]

    def _build(self) -> pl.DataFrame:
        # A batch with no match still gives the columns.
        frames = (chunk.frame() for part in self.parts for chunk in (part.chunks() if part else [part]))
        return pl.concat([SENTENCE_SCHEMA.to_frame(), *frames], how="diagonal")


def search(
    premise: str,
    corpus: Readable | None = None,
    *,
    text: Texts | None = None,
    rules: StrPath | Rules | None = None,
    limit: int | None = None,
    **options: Unpack[Reading],
) -> MatchTable:
    """The matches of a premise such as `v >nsubj s` in a corpus, or in anything that `read` takes.

    With `rules`, it sees the graph as their edits leave it, and may use their `$names`.
    """
    given = Inputs(corpus, text)
    query = _plain_query(premise) if rules is None else Query(premise, rules)
    return MatchTable(list(query.run(given, read_options(options), limit)), given.paths)


def count_by(
    premise: str,
    corpus: Readable,
    group_by: Names,
    *,
    rules: StrPath | Rules | None = None,
    shares: bool = False,
    **options: Unpack[Reading],
) -> pl.DataFrame:
    """How many matches of a premise there are for each value of keys such as `v.lemma` or `order(s,v)`.

    `shares` adds each count's `share` of the matches that agree with it in all keys but the last.
    """
    query = Query(premise, rules, group_by)
    if not query.keys:
        raise RuledslError("there is nothing to group by", hint="name a node's attribute, such as v.lemma")
    counts = query.counts(query.run(Inputs(corpus), read_options(options)))
    total = pl.col("count").sum().over(counts.columns[:-2] or pl.lit(0))
    share = (pl.col("count") / total).alias("share" + "_" * ("share" in counts.columns))
    return counts.with_columns(share) if shares else counts
