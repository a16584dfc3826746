"""Writing CoNLL-U from a corpus's columns.

A sentence that was read from CoNLL-U keeps its comments, DEPS, MISC, ranges and empty nodes as they were.
For any other sentence they are made from what the corpus knows.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import polars as pl

from ruledsl.arrays import Bools, changes, ranges
from ruledsl.corpus.columns import with_nulls
from ruledsl.corpus.conllu.comments import DOCUMENT_PREFIX
from ruledsl.corpus.conllu.entities import NER, entity_type, escaped, written_spans
from ruledsl.corpus.conllu.lines import STANDARD
from ruledsl.corpus.corpus import Corpus, file_name

_NEWDOC = re.compile(r"^\s*#[# \t]*newdoc", re.MULTILINE | re.IGNORECASE)
_LAYOUT = r"(?m)^#[ \t]*global\.columns[ \t]*=.*$"


def _comment(key: str, value: str) -> str:
    return f"# {' '.join(key.replace('=', '_').split())} = {' '.join(value.splitlines())}".rstrip()


class _Headers:
    """Makes the comments of a stream of sentences."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._document: tuple[str, str] | None = None  # its source and id
        self._block, self._meta = "", dict[str, str]()

    def _sentence_id(self, name: str, document: str) -> str:
        """One that is distinct in the file, with no space or slash."""
        name, count = re.sub(r"[\s/]", "_", name), 1
        if name in self._ids:
            name = re.sub(r"[\s/]", "_", f"{document}-{name}")
        free = name
        while free in self._ids:
            free = f"{name}-{(count := count + len(self._ids))}"
        self._ids.add(free)
        return free

    def _opening(self, source: str, document: str) -> str:
        # Files of one name in two folders are two documents.
        repeated = self._document and self._document[1] == document
        return _comment("newdoc id", source if repeated else document)

    def of(self, corpus: Corpus, as_read: Bools) -> Iterator[str]:
        names = ("comments", "block", "section", "meta", "relations")[: 1 if as_read.all() else None]
        fields = {name: corpus.sentence_field(name).strings() for name in names}
        fields["comments"] = fields["comments"].str.replace(
            _LAYOUT, f"# global.columns = {' '.join(STANDARD)}"
        )
        table = corpus.sentences.select("source", "doc_id", "sentence_id", "sentence", **fields)
        rows = zip(table.iter_rows(), as_read.tolist(), corpus.has_documents.tolist(), strict=True)
        for (source, document, name, text, comments, *more), kept, known in rows:
            opens = (source, document) != self._document
            lines = []
            if opens and not _NEWDOC.search(comments) and (known or self._document or not kept):
                lines.append(self._opening(source, document))
            if not kept:
                block, section, meta, relations = more
                lines += self._fields(json.loads(meta or "{}"), opens)
                lines += [_comment("relations", relations)] if opens and relations else []
                lines += ["# newpar"] if block and (opens or block != self._block) else []
                numbered = known and document == file_name(source)
                name = self._sentence_id(f"{document}-{name}" if numbered else name, document)
                lines += [_comment("sent_id", name), _comment("text", text)]
                lines += [_comment("section", section)] if section else []
                self._block = block
            self._document = source, document
            yield "".join(f"{line}\n" for line in (*lines, comments) if line)

    def _fields(self, meta: dict[str, str], opens: bool) -> list[str]:
        """A document's fields at its start, and later those in which a sentence differs from them."""
        if opens:
            self._meta = meta
        changed = {
            key: meta.get(key, "") for key in self._meta | meta if meta.get(key) != self._meta.get(key)
        }
        return [_comment(DOCUMENT_PREFIX + key, value) for key, value in (meta if opens else changed).items()]


def _items(*items: pl.Series | pl.Expr) -> pl.Series:
    """A MISC field for each word from the items that are not null."""
    joined = pl.concat_str(*items, separator="|", ignore_nulls=True)
    return pl.select(joined.replace("", "_")).to_series()


def _ner(corpus: Corpus) -> pl.Series:
    ent, iob = corpus.columns["ent"].map(escaped).strings(), corpus.column("iob").strings()
    return pl.select(pl.when(ent != "").then("NER=" + iob.replace("O", "B") + "-" + ent)).to_series()


def _tight(corpus: Corpus) -> Bools:
    """Which words have `SpaceAfter=No`. The last one of a paragraph may not."""
    opens = changes(corpus.document) | changes(corpus.sentence_field("block").codes)
    tight = ~corpus.space
    tight[corpus.starts[:-1][opens] - 1] = False
    return tight


def _made_misc(corpus: Corpus) -> pl.Series:
    first, last, _ = corpus.contractions
    tight = _tight(corpus)
    tight[ranges(first, last - first + 1)[1]] = False
    spans = written_spans(corpus.spans.frame)
    return _items(
        _ner(corpus),
        pl.when(pl.Series(tight)).then(pl.lit("SpaceAfter=No")),
        with_nulls(spans["item"], spans["first"].to_numpy(), len(tight)),
    )


