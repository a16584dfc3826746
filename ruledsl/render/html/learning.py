"""The page of `learn`: the paper's two curves, and each term with its evidence."""

from __future__ import annotations

import polars as pl
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from ruledsl.files import StrPath
from ruledsl.ontology.knowledge.vocabularies import local_name
from ruledsl.ontology.learning_result import Learning
from ruledsl.ontology.measures import MEASURES, STEPS
from ruledsl.render.html import svg
from ruledsl.render.html.templating import write_page
from ruledsl.results import Json

TERMS = 500  # shown, those with the most clues
CLUES = 8  # shown for each term, the strong ones first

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


def write_learning(path: StrPath, result: Learning) -> None:
    shown = result.terms.filter(pl.col("clues").rank("ordinal", descending=True) <= TERMS)
    terms = result.describe(shown["term"])
    for term in terms:
        clues = {(each["label"], each["words"], each["filler"]): each for each in term["evidence"]}
        term["evidence"] = sorted(clues.values(), key=lambda clue: clue["weak"])[:CLUES]
    measures = result.measures
    charts = {"strict": "learning accuracy", "rate": "classes still possible"} if measures else {}
    write_page(
        path,
        "learning.html",
        result=result,
        terms=terms,
        placed=int((result.terms["clues"] > 0).sum()),
        measures=measures,
        columns=MEASURES,
        charts=[_curves(measures or {}, *each) for each in charts.items()],
        name=result.class_names.__getitem__,
        local_name=local_name,
    )
