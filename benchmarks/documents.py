"""Accuracy on whole documents: relations by id on BC5CDR, and pronouns' referents on GUM."""

import json
import re
import tempfile
import warnings
from pathlib import Path

from harness import ROOT, parser, show

import ruledsl

INDUCES = ROOT / "examples/chemicals/induces.rules"


def relations(documents, scratch):
    train, dev = (documents / f"cdr-{part}.pubtator" for part in ("train", "dev"))
    rated, from_text = scratch / "rated.rules", scratch / "from-text.rules"
    ruledsl.calibrate(INDUCES, train, rated)
    from_text.write_text(
        f'use "{rated.name}"\n'
        + "".join(
            f"entities {kind} from {json.dumps(str(documents / f'{kind.lower()}s.tsv'))}\n"
            for kind in ("Chemical", "Disease")
        )
    )
    runs = {
        "train, given mentions": ruledsl.evaluate(rated, train),
        "dev, given mentions": ruledsl.evaluate(rated, dev),
        "dev, dictionaries": ruledsl.evaluate(from_text, dev, ignore_entities=True),
    }
    rows = [("", "precision", "recall", "F1", "co-occurrence F1", "reachable recall", "calibration error")]
    for name, result in runs.items():
        [corpus] = result.to_json()["corpora"]
        baseline, reachable = corpus["cooccurrence"]["sentence"]["f1"], corpus["reachable"]["document"]
        figures = result.precision, result.ratio, result.f1, baseline, reachable, corpus["calibration_error"]
        rows.append((name, *(f"{figure:.3f}" for figure in figures)))
    show("induces.rules on BC5CDR, calibrated on train", rows)
    error = ruledsl.calibrate(INDUCES, dev, write=False).calibration_error
    print(f"Calibration error, cross-validated on dev: {error:.3f}")


def referents(path):
    """A referent is right if it has the head word of another mention in the pronoun's chain."""
    triples = ruledsl.load("std:facts").extract(path)
    found = {(each.doc_id, each.subject_start): each.subject_referent for each in triples}
    documents = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    rows = [("documents", "pronouns", "precision", "recall")]
    for name, part in ("work: odd", documents[::2]), ("held out: even", documents[1::2]):
        cases = [
            (found[key], {head.lower() for head in pronoun["heads"]})
            for document in part
            for pronoun in document["pronouns"]
            if (key := (document["id"], pronoun["start"])) in found
        ]
        right = [bool(heads & set(re.findall(r"\w+", text.lower()))) for text, heads in cases if text]
        rows.append((name, len(cases), f"{sum(right) / len(right):.3f}", f"{sum(right) / len(cases):.3f}"))
    show("Referents of the pronoun subjects of std:facts on GUM", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ruledsl.RuledslWarning)
    folder = parser(__doc__).parse_args().data.resolve() / "documents"
    with tempfile.TemporaryDirectory() as temporary:
        relations(folder, Path(temporary))
    referents(folder / "gum-pronouns.jsonl")
