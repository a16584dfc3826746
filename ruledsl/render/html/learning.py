"""The page of `learn`: the paper's two curves, and each term with the clues that decided it."""

from __future__ import annotations

import polars as pl
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from ruledsl.errors import abridged
from ruledsl.files import StrPath
from ruledsl.ontology.learning_result import Learning
from ruledsl.ontology.measures import MEASURES, STEPS
from ruledsl.render.html import svg
from ruledsl.render.html.templating import write_page
from ruledsl.render.text.learning import SELDOM_USED, inventory, quoted, relation, rivals
from ruledsl.results import Json

TERMS = 500  # shown, those with the most clues
OPEN = 40  # of each group; the others are folded away
SURE = 0.9

_LINES = {
    "none": (svg.GREY, ":", "s"),
    "threshold": (svg.GREEN, "--", "^"),
    "credibility": (svg.ORANGE, "-.", "x"),
    "posterior": (svg.BLUE, "-", "o"),
}


def _curves(measures: dict[str, Json], measure: str, label: str) -> Markup:
    with svg.drawing(4.9, 3.6) as figure:
        axes = figure.subplots()
        for setting, found in measures.items():
            colour, dashes, marker = _LINES[setting]
            steps, values = zip(
                *((each["step"], each[measure]) for each in found["steps"][: STEPS + 1]), strict=True
            )
            axes.plot(
                steps, values, color=colour, ls=dashes, marker=marker, ms=4, label=setting, clip_on=False
            )
        axes.set(xlabel="sentences read about each term", ylabel=label)
        if measure == "rate" and max(values) > 50:
            axes.set_yscale("log")
            axes.yaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
            axes.set_ylim(bottom=1)
        else:
            axes.set_ylim(0, None if measure == "rate" else 1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5]))
        axes.grid(axis="y")
        figure.legend(loc="outside lower center", ncols=4, fontsize=9, columnspacing=1, handletextpad=0.3)
        return svg.inline(figure, f"The {label} of each setting by step; the table has the figures")


def _groups(terms: list[Json]) -> dict[str, list[Json]]:
    """The terms with evidence under their headings, the surest first."""
    groups: dict[str, list[Json]] = {}
    for term in sorted(terms, key=lambda each: -(each["probability"] or 0)):
        heading = "Terms"
        if term["probability"] is not None:
            heading = f"Probability {SURE} or more" if term["probability"] >= SURE else "To review"
        groups.setdefault(heading, []).append(term)
    return groups


def write_learning(path: StrPath, result: Learning) -> None:
    placed = result.terms.filter(pl.col("clues") > 0)
    shown = placed.filter(pl.col("clues").rank("ordinal", descending=True) <= TERMS)
    measures = result.measures
    charts = {"strict": "learning accuracy", "rate": "classes still possible"} if measures else {}
    ontology, hierarchy = result.ontology.summary(), result.ontology.hierarchy
    write_page(
        path,
        "learning.html",
        result=result,
        groups=_groups(result.reasons(shown["term"])),
        shown=len(shown),
        placed=len(placed),
        sure=(placed["probability"] >= SURE).sum() if result.setting == "posterior" else None,
        threshold=SURE,
        unfolded=OPEN,
        unplaced=abridged(result.terms.filter(clues=0)["term"].to_list(), OPEN),
        sources=abridged(list(result.sources), 3),
        ontology=ontology,
        inventory=inventory(ontology),
        measures=measures,
        columns=MEASURES,
        charts=[_curves(measures or {}, *each) for each in charts.items()],
        name=result.class_names.__getitem__,
        seldom_used=SELDOM_USED,
        is_right=lambda term: any(
            hierarchy.index[term["class"]] in hierarchy.distances(hierarchy.index[iri])
            for iri in term["gold"]
        ),
        quoted=quoted,
        rivals=lambda term: rivals(term, result),
        relations=lambda term: abridged(
            [*dict.fromkeys(relation(each, result) for each in term["facts"])], 8
        ),
    )
