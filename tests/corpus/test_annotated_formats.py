"""The readers of documents: PubTator, BioC, brat, JSON Lines and tables."""

import io
import json
import random
import tracemalloc
import warnings
import zipfile

import openpyxl
import polars as pl
import pytest

from ruledsl import RuledslError, RuledslWarning, read
from ruledsl.corpus import streams
from ruledsl.corpus.formats.annotations import AnnotationFaults
from ruledsl.corpus.inputs import find_files, open_input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.reading import documents_of
from ruledsl.corpus.skipping import Invalid
from tests.corpus.annotated import ABSTRACT, FACTS, SAMPLES, SPANS, TEXT, TITLE
from tests.parses import conllu


def documents(path, skip=False, encoding=None):
    invalid, faults = Invalid(skip), AnnotationFaults(skip)
    found = list(
        documents_of(open_input(str(path), encoding), ReadOptions(encoding=encoding), invalid, faults)
    )
    invalid.warn()
    faults.warn()
    return found


@pytest.fixture
def sample(write):
    write("d1.txt", TEXT)
    return lambda name, old="", new="": write(name, SAMPLES[name].replace(old, new))


def workbook(rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def archive(*parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as packed:
        for part in parts:
            packed.writestr(*part)
    return stream.getvalue()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_format_gives_the_same_document(sample, name, line_end):
    [document] = documents(sample(name, "\n", line_end))
    assert document.id == "d1"
    assert " ".join(section.text for section in document.sections) == TEXT
    assert [span[:4] for span in document.spans] == SPANS
    assert document.relations == FACTS
    if len(document.sections) > 1:
        assert [each[:3] for each in document.sections] == [(TITLE, 0, "title"), (ABSTRACT, 19, "abstract")]


@pytest.mark.parametrize("name", ["d1.pubtator", "d1.xml", "d1.json"])
def test_the_content_tells_the_format(write, name):
    for path, encoding in (("a.txt", None), ("a", "utf-16")):
        [document] = documents(write(path, SAMPLES[name].encode(encoding or "utf-8-sig")), encoding=encoding)
        assert document.relations == FACTS


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("d1.pubtator", "\t0\t4", "\t1\t5", r":3: the mention is `Zinc`, but .* is `inc `"),
        ("d1.pubtator", "\t0\t4", "\tx\t4", ":3: `x` is not an offset"),
        ("d1.pubtator", "\t0\t4", "\t0\t400", ":3: the offsets 0 to 400 are not within"),
        ("d1.pubtator", "d1\t0\t4", "d2\t0\t4", ":3: this line is not under the title"),
        ("d1.pubtator", "\t0\t4\t", " 0 4 ", ":3: this line is not a title"),
        ("d1.ann", "0 4", "4 0", ":1: there are no words from offset 4 to 0"),
        ("d1.ann", "0 4", "-1 4", ":1: `-1` is not an offset"),
        ("d1.xml", 'length="4"', 'length="3"', ":4: annotation `1` of document `d1`: the mention is `Zinc`"),
        ("d1.json", '"length": 4', '"length": 3', ":1: annotation `1` of document `d1`"),
        ("d1.jsonl", '"end": 4,', '"end": 4.5,', ":1: `4.5` is not an offset"),
        ("d1.jsonl", '"end": 4,', "", ":1: an entity has no `end`"),
        ("d1.csv", '""end"": 4,', '""end"": 99,', ":2: the offsets 0 to 99"),
    ],
)
def test_a_bad_mention_is_located_or_left_out_alone(sample, name, old, new, message):
    path = sample(name, old, new)
    with pytest.raises(RuledslError, match=name + message):
        documents(path)
    with pytest.warns(RuledslWarning) as caught:
        [document] = documents(path, skip=True)
    assert "skipped 1 invalid annotation" in str(caught[0].message)
    assert [span[:4] for span in document.spans] == SPANS[1:]


