"""The file of labels: what a change writes, and what it leaves alone."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import ruledsl
from ruledsl.workbench.labels import Change, LabelFile

OWLS = ("Owls", "eat", "mice")


def marks(file):
    return (
        file.read()
        .select("sentence", "subject", "relation", "object", "verdict", "complete", "sampling")
        .rows()
    )


@pytest.mark.parametrize("name", ["labels.tsv", "labels.CSV"])
def test_text_comes_back_as_it_was_labelled(tmp_path, name):
    file, triple = LabelFile(tmp_path / name), ('"Quoted" start', "=1+1", "a,b; -2 猫")
    file.apply(Change(" ".join(triple), triple, "right", "yes"))
    assert marks(file) == [(" ".join(triple), *triple, "right", "yes", "chosen")]
    assert ("'=1+1" in file.path.read_text("utf-8")) == name.endswith("CSV")


def test_a_hand_made_file_keeps_its_title_columns_and_meaning(write):
    text = "My labels\r\n\r\nline;Object;RELATION;subject;Sentence;;\r\n"
    text += "7;mice;eat;Owls;Owls eat mice;ask Ann;\r\n"
    file = LabelFile(write("labels.csv", text))
    file.apply(Change("Bees make wax", ("Bees", "make", "wax"), "wrong"))
    assert file.path.read_text("utf-8-sig").splitlines() == [
        "My labels",
        "",
        "line,Object,RELATION,subject,Sentence,column 6,verdict,complete,sampling",
        '"7","mice","eat","Owls","Owls eat mice","ask Ann","right","yes",""',
        '"","wax","make","Bees","Bees make wax","","wrong","no","chosen"',
    ]


def test_another_wording_of_a_triple_changes_its_row(tmp_path):
    file = LabelFile(tmp_path / "labels.tsv")
    file.apply(Change("Owls eat the mice", OWLS, "right"))
    file.apply(Change("owls  eat the mice", ("owls", "eat", "the mice"), "wrong"))
    assert marks(file) == [("Owls eat the mice", *OWLS, "wrong", "no", "chosen")]


def test_undoing_random_changes_passes_back_through_every_state(tmp_path):
    rng, file, history = random.Random(0), LabelFile(tmp_path / "labels.tsv"), []
    for _ in range(25):
        sentence, sampling = rng.choice("AB"), rng.choice([None, None, "random"])
        triple, verdict = (rng.choice("xy"), "r", "o"), rng.choice(["right", "wrong", "", ""])
        judging = Change(sentence, triple, verdict, sampling=sampling)
        finishing = Change(sentence, complete=rng.choice(["yes", "no"]), sampling=sampling)
        history.append((sorted(marks(file)), file.apply(rng.choice([judging, judging, finishing]))))
    for state, undo in reversed(history):
        file.apply(undo)
        assert sorted(marks(file)) == state


def test_two_writers_lose_nothing(tmp_path):
    files = [LabelFile(tmp_path / "labels.tsv") for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: files[i % 2].apply(Change(f"Sentence {i}", OWLS, "right")), range(12)))
    assert len(marks(files[0])) == 12


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Dear diary\n", "no row has the names"),
        ("sentence,subject,relation,object,verdict\nA,a,b,c,perhaps\n", "labels.csv:2: `perhaps`"),
        ("sentence,subject,relation,object\n,a,b,c\n", "labels.csv:2: this row has no sentence"),
        ("sentence,subject,relation,object\nA,a,b,c,d\n", "labels.csv:2: this row has 5 cells"),
    ],
)
def test_a_file_that_cannot_be_read_is_not_replaced(write, text, message):
    file = LabelFile(write("labels.csv", text))
    with pytest.raises(ruledsl.RuledslError, match=message):
        file.apply(Change("Owls eat mice", OWLS, "right"))
    assert file.path.read_text() == text
