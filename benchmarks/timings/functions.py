"""Python functions and the spaCy component, in a process that is already running."""

import spacy
from harness import ROOT, show, timed
from timings import workloads

import ruledsl
from ruledsl.compiler.loading import bundled


def every_function(bench):
    facts, paper = ruledsl.load("std:facts"), ruledsl.load("std:paper")
    paths = ROOT / "examples/health.conllu", bench.labelled()
    golds = [ruledsl.read_gold(path) for path in paths]
    nlp, lines = spacy.load("en_core_web_sm"), workloads.sentences(bench.data)
    docs = list(nlp.pipe(lines[:2000]))
    component = nlp.add_pipe("ruledsl", config={"rules": "std:facts"})
    sources = bundled()["std:paper"], bundled()["std:causal"]
    jobs = {
        "read": (ruledsl.read, paths),
        "read_gold": (ruledsl.read_gold, paths),
        "search, as a frame": (lambda gold: ruledsl.search("v >nsubj s", gold).to_polars(), golds),
        "count_by": (lambda gold: ruledsl.count_by("v >nsubj s", gold, "v.lemma"), golds),
        "extract with std:facts, as a frame": (lambda gold: facts.extract(gold).to_polars(), golds),
        "evaluate std:paper": (lambda gold: ruledsl.evaluate(paper, gold), golds),
        "significance of std:paper": (lambda gold: ruledsl.significance(paper, gold), golds),
        "select from std:paper": (lambda gold: ruledsl.select(paper, gold), golds),
        "load (std:paper, std:causal)": (ruledsl.load, sources),
        "check (the same)": (ruledsl.check, sources),
        "format_rules (the same)": (lambda path: ruledsl.format_rules(path.read_text("utf-8")), sources),
        "component (1 Doc, 2,000 Docs)": (lambda some: list(component.pipe(some)), (docs[:1], docs)),
    }
    rows = [("function", "80 sentences", "10,000 sentences")]
    for name, (function, inputs) in jobs.items():
        rows.append((name, *(f"{timed(function, each)[0] * 1000:,.0f}" for each in inputs)))
    show("Python, in milliseconds", rows)
