import json
import random

import pytest

from ruledsl import RuledslError
from ruledsl.corpus.batching import concatenate
from ruledsl.corpus.documents import Document, GivenSpan, Section
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.text.parsing import parse_documents
from tests.corpus.test_layout import SCRAPS

pytestmark = pytest.mark.model


def parsed(*documents, invalid=None):
    return concatenate(list(parse_documents(documents, ReadOptions(), invalid)))


def marked(text, *mentions):
    spans = [GivenSpan(text.index(each), text.index(each) + len(each), "Thing", each) for each in mentions]
    return Document("a", 1, "d", [Section(text)], spans=spans)


def mentions(corpus):
    forms = corpus.column("form").strings().to_list()
    return [forms[first : last + 1] for first, last, *_ in corpus.spans.frame.rows()]


def field(corpus, name):
    return corpus.sentence_field(name).strings().to_list()


def test_sections_meta_and_labels():
    sections = [Section("Zinc and colds", 0, "title", True), Section("Zinc helps. Rest helps too.", 15)]
    corpus = parsed(
        Document(
            "a", 1, "p", sections, {"year": "2020"}, [GivenSpan(27, 31, "Cure", "C1")], [("a", "r", "b")]
        ),
        Document("a", 2, "q", [Section("It works. It does.", whole=True)], relations=[]),
    )
    assert corpus.sentences.select("doc_id", "sentence_id", "sentence_start").rows() == [
        ("p", "p-1", 0),
        ("p", "p-2", 15),
        ("p", "p-3", 27),
        ("q", "q", 0),
    ]
    assert field(corpus, "section") == ["title", "", "", ""]
    assert field(corpus, "block") == ["1", "2", "2", "3"]
    assert field(corpus, "meta") == [json.dumps({"year": "2020"})] * 3 + [""]
    assert field(corpus, "relations") == ['[["a", "r", "b"]]'] * 3 + ["[]"]
    assert corpus.spans.frame.rows() == [(6, 6, "entity", "Cure", "C1")]


def test_a_line_number_never_takes_a_records_id():
    records = [Document("a", n, name, [Section("Hi", whole=True)]) for n, name in enumerate(["", "", "1"], 1)]
    assert parsed(*records).sentences["sentence_id"].to_list() == ["line1", "2", "1"]


def test_tokens_are_split_at_spans():
    text = "  Cafe\u0301  IL-2-induced hyperkalemia  isn't rare."
    corpus = parsed(marked(text, "IL-2", "kalemia ", "hyperkalemia"))
    assert mentions(corpus) == [["IL-2"], ["hyper", "kalemia"], ["kalemia"]]
    assert corpus.sentences["sentence"].to_list() == ["Café IL-2-induced hyperkalemia isn't rare."]


def test_no_sentence_ends_inside_a_span():
    text = "We saw it. They Ran Away\n\nHome was shown. It was long. " * 60
    assert len(parsed(marked(text))) > len(corpus := parsed(marked(text, "it. They Ran Away\n\nHome")))
    assert mentions(corpus) == [["it", ".", "They", "Ran", "Away", "Home"]]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (Document("a", 3, "d", [Section(" ")], relations=[("a", "r", "b")]), "has labels but no words"),
        (Document("a", 3, "d", [Section("Hi")], spans=[GivenSpan(5, 9, "T")]), "from 5 to 9 has no words"),
    ],
)
def test_labels_are_not_lost_silently(document, cause):
    with pytest.raises(RuledslError, match=f"a:3: .*{cause}"):
        parsed(document)
    invalid = Invalid(True)
    assert (len(parsed(document, marked("Hi"), invalid=invalid)), invalid.count) == (1, 1)


def test_layout_leaves_spans_whole():
    text = "AIM: It rose (Fig. 1) (Okafor, 2001) by 5 mg/kg.[2]\n```\nrm\n```\nNot so that:\n- a\n- b"
    corpus = parsed(marked(text, "Okafor", "kg", "rm", "so"))
    assert corpus.sentences["sentence"].to_list()[:3] == ["AIM:", "It rose (Okafor, 2001) by 5 mg/kg.", "rm"]
    assert mentions(corpus) == [["Okafor"], ["kg"], ["rm"], ["so"], ["so"]]


@pytest.mark.filterwarnings("ignore:.*seems to be")
@pytest.mark.parametrize("whole", [False, True])
def test_any_span_of_any_text_is_kept(whole):
    rng, documents = random.Random(0), []
    for number in range(300):
        text = "".join(rng.choices([*SCRAPS, "-5", "<1", "mg/kg", "°C", "DON'T", "/a/b", "www.a.b"], k=30))
        cuts = sorted(rng.choices([at for at, each in enumerate(text) if each.isalnum()], k=4))
        spans = [GivenSpan(cuts[at], cuts[at + 1] + 1, "T", f"{number}-{at}") for at in (0, 2)]
        documents.append(Document("a", number, str(number), [Section(text, whole=whole)], spans=spans))
    corpus = concatenate(list(parse_documents(documents, ReadOptions(model="en_core_web_sm"), None)))
    found = {
        (name, corpus.begin[first], corpus.end[last]) for first, last, *_, name in corpus.spans.frame.rows()
    }
    assert found == {(span.id, span.start, span.end) for each in documents for span in each.spans}
