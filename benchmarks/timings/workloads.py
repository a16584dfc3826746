"""Large labelled corpora and rule sets of a stated size, for timing."""

import re
from itertools import cycle, islice, product

import numpy as np
import polars as pl
from harness import TREEBANK

import ruledsl
from ruledsl.corpus.batching import collect
from ruledsl.corpus.formats.tables import read_table

EDITS = [
    "priority 30: path >compound -> merge",
    "priority 30: path >amod -> merge",
    "priority 30: path >(aux | auxpass | neg) -> merge",
    "priority 40: s <nsubj v >conj+ w unless w >(nsubj | nsubjpass) _ -> link w >nsubj s",
    "priority 40: v >dobj o >conj+ c -> link v >dobj c",
    "priority 40: p >pobj o >conj+ c -> link p >pobj c",
    "priority 40: n >relcl v >nsubj _[tag=WDT | WP] -> link v >nsubj n",
    "priority 40: s <nsubj v >xcomp w -> link w >nsubj s",
    "priority 40: v >nsubj s >conj+ c -> link v >nsubj c",
    "priority 40: n >acl v -> link v >nsubjpass n",
    "priority 30: path >nummod -> merge",
    "priority 30: path >prt -> merge",
    "priority 30: path >(poss | case) -> merge",
    "priority 30: path >det -> merge",
    "priority 20: path <pobj[lemma=of] <prep[pos=NOUN] -> merge",
]
SUBJECTS = ["<nsubj", "<nsubjpass", "<nsubj <conj", ">acl", ">relcl"]
OBJECTS = [
    ">dobj",
    ">prep >pobj",
    ">attr",
    ">agent >pobj",
    ">acomp",
    ">dobj >prep >pobj",
    ">xcomp >dobj",
    ">acomp >prep >pobj",
    ">attr >prep >pobj",
]


def rule_file(path, rules, edits):
    """Write `rules` rules, of which `edits` are merges or links."""
    paths = [f": path {subject} {target} -> extract" for target in OBJECTS for subject in SUBJECTS]
    bodies = [*EDITS[:edits], *paths[: rules - edits]]
    path.write_text("".join(f"rule r{i} {body}\n" for i, body in enumerate(bodies)), "utf-8")
    return path


def sentences(data):
    """About 7,000 distinct sentences of medical, encyclopedic and news prose."""
    tables = (read_table(path, ["sentence"])["sentence"] for path in sorted(data.glob("domains/*.tsv")))
    texts = (path.read_text("utf-8").splitlines() for path in sorted(data.glob("concepts/*/texts.txt")))
    extra = (data / "openie/carb-sentences.txt").read_text("utf-8").splitlines()
    return list(dict.fromkeys(line for lines in (*tables, *texts, extra) for line in lines if line.strip()))


def paragraphs(sentences):
    """Sentences joined in fives, with single spaces."""
    return [" ".join(" ".join(sentences[i : i + 5]).split()) for i in range(0, len(sentences), 5)]


def varied_text(data):
    """About 500,000 words of abstracts, web text, essays and those sentences, with nothing repeated."""

    def field(name, key):
        return pl.read_ndjson(data / "documents" / name)[key]

    pubtator = "".join(path.read_text("utf-8") for path in sorted(data.glob("documents/cdr-*.pubtator")))
    web = re.findall("# text = (.*)", (data / TREEBANK).read_text("utf-8"))
    single = dict.fromkeys([*sentences(data), *field("semeval-train.jsonl", "sentence"), *web])
    essays = [part for text in field("gum-pronouns.jsonl", "text") for part in text.split("\n\n")]
    parts = [*re.findall(r"(?m)^\d+\|a\|(.*)", pubtator), *essays, *paragraphs([*single])]
    return "\n\n".join(dict.fromkeys(" ".join(part.split()) for part in parts))


def labelled_corpus(data, path, size):
    """Write `size` parsed sentences, labelled with a seeded half of what the largest rule file gives."""
    corpus = collect([ruledsl.read(text="\n".join(islice(cycle(sentences(data)), size)), lines=True)])
    ruledsl.parse(corpus, path)
    triples = ruledsl.load(rule_file(path.with_suffix(".rules"), 60, 15)).ruleset.extract(corpus).frame
    blocks = path.read_text("utf-8").split("\n\n")
    for row in triples.filter(np.random.default_rng(0).random(len(triples)) < 0.5).iter_rows():
        if "|" not in "".join(row[1:4]):
            blocks[row[0]] = f"# triple = {' | '.join(row[1:4])}\n{blocks[row[0]]}"
    path.write_text("\n\n".join(blocks), "utf-8")
    return path


def lexical_rules(path, corpus, rules):
    """Write three merges, and rules for the commonest pairs of a path and a word, as `suggest` would."""
    corpus, found = ruledsl.read(corpus), []
    for subject, target in product(SUBJECTS, OBJECTS):
        counts = ruledsl.count_by(f"s {subject} v {target} o", corpus, "v.lemma")
        found += [(-count, subject, lemma, target) for lemma, count in counts.select(pl.nth(0, 1)).rows()]
    paths = [
        f': path {s}[lemma="{lemma}"] {o} -> extract' for _, s, lemma, o in sorted(found) if lemma.isalpha()
    ]
    bodies = [*EDITS[:3], *paths[: rules - 3]]
    assert len(bodies) == rules
    path.write_text("".join(f"rule r{i} {body}\n" for i, body in enumerate(bodies)), "utf-8")
    return path


def one_sentence_files(labelled, folder, count):
    """Write labelled sentences to `all.conllu` and `all.tsv`, and one to a file in `conllu/` and `tsv/`."""
    header, blocks, tables = "sentence\tsubject\trelation\tobject\n", [], []
    for block in labelled.read_text("utf-8").split("\n\n"):
        triples = re.findall(r"(?m)^# triple = (.*)", block)
        if triples and '"' not in block and len(blocks) < count:
            text = re.search(r"(?m)^# text = (.*)", block)[1]
            blocks.append(block + "\n\n")
            tables.append("".join("\t".join([text, *each.split(" | ")]) + "\n" for each in triples))
    for suffix, start, parts in ("conllu", "", blocks), ("tsv", header, tables):
        (folder / suffix).mkdir(parents=True, exist_ok=True)
        (folder / f"all.{suffix}").write_text(start + "".join(parts), "utf-8")
        for number, part in enumerate(parts):
            (folder / suffix / f"{number:03}.{suffix}").write_text(start + part, "utf-8")
    return folder
