import contextlib
import gzip
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruledsl import RuledslError, RuledslWarning, read_gold
from ruledsl.evaluation.gold.reading import gold_files
from tests.parses import conllu

pytestmark = pytest.mark.filterwarnings("error::ruledsl.errors.RuledslWarning")

ZINC = "Zinc/2/nsubj causes/0/ROOT rashes/2/dobj/NOUN/rash"
TEXT = conllu(
    "It/2/nsubj rains/0/ROOT", f"# triple = Zinc | causes | rashes\n# triple=zinc|is|the rashes.\n{ZINC}"
)
HEADER = "sentence\tsubject\trelation\tobject\n"


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.conllu", TEXT, None),
        ("a.conllu.gz", gzip.compress(TEXT.encode()), None),
        ("a.txt", "\ufeff# title\r\n" + TEXT.replace("\n", "\r\n"), None),
        ("a", TEXT.encode("utf-16"), "utf-16"),
    ],
)
def test_comments_label_their_sentence(write, name, content, encoding):
    path = write(name, content)
    gold = read_gold(path, encoding=encoding)
    assert (gold.name, gold.corpus.sentences["source"].to_list()) == (name, [str(path)] * 2)
    assert gold.triples.rows() == [(1, "Zinc", "causes", "rashes"), (1, "zinc", "is", "the rashes.")]


def test_a_slot_may_hold_a_bar(write):
    path = write("a.conllu", conllu("# triple = P(a|b) | is | low\nP(a|b)/2/nsubj is/0/ROOT low/2/acomp"))
    assert read_gold(path).triples.rows() == [(0, "P(a|b)", "is", "low")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conllu", conllu(ZINC), "a.conllu: this file has no labelled triples"),
        ("a.conllu", "", "a.conllu: this file has no labelled triples"),
        (
            "a.txt",
            conllu(ZINC, f"# triple = a | b\n{ZINC}"),
            "a.txt:5: a triple has 3 slots, but this one has 2",
        ),
        ("a.tsv", HEADER + "It rains.\n", "a.tsv: this file has no labelled triples"),
        ("a.tsv", HEADER + "A b c.\ta\tb\tc\n\ta\tb\tc\n", "a.tsv:3: this row has no sentence"),
        ("a.txt", "Just some text.", "a.txt: no header row"),
    ],
)
def test_bad_labels_name_their_place(write, name, content, message):
    with pytest.raises(RuledslError, match=message):
        read_gold(write(name, content))


def test_words_outside_the_sentence_are_reported_and_kept(write):
    path = write("a.conllu", conllu(f"# triple = Zinc | x | rash\n# triple = Zin | causes |\n{ZINC}"))
    with pytest.warns(RuledslWarning) as caught:
        assert len(read_gold(path).triples) == 2
    assert [str(warning.message).removeprefix(str(path)) for warning in caught] == [
        ":1: the word `rash` of the object `rash` is not in its sentence",
        ":2: the word `zin` of the subject `Zin` is not in its sentence",
        ":2: the object is empty",
    ]


def test_other_spacing_and_gaps_are_not_reported(write):
    words = "IL/3/nn -/3/punct 6/0/ROOT do/3/dep n't/3/dep hurt/3/dep"
    gold = read_gold(write("a.conllu", conllu(f"# triple = The IL6 don’t | x | IL hurt\n{words}")))
    assert len(gold.triples) == 1


def test_many_typos_are_counted(write):
    with pytest.warns(RuledslWarning) as caught:
        read_gold(write("a.conllu", conllu(*[f"# triple = Zink | causes | rashes\n{ZINC}"] * 25)))
    assert len(caught) == 11
    assert "15 more" in str(caught[-1].message)


@pytest.mark.model
def test_rows_of_one_sentence_are_grouped(write):
    rows = [
        "Zinc isn't iron. It is zinc.\tZinc\tisn't\tiron",
        "It rains.",
        "Zinc  isn’t iron. It is zinc.\tIt\tis\tzinc",
        "\tno\tsentence\there",
    ]
    with pytest.warns(RuledslWarning, match="skipped 1 invalid sentence: .*a.tsv:5"):
        gold = read_gold(write("a.tsv", HEADER + "\n".join(rows)), skip_invalid=True)
    assert gold.corpus.sentences["sentence"].to_list() == ["Zinc isn't iron. It is zinc.", "It rains."]
    assert gold.triples.rows() == [(0, "Zinc", "isn't", "iron"), (0, "It", "is", "zinc")]


def test_a_folder_means_its_labelled_files(write, tmp_path):
    wanted = [write(name, "") for name in ("a.TSV", "b/c.conllu.gz")]
    for name in ("README.md", "~$a.xlsx", ".git/d.csv", "e/my.rules"):
        write(name, "")
    with pytest.warns(RuledslWarning, match="left out 1 file.*my.rules"):
        assert gold_files(tmp_path) == [str(path) for path in wanted]
    with pytest.raises(RuledslError, match="holds no files of labelled triples"):
        gold_files(tmp_path / "e")


@given(st.text("Zinc |#=\t-.'\u0301\u200b(", max_size=14))
def test_any_comment_is_read_or_refused(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "any.conllu"
    path.write_text(f"# triple = a |{value}| b\n" + conllu(ZINC), "utf-8")
    with contextlib.suppress(RuledslError), warnings.catch_warnings(action="ignore"):
        assert read_gold(path).triples.select("subject", "object").rows()[0][0].startswith("a")
