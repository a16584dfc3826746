"""How accurately and how fast `learn` places terms, and whether its probabilities mean what they say."""

import gc
import hashlib
import os
import pickle
import random
import time
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl
import rdflib
from harness import parser, show

import ruledsl
from ruledsl.api.learning import CYCLES, prepare, with_mentions
from ruledsl.corpus.batching import concatenate
from ruledsl.corpus.options import ReadOptions
from ruledsl.ontology.selection.calibration import BOUNDS, RELIABILITY, graded

SETS = ("webnlg", "crossner")
PRIOR_TERMS = 20


def inputs(data, name):
    folder = data / "concepts" / name
    return folder / "texts.txt", folder / "targets.tsv", list(folder.glob("known.ttl"))


def held_out(term):
    """A third of the terms, on which nothing was tuned."""
    return hashlib.sha256(term.encode()).digest()[0] % 3 == 0


def accuracy(data, model):
    rows = [("data", "setting", "strict", "lenient", "jaccard", "exact", "rate", "tuning", "held out")]
    for name in SETS:
        texts, gold, known = inputs(data, name)
        corpus = ruledsl.read(texts, model=model, lines=True)
        ontology = ruledsl.load_ontology(data / "concepts" / "ontology.ttl", known)
        for setting in "none", "threshold", "credibility", "posterior":
            scores = ruledsl.learn(corpus, ontology, gold=gold, setting=setting, model=model).scores
            aside = pl.Series(map(held_out, scores["term"]))
            figures = [*scores.select(rows[0][2:7]).mean().row(0)]
            figures += [scores.filter(part)["strict"].mean() for part in (~aside, aside)]
            rows.append((name, setting, *(f"{figure:.3f}" for figure in figures)))
    show(f"Learning accuracy with {model}", rows)


def judged(data, name, model):
    """For each term with clues: its graded answer, and whether the gold class lies in that."""
    texts, gold, known = inputs(data, name)
    ontology, rules = (
        ruledsl.load_ontology(data / "concepts" / "ontology.ttl", known),
        ruledsl.load("std:concepts"),
    )
    task, judge = prepare(texts, ontology, rules, None, gold, ReadOptions(model=model, lines=True))
    cycle = task.learner(task.clues(with_mentions(rules))).run("posterior", CYCLES)
    terms = np.flatnonzero(np.diff(cycle.counts().indptr))
    answers, gold_classes = cycle.classes[terms], np.array([judge.gold[term][0] for term in terms])
    right = cycle.hierarchy.within(gold_classes, answers)
    return graded(cycle.posterior, cycle.counts()[terms], terms, answers), right


def fitted(*sets):
    """Each grade's share of right answers, drawn towards the middle of its range as by PRIOR_TERMS terms."""
    grade, right = map(np.concatenate, zip(*((found.grade, right) for found, right in sets), strict=True))
    middle = np.convolve([0, *BOUNDS, 1], [0.5, 0.5], "valid")
    good, total = (np.bincount(grade, weights, len(middle)) for weights in (right, None))
    return (good + PRIOR_TERMS * middle) / (total + PRIOR_TERMS)


def calibration_error(probability, right):
    """The expected calibration error, over ten bins of equal width."""
    return np.abs(np.bincount(np.minimum(probability * 10, 9).astype(int), probability - right)).sum() / len(
        right
    )


def noise_floor(probability):
    """The mean error of probabilities that are exactly right, over as few terms."""
    draws = np.random.default_rng(0).random((1000, len(probability))) < probability
    return np.mean([calibration_error(probability, right) for right in draws])


def calibration(data, model):
    sets = {name: judged(data, name, model) for name in SETS}
    rows = [
        ("data", "error, fitted on the other", "noise floor", "error, as shipped", *map(str, RELIABILITY))
    ]
    for name, other in SETS, SETS[::-1]:
        found, right = sets[name]
        crossed, shipped = found.reliability(fitted(sets[other])), found.reliability()
        errors = calibration_error(crossed, right), noise_floor(crossed), calibration_error(shipped, right)
        parts = (right[found.grade == grade] for grade in range(len(RELIABILITY)))
        rows.append((name, *(f"{error:.3f}" for error in errors), *(f"{p.sum()} of {len(p)}" for p in parts)))
    show(f"Calibration with {model}; the levels fitted on both are {fitted(*sets.values()).round(2)}", rows)


