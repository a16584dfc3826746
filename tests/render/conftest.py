import pytest

import ruledsl
from tests.browsers import browser  # noqa: F401

MARKUP = "</script><b>$x^{$&amp;'"
ROWS = [
    ("Big", "ADJ", 2, "amod"),
    (MARKUP, "<i>", 3, "nsubj"),
    ("bite", "VERB", 0, "ROOT"),
    ("$5", "NOUN", 3, "dobj"),
    ("and", "CCONJ", 4, "<u>"),
    ("猫\x1b", "NOUN", 4, "conj"),
]
MARKED_RULES = f"""let $parts = amod | compound
# {MARKUP} <img src="x.png" onerror="alert(1)">
rule phrase: path >$parts -> merge
rule share priority 5: v >dobj o >conj c -> link v >dobj c
rule svo: s <nsubj v >dobj o -> extract (s, v, o)
rule junk: s <nsubj v -> extract (s, "{MARKUP}", v)
rule joiner priority 9: x[pos=CCONJ] -> drop x
rule idle: path <nsubjpass >agent -> extract
"""


@pytest.fixture
def marked(write):
    """Rules and a labelled corpus with markup in their names and throughout their text."""
    words = "".join(
        f"{i}\t{form}\t_\t{pos}\t_\t_\t{head}\t{dep}\t_\t_\n"
        for i, (form, pos, head, dep) in enumerate(ROWS, 1)
    )
    labels = f"# triple = Big {MARKUP} | bite | $5\n# triple = Big | <s> | and\n"
    text = "".join(f"# sent_id = {MARKUP}{i}\n{labels}{words}\n" for i in range(6))
    # A file's name can't hold a slash, but a corpus is named by its folder too if another has its name.
    golds = [write(f"{folder}</script><b>$x^{{$.conllu", text) for folder in "ab"]
    return write("<b>$x^{$.rules", MARKED_RULES), golds


@pytest.fixture(scope="session")
def paper(tmp_path_factory, examples):
    """A significance result and its page."""
    path = tmp_path_factory.mktemp("report") / "paper.html"
    golds = [examples / "health.conllu", examples / "exercise.conllu"]
    return ruledsl.Report(path).significance("std:paper", golds, seed=3), path.read_text("utf-8")
