from pathlib import Path

import polars as pl
import pytest

import ruledsl
from ruledsl import RuledslError
from ruledsl.api.reading import are_text

ZINC, SMOKING = "Zinc heals wounds.", "Smoking causes cancer."


@pytest.fixture(scope="module")
def rules():
    return ruledsl.loads("rule svo: path <nsubj >dobj -> extract")


@pytest.fixture(params=["polars", "pandas"])
def library(request):
    return pytest.importorskip(request.param)


@pytest.mark.parametrize(
    "name",
    [
        *("corpsu.conllu", "data/x", "my corpus.txt", "my corpus.CONLU", "corpus", "", "*.txt", "a.conllu\n"),
        *(
            "my data/part 1",
            r"C:\My Documents\all my old notes",
            "~/all my old notes here",
            "a.txt.gz",
            "a.7z",
        ),
        Path(ZINC),
        ["corpsu", "data"],
    ],
)
def test_a_mistyped_path_is_never_parsed(rules, name):
    with pytest.raises(RuledslError, match="no such file"):
        rules.extract(name)


@pytest.mark.parametrize(
    "text",
    [ZINC, "some text", "Yes.", "锌治愈伤口。", "Take 5 mg/kg.", "It rose by 2.5", "a\nb.txt", "a b" * 9999],
)
def test_text_is_recognised(text):
    assert are_text([text])


def test_a_file_is_read_whatever_its_name(rules, write, examples, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write("my notes", (examples / "health.conllu").read_bytes())
    assert len(ruledsl.read("my notes")) == 80
    with pytest.raises(RuledslError, match="looks like a path"):
        rules.extract([ZINC, "my notes"])


def test_the_command_line_takes_no_text(cli, tmp_path):
    for command in (
        ["extract", "std:paper"],
        ["search", "v >dobj o"],
        ["parse", "-o", tmp_path / "a.conllu"],
    ):
        assert "no such file" in cli(*command, ZINC).err


@pytest.mark.model
def test_text_in_every_form(rules, examples):
    assert rules.extract(ZINC).tuples() == [("Zinc", "heals", "wounds")]
    assert rules.extract(iter(["Results", ZINC, "", SMOKING]))["sentence_id"] == ["2-1", "4-1"]
    assert ruledsl.search("v >dobj o", "we saw some text")["o"] == ["text"]
    name = str(examples / "health.conllu")
    assert ruledsl.read(text=[name], lines=True).sentences["sentence"].to_list() == [name]
    assert len(rules.extract(text="")) == len(rules.extract([])) == len(rules.extract(text=[])) == 0


@pytest.mark.model
def test_frames_and_series_are_corpora(rules, library):
    frame = library.DataFrame({"ID": [7, 8, 9], "Text": [f"{ZINC} {SMOKING}", None, ZINC], "more": [1, 2, 3]})
    assert rules.extract(frame)["sentence_id"] == ["7-1", "7-2", "9-1"]
    assert rules.extract(frame["Text"])["sentence_id"] == ["1-1", "1-2", "3-1"]
    assert rules.extract(library.DataFrame({"sentence": [ZINC, SMOKING]}))["sentence_id"] == ["1", "2"]


@pytest.mark.model
def test_a_frame_of_labels_is_read_as_a_file_is(rules, library, tmp_path):
    columns = {
        "Sentence": [ZINC, SMOKING, SMOKING, "The dog chased the cat."],
        "subject": [" zinc", "Smoking", "Smoking", None],
        "relation": ["heals", "causes", "is", None],
        "object": ["wounds", "cancer", "cancer", None],
    }
    pl.DataFrame(columns).write_csv(file := tmp_path / "a.csv")
    frame = library.DataFrame(columns)
    found = ruledsl.evaluate(rules, frame)
    assert found.figures() == ruledsl.evaluate(rules, file).figures()
    assert (found.gold, found.extracted, found.correct) == (3, 3, 2)
    assert ruledsl.significance(rules, [frame, file]).table["corpus"] == ["<frame>", "a.csv"]
    assert ruledsl.select(rules, frame).recommended.rules == ("svo",)


def test_a_bad_frame_is_explained(rules, library):
    with pytest.raises(RuledslError, match="no column is named `text` or `sentence`; there are body"):
        rules.extract(library.DataFrame({"body": [ZINC]}))
    with pytest.raises(RuledslError, match="<frame>:1: expected text, not int"):
        rules.extract(library.DataFrame({"text": [3]}))
    with pytest.raises(RuledslError, match="no column is named `subject`"):
        ruledsl.evaluate(rules, library.DataFrame({"sentence": [ZINC]}))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"corpus": ZINC, "line": True}, "did you mean `lines`"),
        ({"corpus": ZINC, "lines": "no"}, "True or False"),
        ({"corpus": {"text": ZINC}}, "not dict"),
        ({"text": Path("a.txt")}, "`text` is a string"),
        ({}, "give a corpus"),
    ],
)
def test_a_wrong_argument_is_named(rules, arguments, message):
    with pytest.raises(TypeError, match=message):
        rules.extract(**arguments)


@pytest.mark.model
def test_a_frame_of_labels_keeps_its_documents_and_fields(tmp_path):
    frame = pl.DataFrame(
        {
            "sentence": ["The owls eat the mice.", "Cats never eat hay.", "Bees make honey."],
            "subject": ["owls", "Cats", "Bees"],
            "relation": ["eat", "eat", "make"],
            "object": ["mice", "hay", "honey"],
            "negated": [None, "never", "not"],
            "doc_id": ["a", "a", "b"],
        }
    )
    frame.write_csv(tmp_path / "labels.csv")
    rules = ruledsl.loads("rule r: s <nsubj v >dobj o maybe v >neg n -> extract (s, v, o, negated=n)")
    for labels in frame, tmp_path / "labels.csv":
        gold = ruledsl.read_gold(labels)
        assert (gold.documents.n_unique(), ruledsl.evaluate(rules, gold).correct) == (2, 2)