def loading(classes=50_000):
    """The CPU time to load a random tree of labelled classes, with an empty cache and again."""
    rng = random.Random(0)
    lines = [f"@prefix : <urn:x#> . @prefix owl: <{rdflib.OWL}> . @prefix rdfs: <{rdflib.RDFS}> ."]
    lines += [
        f':C{i} a owl:Class ; rdfs:subClassOf :C{rng.randrange(i)} ; rdfs:label "kind {i}"@en .'
        for i in range(1, classes)
    ]
    load, times = ruledsl.load_ontology, []
    with TemporaryDirectory() as folder, patch.dict(os.environ, RULEDSL_CACHE=folder):
        path = Path(folder, "tree.ttl")
        path.write_text("\n".join(lines), "utf-8")
        for function in lambda file: rdflib.Graph().parse(file), load, load:
            gc.collect()
            start = time.process_time()
            function(path)
            times.append(time.process_time() - start)
    names = "RDFLib's Graph.parse", "first run", "second run"
    rows = [(name, f"{each:.2f}", f"{each / times[0]:.2f}x") for name, each in zip(names, times, strict=True)]
    show(f"Loading {classes:,} classes", [("", "CPU s", "against RDFLib"), *rows])


def grown(corpus, terms, sentences):
    """Copies of a corpus, each with terms of its own: the words of a term get the copy's number."""
    words = {word for term in terms for word in term.split()[:1]}
    copies = range(-(-sentences // len(corpus)))

    def renamed(text, copy):
        return f"{text[0]}{copy}x{text[1:]}"

    forms = corpus.column("form")
    parts = [
        replace(
            corpus,
            columns={**corpus.columns, "form": forms.map(lambda w, n=n: renamed(w, n) if w in words else w)},
        )
        for n in copies
    ]
    return concatenate(parts), [renamed(term, n) for n in copies for term in terms]


def cpu(function, corpus):
    """The least CPU time of three runs, each on a corpus that has no indexes yet."""
    times = []
    for _ in range(3):
        fresh = pickle.loads(corpus)
        start = time.process_time()
        result = function(fresh)
        times.append(time.process_time() - start)
    return min(times), result


def speed(data, model):
    ontology, rules = data / "concepts" / "ontology.ttl", ruledsl.load("std:concepts")
    parsed = concatenate([ruledsl.read(inputs(data, name)[0], model=model, lines=True) for name in SETS])
    names = [
        line.split("\t")[0] for name in SETS for line in inputs(data, name)[1].read_text("utf-8").splitlines()
    ]
    names = [name for name in names if name.split()[0] in parsed.column("form").vocabulary.codes]
    # A term that holds the first word of another is renamed out of the text. Only placed terms are counted.
    warnings.filterwarnings("ignore", "not found in the text")
    known = inputs(data, "webnlg")[2]
    rows = [("sentences", "terms", "match + load s", "learn s", "ratio", "learn ms per 1,000 sentences")]
    for sentences in 25_000, 50_000, 100_000:
        corpus, terms = grown(parsed, names, sentences)
        stored = pickle.dumps(corpus)
        base, _ = cpu(lambda c: (list(rules.ruleset.run(c)), ruledsl.load_ontology(ontology, known)), stored)
        ours, result = cpu(
            lambda c, t=terms: ruledsl.learn(c, ontology, known=known, terms=t, model=model), stored
        )
        placed = int(np.count_nonzero(result.terms["clues"]))
        each = f"{ours / len(corpus) * 1e6:.0f}"
        rows.append(
            (f"{len(corpus):,}", f"{placed:,}", f"{base:.2f}", f"{ours:.2f}", f"{ours / base:.1f}x", each)
        )
    show(f"CPU time with {model}, beside matching the clue rules and loading the ontology", rows)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=["accuracy", "calibration", "loading", "speed"])
    chosen = arguments.parse_args()
    if chosen.only in (None, "accuracy"):
        for model in "en_core_web_md", "en_core_web_sm":
            accuracy(chosen.data, model)
    if chosen.only in (None, "calibration"):
        calibration(chosen.data, "en_core_web_md")
    if chosen.only in (None, "loading"):
        loading()
    if chosen.only in (None, "speed"):
        speed(chosen.data, "en_core_web_md")


if __name__ == "__main__":
    main()
