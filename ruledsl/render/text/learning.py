"""The results of `learn` as text."""

from __future__ import annotations

import re
from collections.abc import Iterator

import polars as pl

from ruledsl.ontology.learning_result import Learning
from ruledsl.ontology.measures import MEASURES
from ruledsl.render.text.prose import counted, figure, table
from ruledsl.results import Json

_FACTS = 2  # shown for each term
SELDOM_USED = "no known instance and few terms have this class, so a broader one is often wanted"


def _amounts(counts: dict[str, int]) -> str:
    """
    >>> _amounts({"obsolete classes": 1, "labels in other languages": 1, "domains": 1200})
    '1 obsolete class, 1 label in other languages, 1,200 domains'
    """
    plural = re.compile(r"ies\b|(?<=ss)es\b|(?<!s)s\b")

    def singular(what: str) -> str:
        return plural.sub(lambda end: "y" * (end[0] == "ies"), what, count=1)

    return ", ".join(f"{count:,} {singular(what) if count == 1 else what}" for what, count in counts.items())


def inventory(found: Json) -> list[str]:
    """What an ontology's `summary` says was read, and what was passed over."""
    read = {
        what: count for what, count in found["read"].items() if count or what not in ("instances", "facts")
    }
    lines = [f"read {_amounts(read)}"]
    return lines + [f"passed over {_amounts(found['passed_over'])}"] * bool(found["passed_over"])


def summary(result: Learning) -> str:
    if not len(result):
        return "The text has no unknown names. To learn other words, list them with --terms."
    return "\n\n".join([_terms(result), *_measures(result)])


def _terms(result: Learning) -> str:
    name = result.class_names.__getitem__
    winners = {}
    if result.setting != "posterior":  # which has no ties
        winners = dict(result.hypotheses.filter("selected").group_by("term").agg("class").iter_rows())
    stated = result.facts.group_by("term", "property", "side", "filler", maintain_order=True).len()
    stated = stated.sort("len", descending=True, maintain_order=True)
    facts = dict(stated.group_by("term").agg(pl.struct("property", "side", "filler")).iter_rows())
    scores = (
        {} if result.scores is None else {row["term"]: row for row in result.scores.iter_rows(named=True)}
    )
    columns = {
        "term": "<",
        "class": "<",
        "probability": ">",
        "clues": ">",
        "gold": "<",
        "accuracy": ">",
        "relations": "<",
    }
    rows = []
    for row in result.terms.iter_rows(named=True):
        tied, score = winners.get(row["term"], []), scores.get(row["term"])
        among = f" ({_some([*map(name, tied)], 3, ' or ')})" if len(tied) > 1 else ""
        rows.append(
            {
                "term": row["term"],
                "class": name(row["class"]) + among if row["clues"] else "(no evidence)",
                "probability": "" if row["probability"] is None else figure(row["probability"], 2),
                "clues": f"{row['clues']:,}",
                "gold": ", ".join(map(name, score["gold"])) if score else "",
                "accuracy": figure(score["strict"]) if score else "",
                "relations": _some(
                    [relation(each, result) for each in facts.get(row["term"], [])], _FACTS, "; "
                ),
            }
        )
    shown = [column for column in columns if any(row[column] for row in rows)]
    return table(
        [shown, *([row[column] for column in shown] for row in rows)],
        "".join(map(columns.__getitem__, shown)),
    )


def _some(items: list[str], most: int, between: str) -> str:
    return between.join(items[:most] + [f"{len(items) - most} more"] * (len(items) > most))


def relation(fact: Json, result: Learning) -> str:
    name = result.ontology.property_names[fact["property"]]
    return f"{name} {fact['filler']}" if fact["side"] == "subject" else f"{name} of {fact['filler']}"


