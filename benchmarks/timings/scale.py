"""Time and memory from a million words to a hundred million."""

import sys

import patterns
from harness import show, timed
from timings.bench import RULEDSL, output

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
