"""Whole commands."""

import sys

import patterns
from harness import ROOT, show
from peers import with_spacy
from timings.bench import RULEDSL, same_triples, seconds

from ruledsl.compiler.loading import bundled

HEADER = ("input", "ruledsl s", "peer s", "ratio")


def row(name, ours, theirs):
    return name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"


def large_files(bench):
    if not bench.treesearch:
        return print("\nNo --treesearch was given, so large files are not compared.")
    rows, ours, theirs = [HEADER], bench.folder / "ours.tsv", bench.folder / "theirs.tsv"
    for name, corpus in ("twelve", bench.treebank(10**7)), ("others", bench.prose(10**7)):
        rules = bench.rules(name, patterns.rules(patterns.SETS[name]))
        peer = seconds(*bench.peer("extract", name, corpus, theirs), runs=1)
        for path in corpus, bench.stored(corpus):
            rows.append(
                row(f"{name}, {path.name}", seconds(RULEDSL, "extract", rules, path, "-o", ours), peer)
            )
            same_triples(ours, theirs)
    show("Ten million words to a file of triples, against treesearch", rows)


def raw_text(bench):
    ours, theirs, text = bench.folder / "ours.tsv", bench.folder / "theirs.tsv", bench.text()
    cache, rows = {"RULEDSL_CACHE": str(bench.folder / "text-cache")}, [HEADER]
    for kind, rules in with_spacy.RULES.items():
        command = RULEDSL, "extract", bench.rules("text", rules), text, "-o", ours
        peer = seconds(sys.executable, with_spacy.__file__, kind, text, theirs, runs=1)
        seconds(RULEDSL, "cache", "--clear", runs=1, **cache)
        for state in "empty cache", "parsed before":
            rows.append(row(f"rules on {kind}, {state}", seconds(*command, runs=1, **cache), peer))
            same_triples(ours, theirs)
    show("Raw prose to triples, against spaCy with DependencyMatcher", rows)


def start_up(bench):
    numpy = seconds(sys.executable, "-c", "import numpy", runs=15)
    rows = [("command", "seconds", "import numpy", "ratio")]
    for arguments in [("--help",), *(("check", name) for name in ("std:paper", "std:facts", "std:causal"))]:
        ours = seconds(RULEDSL, *arguments, runs=15)
        rows.append((" ".join(arguments), f"{ours:.3f}", f"{numpy:.3f}", f"{ours / numpy:.1f}x"))
    show("Start-up", rows)


def every_command(bench):
    small, labelled = ROOT / "examples/health.conllu", bench.labelled()
    large, out = bench.prose(10**6), bench.folder / "out"
    commands = {
        "search --count": (["search", "v >nsubj s", "--count"], large),
        "search": (["search", "v >nsubj s"], large),
        "check --corpus": (["check", "std:facts", "--corpus"], large),
        **{
            f"extract to {format}": (["extract", "std:facts", "-o", f"{out}.{format}"], large)
            for format in ("tsv", "jsonl", "csv", "parquet", "ttl")
        },
        **{
            f"parse to {format}": (["parse", "-o", f"{out}.{format}"], large)
            for format in ("parquet", "conllu", "spacy")
        },
        "evaluate": (["evaluate", "std:paper"], labelled),
        "evaluate --report": (["evaluate", "std:paper", "--report", f"{out}.html"], labelled),
        "significance": (["significance", "std:paper"], labelled),
        "significance --report": (["significance", "std:paper", "--report", f"{out}.html"], labelled),
        "select": (["select", "std:paper"], labelled),
        "suggest": (["suggest", "std:paper"], labelled),
    }
    rows = [("command", "80 sentences", "large", "large input")]
    for name, (arguments, corpus) in commands.items():
        times = (f"{seconds(RULEDSL, *arguments, path, runs=1):.1f}" for path in (small, corpus))
        rows.append((name, *times, corpus.name))
    for arguments in (
        ("test", "std:facts"),
        ("explain", "std:facts", "Zinc heals."),
        ("fmt", bundled()["std:facts"], "--check"),
    ):
        rows.append((f"{arguments[0]} on std:facts", f"{seconds(RULEDSL, *arguments):.1f}", "", ""))
    show("Every command, in seconds", rows)
