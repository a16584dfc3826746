"""Why each triple was missed or wrong, so that errors can be counted by what would mend them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from ruledsl.authoring import relaxing
from ruledsl.compiler import ir
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.columns import encode_series
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.heads import to_root
from ruledsl.engine.cells import UNSPACED
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import LimitError
from ruledsl.evaluation.evaluation import CorpusScore, score
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.evaluation.gold.pooling import GoldFiles
from ruledsl.evaluation.gold.wording import folded, trimmed
from ruledsl.evaluation.heads import heads

# The triples of one sentence that an error is compared with.
COMPARED = 100
# The share of each slot's words that a blocked triple must have in common with the label.
ALIKE = 0.5
# In a script with no spaces, each character counts as one.
_WORD = rf"[\w--{UNSPACED}]+|\w"
_TRIPLE = LABELLED_SCHEMA.names()
_TEXT = pl.concat_str(SLOTS, separator=" | ")
_FOUND = pl.Schema({"row": pl.UInt32, "cause": pl.String, "detail": pl.String, "nearest": pl.String})


def explained(
    runs: Sequence[tuple[GoldFiles, pl.DataFrame, CorpusScore]], rules: RuleSet | None
) -> pl.DataFrame:
    """`Evaluation.errors`, given each group of files with its triples and its first file's score."""
    frames = []
    for files, triples, first in runs:
        whole = first if len(files.names) == 1 else score((), triples, files.gold, first.match)
        if whole.ranking:
            triples = triples.filter(col("confidence") >= whole.ranking.threshold)
        errors = _with_causes(whole.errors, triples, files.gold, whole.match, rules)
        file = files.starts.searchsorted(errors["sentence_index"].to_numpy(), "right") - 1
        errors = errors.with_columns(errors["sentence_index"] - files.starts.take(file))
        frames.append(errors.insert_column(0, pl.Series("corpus", files.names).gather(file)))
    return pl.concat(frames, how="diagonal_relaxed")


def _with_causes(
    errors: pl.DataFrame, triples: pl.DataFrame, gold: Gold, mode: str, rules: RuleSet | None
) -> pl.DataFrame:
    """Each error gets the first cause that fits it. Without `rules`, the triples are a file's."""
    errors = errors.with_row_index("row")
    missed, wrong = errors.filter(error="missed"), errors.filter(error="wrong")
    found = [_FOUND.to_frame()]

    def left() -> pl.DataFrame:
        return missed.join(pl.concat(found), "row", "anti")

    if "repeat" in errors.columns:
        found.append(_caused(missed.filter("repeat"), "repeat"))
    # Labels by id belong to a document, and have no words to compare.
    if mode != "ids":
        labels = pl.concat([missed[_TRIPLE], gold.triples[_TRIPLE]])
        # Under CaRB's metric, a triple with full credit may still lack some of a label's words.
        near = _near(left(), triples if mode == "carb" else wrong, mode)[_FOUND.names()]
        found += [near.filter(col("cause") != "argument"), _near(wrong, labels, mode)[_FOUND.names()]]
        if rules:
            found.append(_blocked(left(), triples, gold.corpus, mode, rules))
        found.append(near.join(left(), "row", "semi"))
        if rules:
            found.append(_paths(left(), gold.corpus))
    given = triples.group_by("sentence_index").agg(given=_TEXT.unique(maintain_order=True).head(COMPARED))
    is_miss = col("error") == "missed"
    return (
        errors.join(pl.concat(found), "row", "left", maintain_order="left")
        .join(given, "sentence_index", "left", maintain_order="left")
        .with_columns(
            col("cause").fill_null(col("error").replace({"missed": "absent", "wrong": "unlabelled"})),
            detail=pl.when(is_miss).then("detail").otherwise(col("rules").list.join(", ")).replace("", None),
            given=pl.when(is_miss).then(col("given").fill_null([])),
        )
        .drop("row")
    )


