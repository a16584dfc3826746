"""Time and memory from a million words to a hundred million."""

import sys
from functools import partial

import patterns
from harness import TREEBANK_WORDS, agree, show, timed
from timings.bench import RULEDSL, output

import ruledsl

RARE = "1\tZinc\tzinc\tNOUN\tNN\t_\t2\tnsubj\t_\t_\n2\tchelates\tchelate\tVERB\tVBZ\t_\t0\troot\t_\t_\n\n"
RARE_SEARCH = "v[lemma=chelate] >nsubj s"

# A new, small process starts the command, since a child's peak memory begins at its parent's.
WATCH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000)
"""


def measured(*command):
    """A command's seconds and peak megabytes, as Linux counts them."""
    seconds, megabytes = timed(output, sys.executable, "-c", WATCH, *command, runs=1)
    return seconds, int(megabytes)


def memory_and_growth(bench):
    rules, million = bench.rules("twelve", patterns.rules(patterns.TWELVE)), bench.treebank(10**6)
    rows, stored = [("command", "million words", "seconds", "MB")], bench.folder / "scale.parquet"
    for size in 1, 10, 100:
        files = [million] * size
        for name, arguments in {
            "extract, CoNLL-U": ["extract", rules, *files],
            "search, CoNLL-U": ["search", "s <nsubj v >obj o", *files],
            "parse to Parquet": ["parse", *files, "-o", stored],
            "extract, stored": ["extract", rules, stored],
            "search, stored": ["search", "s <nsubj v >obj o", stored],
        }.items():
            seconds, megabytes = measured(RULEDSL, *arguments)
            rows.append((name, size, f"{seconds:.1f}", megabytes))
    show("Growth", [rows[0], *sorted(rows[1:], key=lambda row: row[0])])


def rare_word(bench, words=10**8, uses=20):
    """One search in a small and in a large stored corpus. A word's `uses` are spread evenly over each."""
    rare = bench.file("rare.conllu", lambda path: path.write_text(RARE, "utf-8"))
    rows, times = [("words", "MB", "seconds", "times the first")], []
    for size in 50_000, words:
        copies = round(size / TREEBANK_WORDS)
        files = [bench.treebank(1)] * copies
        for use in range(uses, 0, -1):
            files.insert(copies * use // uses, rare)
        stored = bench.file(f"rare-{size}-{uses}.parquet", partial(ruledsl.parse, files))
        seconds, printed = timed(output, RULEDSL, "search", RARE_SEARCH, stored, "--format", "jsonl", runs=7)
        agree("matches", len(printed.splitlines()), uses)
        times.append(seconds)
        megabytes = stored.stat().st_size / 10**6
        rows.append((f"{size:,}", f"{megabytes:.0f}", f"{seconds:.2f}", f"{seconds / times[0]:.2f}"))
    show(f"A word with {uses} uses", rows)