def _measures(result: Learning) -> Iterator[str]:
    if result.measures is None or result.scores is None:
        return
    rows = [
        (setting, *(figure(found[name], 1 if name == "rate" else 3) for name in MEASURES))
        for setting, found in result.measures.items()
    ]
    yield f"Mean over {counted(len(result.scores), 'term')}\n" + table(
        [("setting", *MEASURES), *rows], "<>>>>>", "  "
    )
    steps = [
        (points[0]["step"], *(f"{figure(point['strict'])} / {figure(point['rate'], 1)}" for point in points))
        for points in zip(*(found["steps"] for found in result.measures.values()), strict=True)
    ]
    header = ("sentences", *result.measures)
    yield "Strict accuracy / learning rate, by step\n" + table([header, *steps], ">" * len(header), "  ")


def quoted(clue: Json) -> str:
    """A clue's words, and its filler unless it stands for repeats with other ones."""
    filler = clue["filler"] if clue.get("count", 1) == 1 or not clue["words"] else None
    return " ".join(filter(None, (clue["words"] and f'"{clue["words"]}"', filler)))


def rivals(term: Json, result: Learning) -> list[str]:
    name = result.class_names.__getitem__
    return [
        name(each["class"]) + _chance(each, " ") + f" ({each['kind']})" * (each["kind"] != "apart")
        for each in term["rivals"]
    ]


def _chance(found: Json, lead: str) -> str:
    return "" if found["probability"] is None else lead + figure(found["probability"], 2)


def _reasons(found: Json, result: Learning) -> Iterator[str]:
    """The answer with its rivals, and the clues that decided it."""
    lines = [
        f"{found['term']}: {found['class_name']}{_chance(found, ', probability ')}, by {found['setting']}"
    ]
    if found["clues"]:
        lines.append(f"rivals: {', '.join(rivals(found, result)) or 'none'}")
    if found["seldom_used"]:
        lines.append(f"note: {SELDOM_USED}")
    if found["similar"]:
        lines.append(f"used like: {'; '.join(found['similar'])}")
    yield "\n".join(lines)
    lines = []
    for clue in found["deciding"]:
        readings = _some([result.class_names[iri] for iri in clue["readings"]], 3, ", ")
        times = f" x{clue['count']}" * (clue["count"] > 1)
        lines.append(f"  {clue['weight']:+5.1f} {clue['label']} {quoted(clue)}{times}: {readings}")
        lines.append(f"        {clue['source']} {clue['sentence_id']}: {clue['sentence']}")
    if lines:
        yield "\n".join([f"deciding clues, of {found['clues']:,}:", *lines])


def explanation(found: Json, result: Learning) -> str:
    name = result.class_names.__getitem__
    blocks, sentence = [], None
    for step in found["steps"]:
        lines = []
        for clue in step["clues"]:
            if clue["sentence"] != sentence:
                sentence = clue["sentence"]
                lines.append(f"{clue['source']} {clue['sentence_id']}: {sentence}")
            readings = (name(iri) + " (SUPPORTED)" * (iri in clue["supported"]) for iri in clue["readings"])
            lines.append(f"  {clue['label']} {quoted(clue)}: {', '.join(readings)}")
        winners = [name(each["class"]) for each in step["hypotheses"] if each["selected"]]
        accuracy = f"accuracy {figure(step['strict'])}, " if "strict" in step else ""
        verdict = (
            f"step {step['step']}: {', '.join(winners) or 'no evidence'} ({accuracy}rate {step['rate']:.0f})"
        )
        rows = [_hypothesis(each, name(each["class"])) for each in step["hypotheses"]]
        blocks.append(
            "\n".join(
                [verdict, *(f"  {line}" for line in lines), *([table(rows, "<<", "    ")] if rows else [])]
            )
        )
    return "\n\n".join([*_reasons(found, result), *blocks])


def _hypothesis(hypothesis: Json, name: str) -> tuple[str, ...]:
    labels = ", ".join(f"{label} x{count}" for label, count in hypothesis["labels"].items() if count)
    chance = _chance(hypothesis, "  ")
    return f"{'*' if hypothesis['selected'] else ' '} {name}", f"{chance}  {labels}".strip()