def _caused(rows: pl.DataFrame, cause: str, **details: pl.Series) -> pl.DataFrame:
    blank = rows.select("row").with_columns(cause=pl.lit(cause), detail=None, nearest=None)
    return blank.with_columns(**details).cast(_FOUND)


def _near(errors: pl.DataFrame, others: pl.DataFrame, mode: str) -> pl.DataFrame:
    """The errors that share words with one of `others` in two slots or more, each beside the most alike."""
    words = folded(col(SLOTS)).str.extract_all(_WORD).list.set_difference(["the", "a", "an"])
    words = words.list.eval(pl.element().hash())
    others = others.filter(pl.int_range(pl.len()).over("sentence_index") < COMPARED)
    pairs = errors.select("row", "sentence_index", words).join(
        others.select(
            "sentence_index", words, pl.selectors.by_name("rules", require_all=False), nearest=_TEXT
        ),
        "sentence_index",
        maintain_order="left_right",
    )

    # Intersections take most of the time, so each is made once, and the other counts follow from it.
    ends = [*zip(SLOTS, SLOTS, strict=True), ("subject", "object"), ("object", "subject")]
    pairs = pairs.with_columns(
        *(col(a).list.set_intersection(f"{b}_right").list.len().alias(f"{a} in {b}") for a, b in ends),
        col(*SLOTS, *(f"{slot}_right" for slot in SLOTS)).list.len(),
    )

    def shared(own: str, other: str) -> pl.Expr:
        both = col(f"{own} in {other}")
        return (both / (col(own) + col(f"{other}_right") - both)).fill_nan(1)

    def fault(slot: str) -> pl.Expr:
        lacks, adds = (col(name) > col(f"{slot} in {slot}") for name in (slot, f"{slot}_right"))
        faults = {0: None, 1: f"{slot} too short", 2: f"{slot} too long", 3: f"{slot} shifted"}
        return (lacks + 2 * adds).replace_strict(faults, return_dtype=pl.String)

    subject, relation, object_ = (shared(slot, slot) for slot in SLOTS)
    compared = SLOTS[::2] if mode == "arguments" else SLOTS
    related = (relation > 0) | (mode == "arguments")
    fits = {
        "boundary": (subject * object_ > 0) & related,
        "relation": subject * object_ > 0,
        "reversed": shared("subject", "object") * shared("object", "subject") > 0,
        "argument": (subject + object_ > 0) & related,
    }
    faults = pl.concat_str(map(fault, compared), separator=", ", ignore_nulls=True)
    other = pl.format("another {}", (subject > 0).replace_strict({True: "object", False: "subject"}))
    return (
        pairs.with_columns(
            cause=pl.coalesce(pl.when(fit).then(pl.lit(name)) for name, fit in fits.items()),
            least=pl.min_horizontal(shared(slot, slot) for slot in compared),
        )
        .drop_nulls("cause")
        .sort(
            "row", col("cause").cast(pl.Enum([*fits])), -(subject + relation + object_), maintain_order=True
        )
        .filter(col("row").is_first_distinct())
        .with_columns(
            detail=pl.coalesce(
                pl.when(cause="boundary").then(faults.replace("", "the same words, written otherwise")),
                pl.when(cause="argument").then(other),
            )
        )
    )


