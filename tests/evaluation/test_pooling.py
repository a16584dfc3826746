"""Many small files of labels, read as one, against reading them one by one."""

import warnings

import pytest

import ruledsl
from ruledsl.corpus.options import ReadOptions
from ruledsl.evaluation.gold import pooling
from tests.parses import conllu

GOOD = "# triple = Ann | likes | tea\nAnn/2/nsubj likes/0/ROOT tea/2/dobj"
HEADER = "sentence\tsubject\trelation\tobject"


@pytest.fixture
def both_ways(monkeypatch):
    def outcome(*arguments, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                result = ruledsl.evaluate("std:paper", *arguments, **options).to_json(errors=True)
            except ruledsl.RuledslError as error:
                result = str(error)
        return result, sorted(str(each.message) for each in caught if each.category is ruledsl.RuledslWarning)

    def compare(*arguments, **options):
        together = outcome(*arguments, **options)
        monkeypatch.setattr(pooling, "FEWEST_FILES", 1000)
        assert together == outcome(*arguments, **options)
        return together

    return compare


@pytest.mark.parametrize(
    ("match", "part"), [("exact", None), ("head", None), ("carb", None), ("exact", "work")]
)
def test_each_file_is_scored_as_its_own_corpus(both_ways, write, examples, match, part):
    blocks = (examples / "health.conllu").read_text("utf-8").strip().split("\n\n")
    files = [str(write(f"{n}.conllu", "\n\n".join(blocks[8 * n : 8 * n + 10]) + "\n")) for n in range(4)]
    assert pooling.read_together(files, files, ReadOptions())
    assert len(both_ways(files, match, part=part)[0]["corpora"]) == 4


@pytest.mark.parametrize("skip_invalid", [False, True])
@pytest.mark.parametrize(
    "odd",
    [
        conllu(GOOD, GOOD.replace("| tea", "| milk")),
        conllu(GOOD.split("\n")[1]),
        conllu(GOOD, GOOD.replace("| tea", "")),
        conllu(GOOD, GOOD.replace("tea/2", "tea/9")),
        "# triple = a | b | c\n\n" + conllu(GOOD),
        conllu(GOOD) + "# triple = a | b | c",
    ],
    ids=["doubtful", "unlabelled", "two slots", "bad head", "stray", "stray at the end"],
)
def test_a_faulty_file_is_named_with_its_line(both_ways, write, odd, skip_invalid):
    files = [write(f"{n}.conllu", odd if n == 2 else conllu(GOOD)) for n in range(4)]
    result, messages = both_ways(files, skip_invalid=skip_invalid)
    assert "2.conllu" in (result if isinstance(result, str) else " ".join(messages))


@pytest.mark.model
@pytest.mark.parametrize("top", ["", "\ufeff", "My labels\n"])
@pytest.mark.parametrize("end", ["", "\r\n\r\n"])
def test_tables_keep_their_own_sentences_and_numbers(both_ways, write, top, end):
    rows = ["Ann likes tea.\tAnn\tlikes\ttea", "Bob sells cars.\tBob\tsells\tboats", "It rains.\t\t\t"]
    files = [str(write(f"{n}.tsv", top + "\n".join([HEADER, *rows[n % 2 :]]) + end)) for n in range(4)]
    assert pooling.read_together(files, files, ReadOptions())
    result, messages = both_ways(files)
    assert [each["gold"] for each in result["corpora"]] == [2, 1, 2, 1] and len(messages) == 4


@pytest.mark.model
@pytest.mark.parametrize(
    ("places", "documents"),
    [
        (["\ta", "\tb", "\ta", "\t"], [0, 1, 0, None]),
        (["x.jsonl\t1", "x.jsonl\t1", "y.jsonl\t1", "y.jsonl\t2"], [0, 0, 2, 3]),
        (["in/x.txt\tx.txt"] * 4, None),
    ],
)
def test_a_table_may_name_its_documents(write, places, documents):
    rows = (f"Ann has {n} cats.\tAnn\thas\tcats\t{place}" for n, place in enumerate(places))
    found = ruledsl.read_gold(write("a.tsv", "\n".join([f"{HEADER}\tsource\tdoc_id", *rows]))).documents
    assert (None if found is None else found.to_list()) == documents
