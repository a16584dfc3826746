"""How good suggested rules are on sentences that `suggest` has not seen, from labelled strings and by id."""

import time
import warnings
from hashlib import sha256

import numpy as np
from harness import parser, show

import ruledsl
from ruledsl.render.text.prose import figure
from ruledsl.syntax import ast
from ruledsl.synthesis.trees import texts

MERGES = ("(compound | amod)", "compound", "(compound | amod | nummod | nmod | npadvmod)", None)


def row(merge, train, test):
    start = f"rule np priority 10: path {merge} -> merge\n" if merge else ""
    began = time.process_time()
    found = ruledsl.suggest(ruledsl.loads(start), train, "arguments")
    seconds = time.process_time() - began
    result = ruledsl.evaluate(ruledsl.loads(start + found.text), test, "arguments")
    figures = (sum(rule.gain for rule in found.rules), result.precision, result.ratio, result.f1)
    return merge or "none", len(found), *map(figure, figures), f"{seconds:.1f}"


def row_by_id(title, train, test):
    began = time.process_time()
    found = ruledsl.suggest(ruledsl.loads(""), train)
    seconds = time.process_time() - began
    rules = ruledsl.loads(found.text)
    lets = (each for each in rules.program.files[-1].statements if isinstance(each, ast.Let))
    words = {word for let in lets for word in texts(let.values)}
    result = ruledsl.evaluate(rules, test)
    figures = (found.validated, result.precision, result.ratio, result.f1)
    return title, len(found), len(words), *map(figure, figures), f"{seconds:.1f}"


def by_id(folder):
    semeval, cdr_train, cdr_dev = (
        ruledsl.read_gold(folder / name)
        for name in ("semeval-train.jsonl", "cdr-train.pubtator", "cdr-dev.pubtator")
    )
    names = semeval.corpus.sentences["doc_id"]
    aside = np.array([int(sha256(name.encode()).hexdigest(), 16) % 5 == 0 for name in names])
    header = ("labels", "rules", "words", "cross-validated F1", "precision", "ratio", "F1", "CPU seconds")
    rows = (
        row_by_id("SemEval: four fifths to the rest", semeval.take(~aside), semeval.take(aside)),
        row_by_id("BC5CDR: train to dev", cdr_train, cdr_dev),
    )
    show("Labels by id, from no rules", [header, *rows])


def by_strings(folder):
    phee_train, phee_dev, bioinfer = (
        ruledsl.read_gold(folder / f"{name}.tsv") for name in ("phee-train", "phee-dev", "bioinfer-train")
    )
    for title, train, test in (
        ("PHEE: fitted to train, scored on dev", phee_train, phee_dev),
        ("BioInfer: fitted to the work part, scored on the rest", *map(bioinfer.part, ("work", "held-out"))),
    ):
        header = ("merge", "rules", "sum of gains", "precision", "ratio", "F1", "CPU seconds")
        show(title, [header, *(row(merge, train, test) for merge in MERGES)])


def main():
    data = parser(__doc__).parse_args().data
    warnings.simplefilter("ignore", ruledsl.RuledslWarning)  # Some published labels cut words in two.
    by_strings(data / "domains")
    by_id(data / "documents")


if __name__ == "__main__":
    main()
