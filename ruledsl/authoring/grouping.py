"""What matches can be counted by."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Ints
from ruledsl.authoring.concordance import Found
from ruledsl.compiler import ir
from ruledsl.compiler.checks.attributes import ADVICE, is_feature
from ruledsl.corpus.columns import with_nulls
from ruledsl.engine.matching.matches import Bound
from ruledsl.errors import RuledslError
from ruledsl.syntax.attributes import ATTRIBUTES, is_attribute
from ruledsl.syntax.schemes import FEATURES
from ruledsl.syntax.spelling import nearest

OF_SENTENCES = ("source", "doc_id", "sentence_id", "section")
OF_NODES = ("order", "distance", "label")
_OTHERS = "source, doc_id, meta.KEY, order(a,b), distance(a,b) or label(a,b)"


class Key(NamedTuple):
    """A node's text or attribute, an attribute of the sentence, or a function of several nodes."""

    text: str
    nodes: tuple[str, ...]
    attribute: str | None = None
    function: str | None = None

    @property
    def dtype(self) -> type[pl.DataType]:
        return pl.Int64 if self.function == "distance" else pl.String

    def lacking(self) -> str:
        """The warning for an attribute that no match has, which may be mistyped."""
        name = self.attribute or ""
        close = is_feature(name) and name not in FEATURES and nearest(name, FEATURES)
        return f"no match has a value for `{self.text}`" + (f"; did you mean `{close}`?" if close else "")

    def values(self, found: Found) -> pl.Series:
        """For each match; null where a node that it needs is empty."""
        nodes = self.nodes or found.names
        if self.function == "order":
            return _order(found, nodes)
        if self.function:
            return (_distance if self.function == "distance" else _label)(*map(found.bound, nodes))
        if self.attribute in found.corpus.sentences.columns:
            return found.corpus.sentences[self.attribute or ""].gather(found.sentence)
        return found.values(nodes[0], self.attribute)


def parse_keys(text: str, names: Sequence[str] | None) -> list[Key]:
    """The keys in a list such as `v.lemma,order(s,v)`. `names` are the premise's, or None for a path."""
    written = re.findall(r"[^\s,(]*\([^)]*\)?|[^\s,(]+", text)
    return list(dict.fromkeys(_key(re.sub(r"\s*,\s*|\s+", ",", each), names) for each in written))


def _key(text: str, names: Sequence[str] | None) -> Key:
    def refused(cause: str, hint: str) -> RuledslError:
        return RuledslError(f"cannot group by `{text}`: {cause}", hint=hint)

    def is_node(name: str) -> bool:
        return bool(name in names if names else re.fullmatch(r"node[1-9]\d*", name))

    def checked(name: str) -> str:
        if not is_node(name):
            hint = f"its nodes are {', '.join(names or ('node1', 'node2', '...'))}; write NODE or NODE.lemma"
            raise refused(f"the premise has no node `{name}`", f"{hint}; or {_OTHERS}")
        return name

    function, bracket, inside = text.partition("(")
    node, _, attribute = text.partition(".")
    if bracket or (text in OF_NODES and not is_node(text)):
        if function not in OF_NODES:
            raise refused(f"there is no `{function}(…)`", f"the keys are NODE, NODE.ATTRIBUTE, {_OTHERS}")
        nodes = tuple(map(checked, re.findall(r"[^,)]+", inside))) or tuple(names or ())
        if function != "order" and len(nodes) != 2:
            raise refused(f"`{function}` takes two nodes", f"write `{function}(a,b)`")
        return Key(text, nodes, function=function)
    if not is_node(node) and (text in OF_SENTENCES or (node == "meta" and attribute)):
        return Key(text, (), text)
    checked(node)
    if attribute and not is_attribute(attribute) and not is_feature(attribute):
        close = nearest(attribute, ATTRIBUTES)
        raise refused(
            f"unknown attribute `{attribute}`", f"did you mean `{node}.{close}`?" if close else ADVICE
        )
    return Key(text, (node,), attribute or None)


def _order(found: Found, names: Sequence[str]) -> pl.Series:
    """The names that are not empty, in the order of their head words."""
    nodes = np.column_stack([found.bound(name).nodes for name in names])
    order = nodes.argsort(axis=1, kind="stable")
    order[np.take_along_axis(nodes, order, 1) < 0] = len(names)
    words = pl.Series([*names, None], dtype=pl.String)
    joined = pl.concat_str([words.gather(each) for each in order.T], separator=" ", ignore_nulls=True)
    return pl.select(joined.replace("", None)).to_series()


def _distance(one: Bound, other: Bound) -> pl.Series:
    """Between the nearest words, as `within` counts. It is null across sentences."""
    (a, b), (c, d), sentence = one.ends(), other.ends(), one.graph.sentence
    known = np.flatnonzero((one.nodes >= 0) & (other.nodes >= 0) & (sentence.take(a) == sentence.take(c)))
    gaps: Ints = np.maximum(np.maximum(c - b, a - d), 0)
    return with_nulls(pl.Series(gaps.take(known), dtype=pl.Int64), known, len(gaps))


def _label(one: Bound, other: Bound) -> pl.Series:
    """The labels of the edges and links from one node to another. One that runs back has `<` in front."""
    edges, tables = one.graph.visible.among(None), []
    for sign, head, dependent in ("", one, other), ("<", other, one):
        rows, tokens = (
            dependent.tokens() if dependent.extent else (np.arange(len(one.nodes)), dependent.nodes)
        )
        rows, tokens = rows[tokens >= 0], tokens[tokens >= 0]
        found, edge = edges.follow(False, tokens)
        joins = head.has(rows.take(found), edges.head.take(edge))
        labels = pl.Series([sign + ir.unqualified(each) for each in edges.labels.strings], dtype=pl.String)
        tables.append(
            pl.DataFrame({"row": rows[found[joins]], "label": labels.gather(edges.label[edge[joins]])})
        )
    united = pl.concat(tables).group_by("row").agg(pl.col("label").unique().sort().str.join("|"))
    return with_nulls(united["label"], united["row"].to_numpy(), len(one.nodes))