def _blocked(
    missed: pl.DataFrame, triples: pl.DataFrame, corpus: Corpus, mode: str, rules: RuleSet
) -> pl.DataFrame:
    """The misses that a rule would give, or nearly, if nothing overrode it or it lacked a condition."""

    def recovered(rows: pl.DataFrame, copies: Sequence[ir.Rule]) -> pl.DataFrame:
        """The misses that some copy gives, with the first such `copy`, which is named by its place."""
        sentences = rules.context(corpus, np.unique(rows["sentence_index"].to_numpy()))
        try:
            found = RuleSet([*ir.deciding_edits(rules.rules), *copies]).frame(corpus.take(sentences))
        except LimitError:  # The conditions were what kept the matches few.
            found = triples.clear()
        found = found.with_columns(
            sentence_index=pl.Series(sentences, dtype=pl.Int64).gather(found["sentence_index"])
        )
        found = found.join(triples, _TRIPLE, "anti", maintain_order="left")
        found = found.with_columns(col("rules").cast(pl.List(pl.Int64), strict=False).list.min()).drop_nulls(
            "rules"
        )
        near = _near(rows, found.sort("rules", maintain_order=True), mode)
        return near.filter(col("least") >= ALIKE).select("row", "nearest", copy="rules")

    extracts = [rule for rule in rules.rules if isinstance(rule.action, ir.Extract)]
    if missed.is_empty() or not extracts:
        return _FOUND.to_frame()
    # One run without any condition finds the few rules and sentences that are worth a run for each.
    loosest = [
        relaxing.without(rule, [*relaxing.conditions(rule)], str(i)) for i, rule in enumerate(extracts)
    ]
    if (hopeful := recovered(missed, loosest)).is_empty():
        return _FOUND.to_frame()
    trials: list[tuple[ir.Rule, list[relaxing.Condition], str, str]] = []
    for rule in (extracts[i] for i in sorted(set(hopeful["copy"]))):
        name, own = rule.name.text, list(relaxing.conditions(rule))
        others = ", ".join(rules.names[i] for i in rules.overriders[rules.names.index(name)])
        trials += [(rule, [], "guard", f"{name}: overridden by {others}")] * bool(others)
        for each in own:
            cause = "guard" if relaxing.is_guard(each) else "test"
            trials.append((rule, [each], cause, f"{name}: {_quoted(each)}"))
        if len(guards := list(filter(relaxing.is_guard, own))) > 1:
            trials.append((rule, guards, "guard", f"{name}: several guards"))
    trials.sort(key=lambda trial: len(trial[1]))
    copies = [relaxing.without(rule, removed, str(i)) for i, (rule, removed, *_) in enumerate(trials)]
    found = recovered(missed.join(hopeful, "row", "semi"), copies)
    about = pl.DataFrame(
        [trial[2:] for trial in trials], {"cause": pl.String, "detail": pl.String}, orient="row"
    )
    return found.hstack(about[found["copy"]])[_FOUND.names()]


def _quoted(condition: relaxing.Condition) -> str:
    text = " ".join(condition.span.text.split())
    if isinstance(condition, ir.NodeTest):
        return f"{condition.variable.text}[{' '.join(condition.test.span.text.split())}]"
    return f"{'unless' if isinstance(condition, ir.Not) else 'where'} {text}"


def _paths(missed: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """The steps from each miss's subject to its object, if the sentence has both."""
    if missed.is_empty():
        return _FOUND.to_frame()
    codes, seen = encode_series(pl.concat([missed[slot] for slot in SLOTS]))
    tokens = heads(corpus, missed["sentence_index"].to_numpy(), codes.reshape(3, -1).T, trimmed(seen))
    labels, present = corpus.column("dep"), (tokens[:, 0] >= 0) & (tokens[:, 2] >= 0)

    def path(subject: int, object_: int) -> str | None:
        up, down = to_root(corpus.head, subject), to_root(corpus.head, object_)
        shared = {*up} & {*down}
        steps = [("<", token) for token in up] + [(">", token) for token in reversed(down)]
        written = (way + labels.vocabulary.strings[labels.codes[t]] for way, t in steps if t not in shared)
        return " ".join(written) or None if shared else None

    details = pl.Series([path(*ends) for ends in tokens[present, ::2].tolist()], dtype=pl.String)
    return pl.concat(
        [
            _caused(missed.filter(present), "path", detail=details),
            _caused(missed.filter(~present), "unwritten"),
        ]
    )
