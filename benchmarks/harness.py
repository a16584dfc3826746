"""What the benchmarks share: their argument, their corpora, timing and tables."""

import argparse
import gc
import statistics
import time
from pathlib import Path

from ruledsl.cli.output import table

ROOT = Path(__file__).parent.parent
TREEBANK = "treebanks/en_ewt-ud-dev.conllu"
TREEBANK_WORDS = 25_147


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder of public data")
    return arguments


def repeated_treebank(data, folder, words):
    """A file with as many copies of the treebank as it takes to reach this many words."""
    path = Path(folder) / f"ewt-{words}.conllu"
    text = (data / TREEBANK).read_bytes()
    with path.open("wb") as stream:
        for _ in range(-(-words // TREEBANK_WORDS)):
            stream.write(text)
    return path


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
