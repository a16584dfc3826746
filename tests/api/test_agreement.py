"""`extract --agree`: the triples that a second model's parse also gives."""

import pytest

import ruledsl
from ruledsl.api.agreement import reparsed
from tests.parses import conllu

pytestmark = pytest.mark.model

MODEL = "en_core_web_sm"
SVO = "rule svo: s <nsubj v >dobj o -> extract (s, v, o)\n"
RIGHT = "Ann/2/nsubj sold/0/ROOT cars/2/dobj"
WRONG = "Yesterday/3/nsubj Bob/3/npadvmod bought/0/ROOT milk/3/dobj"
NOTHING = "It/2/nsubj rained/0/ROOT"


def slots(out):
    return [line.split("\t")[:3] for line in out.splitlines()[1:]]


def test_a_triple_from_a_wrong_parse_is_left_out(cli, write):
    files = write("a.rules", SVO), write("a.conllu", conllu(NOTHING, WRONG, RIGHT, NOTHING))
    header, wrong, right = cli("extract", *files).out.splitlines()
    assert wrong.startswith("Yesterday")
    assert cli("extract", *files, "--agree", MODEL) == (0, f"{header}\n{right}\n", "")


def test_tokens_stay_where_the_model_would_split_them(write):
    split = "Ann/2/nsubj sold/0/ROOT low-cost/4/amod cars/2/dobj"
    corpus = ruledsl.read(write("a.conllu", conllu(RIGHT, split, WRONG)))
    assert ruledsl.loads(SVO).extract(reparsed(corpus, MODEL)).tuples() == [
        ("Ann", "sold", "cars"),
        ("Ann", "sold", "cars"),
        ("Bob", "bought", "milk"),
    ]


def test_a_rule_still_sees_its_document(cli, write):
    rules = "rule then: a[pos=VERB] and b[pos=VERB] where b within 2 sentences of a where a before b"
    files = write("a.rules", f'{rules} -> extract (a, "then", b)'), write("a.txt", "Ann came. Oh! Bob left.")
    _, out, err = cli("extract", *files, "--agree", MODEL)
    assert slots(out) == [["came", "then", "left"]]
    assert "also parsed the text" in err


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("xx_none_sm", "is not installed"),
        pytest.param("de_core_news_sm", "text's language", marks=pytest.mark.model("de_core_news_sm")),
    ],
)
def test_a_model_that_cannot_serve_is_refused(cli, write, model, message):
    status, _, err = cli("extract", write("a.rules", SVO), write("a.txt", "Ann sold cars."), "--agree", model)
    assert status and message in err


def test_the_keyword(write):
    corpus = write("a.conllu", conllu(WRONG, RIGHT))
    assert ruledsl.loads(SVO).extract(corpus, agree=MODEL).tuples() == [("Ann", "sold", "cars")]
