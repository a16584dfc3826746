"""What the benchmarks share: their argument, their corpora, timing and tables."""

import argparse
import gc
import statistics
import time
from pathlib import Path

from ruledsl.render.text.prose import table

ROOT = Path(__file__).parent.parent
TREEBANK = "treebanks/en_ewt-ud-dev.conllu"
TREEBANK_WORDS = 25_147


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder of public data")
    return arguments


def timed(function, *arguments, runs=3):
    """The median time in seconds, and the result. The collector is off, as it would slow the peers most."""
    times = []
    gc.disable()
    for _ in range(runs):
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
    gc.enable()
    return statistics.median(times), result


def show(title, rows):
    print(f"\n{title}\n{table(rows, '<' + '>' * (len(rows[0]) - 1))}", flush=True)


def agree(what, ours, theirs):
    if ours != theirs:
        raise SystemExit(f"{what}: ruledsl gives {ours}, the peer {theirs}")
