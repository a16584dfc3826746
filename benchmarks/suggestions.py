"""How good suggested rules are on sentences that `suggest` has not seen, starting from various merges."""

import time
import warnings

from harness import parser, show

import ruledsl
from ruledsl.render.text.prose import figure

MERGES = ("(compound | amod)", "compound", "(compound | amod | nummod | nmod | npadvmod)", None)


def row(merge, train, test):
    start = f"rule np priority 10: path {merge} -> merge\n" if merge else ""
    began = time.process_time()
    found = ruledsl.suggest(ruledsl.loads(start), train, "arguments")
    seconds = time.process_time() - began
    result = ruledsl.evaluate(ruledsl.loads(start + found.text), test, "arguments")
    figures = (sum(rule.gain for rule in found.rules), result.precision, result.ratio, result.f1)
    return merge or "none", len(found), *map(figure, figures), f"{seconds:.1f}"


def main():
    folder = parser(__doc__).parse_args().data / "domains"
    warnings.simplefilter("ignore", ruledsl.RuledslWarning)  # Some published labels cut words in two.
    phee_train, phee_dev, bioinfer = (
        ruledsl.read_gold(folder / f"{name}.tsv") for name in ("phee-train", "phee-dev", "bioinfer-train")
    )
    for title, train, test in (
        ("PHEE: fitted to train, scored on dev", phee_train, phee_dev),
        ("BioInfer: fitted to the work part, scored on the rest", *map(bioinfer.part, ("work", "held-out"))),
    ):
        header = ("merge", "rules", "sum of gains", "precision", "ratio", "F1", "CPU seconds")
        show(title, [header, *(row(merge, train, test) for merge in MERGES)])


if __name__ == "__main__":
    main()
