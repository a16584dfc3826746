import contextlib
import gzip
import json
import warnings

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruledsl import RuledslError, RuledslWarning, limits, read_gold
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.options import ReadOptions
from ruledsl.evaluation.gold import reading as labelled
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


RECORD = '{"sentence": "a b c", "subject": "a", "relation": "b", "object": "c"}\n'
FACTS = "sent_id:1\ta b c\n1--> Cluster 1:\na --> b --> c\n"
CSV = "sentence,subject,relation,object\n"
ABC = conllu("a/2/nsubj b/0/ROOT c/2/dobj")


def unparsed_gold(path, **options):
    return labelled.read_gold(path, ReadOptions(**options), parse=False)


@pytest.mark.parametrize(
    ("content", "message", "count"),
    [
        (FACTS + "a --> b\n", "4: a triple has 3 slots", 1),
        (FACTS + "1--> Cluster 2:\na-->b-->c\n", "5: this line is not a sentence", 1),
        (FACTS + "1--> Clustr 2:\nc --> b --> a\n", "4: this line is not a sentence", 2),
        (FACTS + "\nsent_id:2 c b a\n2--> Cluster 1:\nc --> b --> a\n", "5: a tab and the sentence", 3),
        (FACTS + "\nsentid:2\tc b a\n2--> Cluster 1:\nc --> b --> a\n", "5: this line is not a sentence", 3),
        (FACTS + FACTS, "4: two sentences have the id", 3),
        ("My facts\n" + FACTS, "1: this line is not a sentence", 1),
        ("Stray\n" + "a b c\tb\ta\tc\n" * 2, "1: this line has no tab", 1),
        ("# triple = a | b\n# triple = a | b | c\n" + ABC, "1: a triple has 3 slots", 1),
        (CSV + "a, b,a,b,c\na b c,a,b,c\n", "2: this row has 5 cells", 1),
        (CSV + '"a b,a,b,c\na b c,a,b,c\n', "2: a cell's opening quote", 1),
        (RECORD[:30] + "\n" + RECORD, "1: this line is not a valid JSON object", 1),
        (RECORD + RECORD.replace('"c"', "true"), "2: `object` is not a string", 1),
        (RECORD + RECORD.replace("relation", "predicate"), "2: this record has `predicate` but no", 1),
        (RECORD + RECORD.replace("relation", "relaton"), "2: .* no `relation`; its keys .*relaton", 1),
        (RECORD + '{"sentence": "d e", "triples": ["d | e | f"]}', "2: this record has `triples` but", 1),
        (RECORD + '{"sentence": "d e", "gold": [["d", "e", "f"]]}', "2: this record has `gold` but", 1),
        (RECORD + '{"sentence": "d e", "spo": {"subject": "d"}}', "2: this record has `spo` but", 1),
        (CSV[:-1] + ",Predicate\na b c,a,b,c\na b c,c,,a,b\n", "3: this row has `predicate` but", 1),
        (CSV + "sentence,subject,verb,object\na b c,a,b,c\n", "2: this second header has `verb`", 1),
    ],
)
def test_a_malformed_line_is_named_or_skipped_and_counted(write, content, message, count):
    path = write("gold", content)
    with pytest.raises(RuledslError, match=f"gold:{message}"):
        unparsed_gold(path)
    with pytest.warns(RuledslWarning, match=f"skipped {count} invalid line.*gold:{message}"):
        gold = unparsed_gold(path, skip_invalid=True)
    assert gold.corpus.sentences["sentence"].to_list() == ["a b c"]
    assert set(gold.triples.select("sentence_index", *SLOTS).rows()) == {(0, "a", "b", "c")}
    assert gold.mode != "benchie" or gold.triples["wordings"].list.len().to_list() == [1]


def test_a_record_without_a_triple_may_have_other_keys(write):
    extra = '{"sentence": "d e", "note": "none", "triples": [], "meta": {"page": 3}}'
    gold = unparsed_gold(write("a.jsonl", RECORD + extra))
    assert (len(gold.corpus), len(gold.triples)) == (2, 1)


def test_a_frame_with_relations_under_another_name_is_refused():
    rows = [json.loads(RECORD), json.loads(RECORD.replace("relation", "predicate"))]
    with pytest.raises(RuledslError, match=":2: this record has `predicate` but no `relation`"):
        read_gold(pl.DataFrame(rows))


@pytest.mark.model
@pytest.mark.parametrize(
    "content", [CSV + "{0},{0},b,c\na b c,a,b,c\n", "sent_id:0\t{0}\nCluster\n{0} --> b --> c\n\n" + FACTS]
)
def test_a_sentence_past_a_limit_is_skipped_with_its_triples(write, content):
    path = write("gold", content.format("x" * (limits.WORD_CHARACTERS + 1)))
    with pytest.warns(RuledslWarning, match="skipped 1 invalid sentence"):
        gold = read_gold(path, skip_invalid=True)
    assert gold.triples.select("sentence_index", *SLOTS).rows() == [(0, "a", "b", "c")]
