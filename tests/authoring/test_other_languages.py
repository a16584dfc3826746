"""Each of our premises and rules on the page that compares languages finds something in a small treebank."""

import re
from pathlib import Path

import pytest

import ruledsl

PAGE = Path(__file__).parents[2] / "docs/reference/other-languages.md"
ROWS = [row.strip("| ").split(" | ") for row in PAGE.read_text("utf-8").splitlines() if row.startswith("| ")]
OURS = [code.replace(r"\|", "|") for row in ROWS for code in re.findall(r"`([^-`][^`]*)`", row[2])]
TREEBANK = """# sent_id = s1
# genre = news
1 Ann Ann PROPN NNP Number=Sing 2 nsubj 2:nsubj|12:nsubj NER=B-PERSON
2 saw see VERB VBD Number=Sing|Tense=Past 0 root 0:root _
3 a a DET DT _ 4 det 4:det _
4 dog dog NOUN NN Number=Sing 2 obj 2:obj _
5 today today NOUN NN Number=Sing 2 obl 2:obl _
6 that that PRON WDT Number=Plur 7 nsubj 7:nsubj _
7 chases chase VERB VBZ Number=Sing 4 acl:relcl 4:acl:relcl _
8 owners owner NOUN NNS Number=Plur 7 obj 7:obj _
9 of of ADP IN _ 10 case 10:case _
10 dogs dog NOUN NNS Number=Plur 8 nmod 8:nmod _
11 and and CCONJ CC _ 12 cc 12:cc _
12 left leave VERB VBD Tense=Past 2 conj 2:conj SpaceAfter=No
13 ! ! PUNCT . _ 2 punct 2:punct _
14 ! ! PUNCT . _ 2 punct 2:punct _

1-2 zum _ _ _ _ _ _ _ _
1 zu zu ADP APPR _ 3 case 3:case _
2 dem der DET ART _ 3 det 3:det _
3 Arzt Arzt NOUN NN _ 0 root 0:root _

"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank") / "small.conllu"
    path.write_text(re.sub(r"(?m)^\d.*", lambda row: row[0].replace(" ", "\t"), TREEBANK), encoding="utf-8")
    return ruledsl.read(path, enhanced=True)


def test_every_row_has_one_of_ours():
    assert all(len(row) == 3 and ("`" in row[2] or row[2] == "ruledsl") for row in ROWS) and len(OURS) > 80


@pytest.mark.parametrize("code", OURS)
def test_it_finds_something(code, corpus, tmp_path):
    if " -> " not in code:
        assert len(ruledsl.search(code, corpus))
    elif "-> extract" in code:
        assert len(ruledsl.loads(f"rule r: {code}").extract(corpus))
    else:
        edit = ruledsl.loads(f"rule r: {code}")
        assert ruledsl.rewrite(edit, corpus, tmp_path / "out.conllu").changed == 1