def test_ids_that_no_mention_has_get_one_warning(write):
    text = SAMPLES["d1.pubtator"] + "d1\tCID\tC1\tD8\nd1\tCID\tC9\tD1\tNovel\n" + SAMPLES["d1.pubtator"]
    with pytest.warns(RuledslWarning, match=r"^2 relation.*a.txt:9: `D8`") as caught:
        first, second = documents(write("a.txt", text))
    assert (len(caught), len(first.relations), second.relations) == (1, 4, FACTS)


@pytest.mark.parametrize("start", [3, 5])
def test_spaces_after_a_title_count_if_the_offsets_say_so(write, start):
    [document] = documents(write("a", f"7|t|Hi  \n7|a|Zinc  \n7\t{start}\t{start + 4}\tZinc\tX  \n"))
    assert (document.sections[1].start, document.spans[0][:3]) == (start, (start, start + 4, "X"))


def test_pubtator_has_no_id_for_minus_one(write):
    [document] = documents(write("a", "7|t|a b c\n7\t0\t1\ta\tX\t-1\n7\t2\t3\tb\tX\tD1|-1\n7\t4\t5\tc\tX\n"))
    assert [span.id for span in document.spans] == ["", "D1", ""]


def test_brat_has_discontinuous_spans_events_and_notes(write):
    write("a.txt", "Left\r\nand right lung fail.")
    lines = [
        "T1\tOrgan 0 4;15 19\tLeft lung",
        "T2\tFailure 20 24\tfail",
        "E1\tFailure:T2 Theme:T1",
        "A1\tNegation E1",
        "#1\tAnnotatorNotes T1\tsure?",
        "R1\tAffects Arg2:T1 Arg1:E1\t",
    ]
    [document] = documents(write("a.ann", "\n".join(lines)))
    assert document.spans[:2] == [(0, 20, "Organ", "T1", "entity"), (21, 25, "Failure", "T2", "entity")]
    assert document.relations == [("T2", "Affects", "T1")]
    with pytest.raises(RuledslError, match=r"b\.ann: .*no file .*b\.txt"):
        documents(write("b.ann", ""))


@pytest.mark.parametrize(
    "relation",
    [
        {"infons": {"relation": "CID", "Chemical": "C1", "Disease": "D1"}},
        {"infons": {"entity2": "D1", "entity1": "C1", "type": "CID", "novel": "No"}},
        {"infons": {"role1": {"identifier": "C1"}, "role2": "Disease|D1", "type": "CID"}},
    ],
)
def test_bioc_relations_by_their_infons(write, relation):
    document = json.loads(SAMPLES["d1.json"])["documents"][0] | {"relations": [relation]}
    for text in (json.dumps({"PubTator3": [document] * 2}), f"{json.dumps(document)}\n" * 2):
        assert [each.relations for each in documents(write("a.json", text))] == [[("C1", "CID", "D1")]] * 2


@pytest.mark.parametrize("entity", ['"secret"', 'SYSTEM "secret.txt"'])
def test_xml_entities_are_not_expanded(sample, write, entity):
    write("secret.txt", "secret")
    text = SAMPLES["d1.xml"].replace('SYSTEM "BioC.dtd"', f"[<!ENTITY e {entity}>]").replace("heals", "&e;")
    with pytest.raises(RuledslError, match=r"a\.xml:4: XML entities are not expanded"):
        documents(write("a.xml", text))


