"""The files that the timings run on, made on first use, and running whole commands."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from harness import ROOT, TREEBANK, TREEBANK_WORDS, agree, timed
from timings import workloads

import ruledsl

RULEDSL = str(Path(sys.executable).with_name("ruledsl"))


def environment(**variables):
    path = os.pathsep.join(filter(None, [str(ROOT / "benchmarks"), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path, **variables}


def output(*command, **variables):
    done = subprocess.run([str(part) for part in command], env=environment(**variables), capture_output=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr.decode()}")
    return done.stdout


def seconds(*command, runs=3, **variables):
    """The median wall time of a whole command."""
    return timed(lambda: output(*command, **variables), runs=runs)[0]


def triples_in(path):
    """A TSV file's triples, one for each rule that gave it, without spacing and quoting."""
    slots = ["subject", "relation", "object"]
    return (
        pl.scan_csv(path, separator="\t", quote_char=None, infer_schema=False)
        .select(pl.col(slots).str.replace_all('[ "]', ""), pl.col("rules").str.split(","))
        .explode("rules")
        .group_by(*slots, "rules")
        .len()
        .collect()
    )


def same_triples(ours, theirs):
    ours, theirs = (set(triples_in(path).rows()) for path in (ours, theirs))
    agree("triples that the other lacks", sorted(ours - theirs)[:5], sorted(theirs - ours)[:5])


@dataclass
class Bench:
    data: Path
    folder: Path
    treesearch: str | None

    def file(self, name, make):
        path = self.folder / name
        if not path.exists():
            make(path)
        return path

    def _repeated(self, name, text, words, wanted):
        def make(path):
            with path.open("wb") as stream:
                stream.writelines(text for _ in range(-(-wanted // words)))

        return self.file(f"{name}-{wanted}.conllu", make)

    def treebank(self, words):
        """The English treebank, repeated, without the DEPS and empty nodes that treesearch can't read."""
        text = re.sub(rb"(?m)^\d+\.\d+\t.*\n", b"", (self.data / TREEBANK).read_bytes())
        return self._repeated(
            "ewt", re.sub(rb"(?m)^((?:[^\t\n]*\t){8})[^\t]*", rb"\1_", text), TREEBANK_WORDS, words
        )

    def text(self):
        """About 150,000 words of varied prose with no sentence twice, in paragraphs of five sentences."""
        paragraphs = "\n\n".join(workloads.paragraphs(workloads.sentences(self.data)))
        return self.file("prose.txt", lambda path: path.write_text(paragraphs, "utf-8"))

    def prose(self, words):
        """That text, parsed and repeated."""
        parsed = self.file("prose.conllu", lambda path: ruledsl.parse(self.text(), path))
        return self._repeated("prose", parsed.read_bytes(), len(ruledsl.read(parsed).head), words)

    def stored(self, corpus):
        return self.file(f"{corpus.stem}.parquet", lambda path: ruledsl.parse(corpus, path))

    def labelled(self):
        return self.file("labelled.conllu", lambda path: workloads.labelled_corpus(self.data, path, 10_000))

    def rules(self, name, text):
        path = self.folder / f"{name}.rules"
        path.write_text(text, "utf-8")
        return path

    def peer(self, *arguments):
        """The command line for treesearch."""
        return self.treesearch, ROOT / "benchmarks/peers/with_treesearch.py", *arguments
