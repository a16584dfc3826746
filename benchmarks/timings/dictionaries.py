"""A dictionary of a million terms over a million words, against spaCy's PhraseMatcher."""

import random
import sys
from itertools import pairwise

from harness import ROOT, agree, show
from timings.bench import RULEDSL
from timings.scale import measured

import ruledsl

TERMS = 1_000_000


def against_phrase_matcher(bench):
    """The terms are runs of the text's own words and random phrases of them, so that many nearly match."""
    path = bench.treebank(10**6)
    corpus, rng = ruledsl.read(path), random.Random(0)
    forms = corpus.column("form").strings().to_list()
    # Only words that both sides take for one token and compare alike.
    words = sorted({form for form in forms if form.isalpha() and form.islower() and len(form) > 6})
    known = set(words)
    terms = {*rng.sample(words, 500), *(f"{a} {b}" for a, b in pairwise(forms) if a in known and b in known)}
    while len(terms) < TERMS:
        terms.add(" ".join(rng.choices(words, k=rng.choice([2, 2, 3, 3, 4]))))
    table, text = bench.folder / "terms.tsv", bench.folder / "words.txt"
    table.write_text(
        "term\tid\n" + "".join(f"{term}\tT{i}\n" for i, term in enumerate(sorted(terms))), "utf-8"
    )
    text.write_text("".join("\t".join(forms[a:b]) + "\n" for a, b in pairwise(corpus.starts)), "utf-8")
    rules = bench.rules("terms", 'entities Term from "terms.tsv"\nrule r: x[is Term] -> extract (x, "is", x)')
    found, counted = bench.folder / "ours.tsv", bench.folder / "theirs.txt"
    ours = measured(RULEDSL, "extract", rules, path, "-o", found)
    peer = ROOT / "benchmarks/peers/phrase_matcher.py"
    theirs = measured("sh", "-c", '"$0" "$1" "$2" "$3" > "$4"', sys.executable, peer, table, text, counted)
    agree("matches", len(found.read_text("utf-8").splitlines()) - 1, int(counted.read_text()))
    rows = [
        (name, f"{seconds:.1f}", f"{theirs[0] / seconds:.1f}x", megabytes)
        for name, (seconds, megabytes) in {"PhraseMatcher": theirs, "ruledsl extract": ours}.items()
    ]
    show(f"{TERMS:,} terms, loading included", [("command", "seconds", "ratio", "MB"), *rows])