def test_records_keep_their_ids_and_fields(write):
    records = [
        {"doc_id": "x", "text": "A."},
        {"_id": {"$oid": "y"}, "Title": "e\u0301", "year": 2020, "entities": ["a"], "text": "B."},
        {"id": 7, "text": "", "sentence": "C.", "relations": []},
    ]
    found = documents(write("a.jsonl", "\n".join(map(json.dumps, records))))
    assert [(each.id, each.sections[0].text, each.meta, each.relations) for each in found] == [
        ("x", "A.", {}, None),
        ("y", "B.", {"title": "é", "year": "2020", "entities": '["a"]'}, None),
        ("7", "C.", {}, []),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text,year\n1,"A,  ""b""\n{c, d}",2020\n'),
        (
            "a.csv",
            '\ufeffNotes;;\r\n\r\nYear; ID ;Text\r\n;;\r\n2020;1;"A,  ""b""\r\n{c, d}"\r\nYear;ID;Text\r\n',
        ),
        ("a.tsv", 'Doc ID\ttext\tyear\n1\t"A,  ""b""\n{c, d}"\t2020\n'),
        ("a", 'id,text,year\n1,"A,  ""b""\n{c, d}",2020\n'),
        ("a.xlsx", workbook([["Notes"], [], ["ID", "Text", "Year"], [1, 'A,  "b"\n{c, d}', 2020]])),
    ],
    ids=range(5),
)
def test_tables_as_people_save_them(write, name, content):
    [row] = documents(write(name, content))
    assert (row.id, row.sections[0].text, row.meta) == ("1", 'A,  "b"\n{c, d}', {"year": "2020"})


def test_a_lone_column_may_have_commas_and_quote_marks(write):
    found = documents(write("a.csv", 'sentence\nA, b.\n"No," I said.\nC.\n'))
    assert [(each.line, each.sections[0].text) for each in found] == [
        (2, "A, b."),
        (3, '"No," I said.'),
        (4, "C."),
    ]


def test_a_large_table_is_not_held(write, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 10_000)
    given = open_input(str(write("a.csv", "id,text\n" + f'1,"{"word " * 400}"\n' * 2000)), None)
    tracemalloc.start()
    count = sum(1 for _ in documents_of(given, ReadOptions(), Invalid(False), AnnotationFaults(False)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 500_000) == (2000, True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"%PDF-1.7\n", "a PDF file.*pdftotext"),
        ("a.pdf", b"", "a PDF file"),
        ("a.txt", rb"{\rtf1\ansi Zinc heals.}", "an RTF file.*pandoc"),
        ("a.xlsx", archive(("[Content_Types].xml", ""), ("word/document.xml", "")), "a Word file.*pandoc"),
        ("a", archive(("mimetype", "application/vnd.oasis.opendocument.text")), "an ODT file.*pandoc"),
        ("a.md", b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le"), "an old Word file.*soffice"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + "Workbook".encode("utf-16-le"), "save it as .xlsx"),
        ("a.xml", "<PubmedArticleSet/>", "not BioC"),
        ("a.csv", "id,body\n1,Hi\n", "no column is named `text` or `sentence`"),
    ],
    ids=range(9),
)
def test_other_formats_are_refused_by_name(write, name, content, message):
    with pytest.raises(RuledslError, match=f"(?s){name}: .*{message}"):
        read(write(name, content))


def test_a_folder_gives_its_corpus_files_once(sample, write, tmp_path):
    wanted = [*map(sample, SAMPLES), write("b.md", "Hi"), write("c.HTML", "Hi")]
    write("triples.tsv", "subject\trelation\tobject\tsentence\n")
    write("years.csv", "id,year\n")
    write("package.json", '{"name": "x"}')
    with pytest.warns(RuledslWarning, match="left out 3 file"):
        assert find_files([tmp_path]) == sorted(map(str, wanted))
    assert find_files([tmp_path / "d1.txt", tmp_path / "d1.ann"]) == [str(tmp_path / "d1.ann")]


