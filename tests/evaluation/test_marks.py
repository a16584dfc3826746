"""The columns `verdict`, `complete` and `sampling` of a table of labels."""

import polars as pl
import pytest

import ruledsl
from ruledsl.errors import RuledslWarning

HEADER = "sentence,subject,relation,object,Verdict,Complete,Sampling\n"
FOUND = """sentence,subject,relation,object
Owls eat mice,Owls,eat,mice
Owls eat mice,mice,eat,Owls
Bees make wax,Bees,make,wax
Ants dig nests,Ants,dig,nests
"""


@pytest.fixture
def scored(write):
    def score(rows, frame=False):
        labels = write("labels.csv", HEADER + rows)
        result = ruledsl.evaluate_extractions(
            write("found.csv", FOUND), pl.read_csv(labels) if frame else labels
        )
        return result.gold, result.extracted, result.correct

    return score


@pytest.mark.parametrize("frame", [False, True])
def test_rejected_triples_and_incomplete_sentences_are_no_labels(scored, frame):
    rows = (
        "Owls eat mice,Owls,eat,mice,Right,YES,random\nOwls eat mice,mice,eat,Owls,wrong,,\n"
        "Bees make wax,Bees,make,wax,right,no,\nAnts dig nests,Ants,dig,nests,wrong,yes,\n"
    )
    with pytest.warns(RuledslWarning) as caught:
        assert scored(rows, frame) == (1, 3, 1)
    assert "not marked complete are left out: 1 of 3" in str(caught[0].message)


def test_rows_that_disagree_claim_the_less(scored):
    rows = (
        "Owls eat mice,Owls,eat,mice,,yes,chosen\nOwls eat mice,mice,eat,Owls,right,yes,random\n"
        "Owls eat mice,Mice,eat,owls,wrong,yes,\nBees make wax,Bees,make,wax,,yes,\nBees make wax,,,,,no,\n"
        "Ants dig nests,Ants,dig,nests,,,\n"
    )
    with pytest.warns(RuledslWarning) as caught:
        assert scored(rows) == (1, 2, 1)
    assert "no random sample" in str(caught[1].message)


def test_sentences_are_complete_where_none_is_marked(scored):
    rows = "Owls eat mice,Owls,eat,mice,,,\nBees make wax,Bees,make,wax,wrong,,\nAnts dig nests,,,,,,\n"
    assert scored(rows) == (1, 4, 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("maybe,yes,", "labels.csv:2: `maybe` is no value of the column `verdict`"),
        ("right,no,", "no sentence is"),
    ],
)
def test_bad_marks(scored, row, message):
    with pytest.raises(ruledsl.RuledslError, match=message):
        scored(f"Owls eat mice,Owls,eat,mice,{row}\n")
