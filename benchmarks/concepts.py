"""How accurately and how fast `learn` places terms."""

import hashlib
import pickle
import time
import warnings
from dataclasses import replace

import numpy as np
import polars as pl
from harness import parser, show

import ruledsl
from ruledsl.corpus.batching import concatenate

SETS = ("webnlg", "crossner")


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
    arguments.add_argument("--only", choices=["accuracy", "speed"])
    chosen = arguments.parse_args()
    if chosen.only != "speed":
        for model in "en_core_web_md", "en_core_web_sm":
            accuracy(chosen.data, model)
    if chosen.only != "accuracy":
        speed(chosen.data, "en_core_web_md")


if __name__ == "__main__":
    main()