def _kept_misc(corpus: Corpus) -> pl.Series:
    """MISC as it was read, but with the entity that each word has now."""
    misc = corpus.column("misc")
    changed = misc.map(entity_type).strings() != corpus.columns["ent"].strings()
    if not changed.any():
        return misc.strings()
    others = misc.map(lambda text: NER.sub("", text).strip("|")).strings().replace(["", "_"], None)
    return _items(_ner(corpus), others).zip_with(changed, misc.strings())


def _made_deps(corpus: Corpus, basic: pl.Series) -> pl.Series:
    """The whole enhanced graph of each sentence that has edges beyond its tree."""
    head, dependent, label = corpus.enhanced
    words = np.flatnonzero(np.isin(corpus.sentence, corpus.sentence.take(dependent)))
    edges = pl.DataFrame(
        {
            "word": np.concatenate([words, dependent]),
            "head": corpus.word_ids(np.concatenate([corpus.head.take(words), head])),
            "dep": pl.concat([basic.gather(words), label.strings()]),
        }
    )
    deps = (
        edges.sort("head", "dep").group_by("word").agg(deps=pl.format("{}:{}", "head", "dep").str.join("|"))
    )
    return with_nulls(deps["deps"], deps["word"].to_numpy(), len(basic))


def _other_rows(corpus: Corpus, as_read: Bools) -> pl.DataFrame:
    """Each range and empty node as a `line`, with the `word` that it stands before or `after`."""
    rows = pl.DataFrame({"start": corpus.starts[:-1], "line": corpus.sentence_field("other_rows").strings()})
    line, start = pl.col("line"), pl.col("start")
    number = line.str.extract(r"(\d+)").cast(pl.Int64, strict=False)
    kept = (
        rows.with_columns(line.str.split("\n"), size=np.diff(corpus.starts))
        .explode("line")
        .filter(line != "")
        .select(
            line,
            word=start + number.fill_null(pl.col("size")).clip(1, pl.col("size")) - 1,
            after=line.str.contains(r"^\s*\d+\.") & (number != 0).fill_null(True),
        )
    )
    first, last, surface = corpus.contractions
    misc = pl.Series(np.where(_tight(corpus).take(last), "SpaceAfter=No", "_").tolist(), dtype=pl.String)
    ids = pl.Series(corpus.word_ids(first)), pl.Series(corpus.word_ids(last))
    text = pl.format("{}-{}\t{}" + "\t_" * 7 + "\t{}", *ids, surface.strings(), misc)
    made = pl.DataFrame({"word": first}).select(line=text, word=pl.col("word").cast(pl.Int64), after=False)
    return pl.concat([kept, made.filter(~as_read.take(corpus.sentence.take(first)))])


def _sorted_features(feats: str) -> str:
    return "|".join(sorted(feats.split("|"), key=str.lower))


def _lines(corpus: Corpus, headers: _Headers) -> pl.DataFrame:
    """For each word, its line with whatever stands before it and, at a sentence's end, after it."""
    size, firsts = len(corpus.head), corpus.starts[:-1]
    # Only CoNLL-U gives these two columns.
    written = corpus.column("misc").apply(bool) | corpus.column("deps").apply(bool)
    as_read = np.logical_or.reduceat(written, firsts)
    kept = pl.Series(as_read.take(corpus.sentence))
    words = {name: corpus.column(name).strings() for name in ("form", "lemma", "pos", "tag", "feats", "dep")}
    deps, misc = corpus.column("deps").strings(), _kept_misc(corpus) if kept.any() else None
    if misc is None or not kept.all():
        # UD's validator asks for these two.
        words["dep"] = words["dep"].zip_with(kept, words["dep"].replace("ROOT", "root"))
        words["feats"] = words["feats"].zip_with(kept, corpus.column("feats").map(_sorted_features).strings())
        deps = deps.zip_with(kept, _made_deps(corpus, words["dep"]))
        misc = _made_misc(corpus) if misc is None else misc.zip_with(kept, _made_misc(corpus))
    ids, heads = (pl.Series(corpus.word_ids(each)).cast(pl.String) for each in (np.arange(size), corpus.head))
    *before_head, dep = words.values()
    fields = (
        pl.lit(each).fill_null("").replace("", "_") for each in (ids, *before_head, heads, dep, deps, misc)
    )
    others = _other_rows(corpus, as_read)

    def placed(rows: pl.DataFrame, line: pl.Expr) -> pl.Series:
        joined = rows.group_by("word").agg(line=line.str.join(""))
        return with_nulls(joined["line"], joined["word"].to_numpy(), size)

    text = pl.concat_str(
        with_nulls(pl.Series([*headers.of(corpus, as_read)]), firsts, size),
        placed(others.filter(~pl.col("after")), pl.col("line") + "\n"),
        pl.concat_str(fields, separator="\t"),
        placed(others.filter("after"), "\n" + pl.col("line")),
        pl.when(pl.Series(np.roll(corpus.is_first, -1))).then(pl.lit("\n")),
        ignore_nulls=True,
    )
    return pl.select(text=text)


def write_conllu(batches: Iterable[Corpus], stream: BinaryIO) -> None:
    headers = _Headers()
    for corpus in filter(len, batches):
        _lines(corpus, headers).write_csv(stream, include_header=False, quote_style="never")