def test_files_that_share_a_name_are_named_by_their_paths(write):
    paths = [write(name, conllu("Hi/0/root")) for name in ("a/x.conllu", "b/x.conllu", "b/y.conllu")]
    assert read(paths).sentences["doc_id"].to_list() == [str(paths[0]), str(paths[1]), "y.conllu"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_documents_or_a_located_error(sample, write, name):
    rng, refused = random.Random(0), 0
    pieces = [*'\t\n\r |;:,"<>&{}[]-09é\0', "", "null", "[]", "{}", "9" * 30, "\\ud800", "1e999"]
    for _ in range(250):
        text = SAMPLES[name]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 1, 2, 12]) :]
        try:
            for document in documents(write(name, text), skip=rng.random() < 0.5):
                assert all(0 <= span.start < span.end for span in document.spans)
        except RuledslError as error:
            refused += 1
            assert error.file.endswith(name)
    assert 0 < refused < 250


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["d1.json", "d1.jsonl"])
def test_json_values_of_any_kind(write, name):
    def changed(value):
        if rng.random() < 0.04:
            return rng.choice([None, 3, -1.5, True, "x", [], {}, [1], [{}], {"a": []}])
        if isinstance(value, dict):
            return {key: changed(each) for key, each in value.items() if rng.random() > 0.02}
        return [*map(changed, value)] if isinstance(value, list) else value

    rng = random.Random(0)
    for _ in range(300):
        try:
            for each in documents(write(name, json.dumps(changed(json.loads(SAMPLES[name])))), skip=True):
                assert all(isinstance(part, str) for fact in each.relations or () for part in fact)
                assert all(isinstance(section.text, str) for section in each.sections)
        except RuledslError as error:
            assert error.file.endswith(name)


def mentions(corpus):
    rows = corpus.spans.frame.select("first", "last", "type", "id").rows()
    return [(corpus.begin[first], corpus.end[last], *rest) for first, last, *rest in rows]


@pytest.mark.model
def test_a_corpus_has_the_sections_and_mentions(cli, sample, write):
    corpus = read(sample("d1.pubtator"))
    assert corpus.sentence_field("section").strings().to_list() == ["title", "abstract"]
    assert mentions(corpus) == SPANS
    assert mentions(read(pl.read_ndjson(sample("d1.jsonl")))) == SPANS
    found = cli("extract", "std:paper", "-", "--format", "jsonl", stdin=SAMPLES["d1.pubtator"])
    assert json.loads(found.out.splitlines()[0])["doc_id"] == "d1"


@pytest.mark.model
def test_records_may_share_a_document(write):
    frame = pl.DataFrame(
        {"id": ["s1", "s2"], "doc_id": ["d", "d"], "sentence": ["Hi.", "Bye."], "Year": [1, None]}
    )
    corpus = read(frame)
    assert corpus.sentences.select("doc_id", "sentence_id").rows() == [("d", "s1"), ("d", "s2")]
    assert corpus.column("meta.year").strings().to_list() == ["1", "1", "", ""]


@pytest.mark.parametrize(
    ("name", "count", "facts"), [("cdr-dev.pubtator", 500, 1012), ("semeval-train.jsonl", 8000, 6590)]
)
def test_public_corpora_read(data, name, count, facts):
    with warnings.catch_warnings(action="error"):
        found = documents(data / "documents" / name)
    assert (len(found), sum(len(each.relations) for each in found)) == (count, facts)


@pytest.mark.model
def test_discontinuous_mentions_with_the_same_ends_stay_apart_when_stored(write, cli, tmp_path):
    write("a.txt", "Zinc eases pain in the left and right knee.")
    lines = [
        "T1\tDrug 0 4\tZinc",
        "T2\tSign 11 15;23 27;38 42\tpain left knee",
        "T3\tSign 11 15;32 42\tpain right knee",
        "R1\teases Arg1:T1 Arg2:T3",
    ]
    rules = write("a.rules", "rule r: a[is Drug] <nsubj v >dobj b[is Sign] -> extract (a, v, b)")
    path = write("a.ann", "\n".join(lines))
    for stored in (tmp_path / "b.parquet", tmp_path / "c.conllu"):
        assert cli("parse", path, "-o", stored).status == 0
        found = [
            json.loads(row) for row in cli("extract", rules, stored, "--format", "jsonl").out.splitlines()
        ]
        assert [(row["object"], row["object_id"]) for row in found] == [
            ("pain in the left and right knee", name) for name in ("T2", "T3")
        ]
        assert "1 labelled, 2 extracted, 1 correct" in cli("evaluate", rules, stored).out
        path = stored
