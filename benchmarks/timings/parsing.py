"""Raw text to facts with an empty cache, against spaCy's parsing alone."""

import os
import sys
import tempfile
import time

from harness import ROOT, show
from timings import workloads
from timings.bench import RULEDSL, output

ENTITY_RULES = """
use "std:facts"
rule person: s[ent=PERSON] <nsubj v >dobj o -> extract (s, v.lemma, o)
"""
IN_PYTHON = """
import sys, ruledsl
rules, text, jobs = sys.argv[1:]
with ruledsl.workers(int(jobs) or None):
    ruledsl.load(rules).extract(text)
"""


def wall_and_cpu(*command):
    """The seconds that a command takes with an empty cache, and those of all its processes' CPU time."""
    with tempfile.TemporaryDirectory() as cache:
        start, before = time.perf_counter(), os.times()
        output(*command, RULEDSL_CACHE=cache)
        wall, after = time.perf_counter() - start, os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def against_spacy(bench):
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]
    text = bench.file("varied.txt", lambda path: path.write_text(workloads.varied_text(bench.data), "utf-8"))
    extract, python = (RULEDSL, "extract", "-o", bench.folder / "ours.tsv"), (sys.executable, "-c", IN_PYTHON)
    commands = {
        "spaCy, parsing alone": (sys.executable, ROOT / "benchmarks/peers/spacy_alone.py", text),
        "extract std:facts": (*extract, "std:facts", text),
        "with a rule on entities": (*extract, bench.rules("entities", ENTITY_RULES), text),
        "std:facts in Python": (*python, "std:facts", text, 0),
        "in Python, two jobs": (*python, "std:facts", text, 2),
    }
    times = [wall_and_cpu(*command) for command in commands.values()]
    peer_wall, peer_cpu = times[0]
    rows = [
        (name, f"{wall:.1f}", f"{peer_wall / wall:.1f}x", f"{cpu:.1f}", f"{peer_cpu / cpu:.1f}x")
        for name, (wall, cpu) in zip(commands, times, strict=True)
    ]
    words = len(text.read_text("utf-8").split())
    show(f"{words:,} words of raw text", [("command", "seconds", "ratio", "CPU seconds", "ratio"), *rows])
