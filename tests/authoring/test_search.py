import json
import random
import re
from collections import Counter

import pytest

import ruledsl
from ruledsl.authoring import concordance
from tests.parses import conllu
from tests.random_rules import Writer, corpus_of, tree

SVO = "s <nsubj v >dobj o"


@pytest.fixture
def corpus(write):
    return write(
        "a.conllu",
        conllu(
            "Big/2/amod cafés/3/nsubj sell/0/ROOT tea/3/dobj",
            "Cats/2/nsubj sleep/0/ROOT",
            'Shops/2/nsubj sold/0/ROOT/VERB/sell "milk/2/dobj',
        ),
    )


def test_matches_are_marked(cli, corpus):
    assert cli("search", SVO, corpus).out == (
        '1: Big [s: cafés] [v: sell] [o: tea]\n3: [s: Shops] [v: sold] [o: "milk]\n'
    )
    assert cli("search", "path amod", corpus, corpus).out == f"{corpus}:1: [Big] [cafés] sell tea\n" * 2
    assert cli("search", "v[lemma=sleep] >conj* w maybe w >dobj o", corpus).out == "2: Cats [v: [w: sleep]]\n"
    status, out, err = cli("search", "v >conj w", corpus)
    assert (status, out) == (0, "") and "no token has `dep=conj`" in err and err.endswith("0 matches.\n")


def test_colour(cli, corpus, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;32mcafés\x1b[m" in cli("search", SVO, corpus).out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in cli("search", SVO, corpus).out


def test_control_characters_are_replaced(cli, write):
    path = write("odd.conllu", conllu("# sent_id = x\x1b[0m\na\x07/2/nsubj b\x9b/0/ROOT"))
    assert cli("search", "v >nsubj s", path).out == "x\ufffd[0m: [s: a\ufffd] [v: b\ufffd]\n"
    assert "\x9b" not in cli("search", "v >nsubj s", path, "--group-by", "v").out


def test_a_contraction_is_marked_whole(cli, write):
    words = conllu("geh/0/root zu/4/case dem/4/det Arzt/1/obl")
    path = write("de.conllu", words.replace("2\tzu", "2-3\tzum" + "\t_" * 8 + "\n2\tzu"))
    assert cli("search", "n >det d", path).out == "1: geh [d: zum] [n: Arzt]\n"


@pytest.mark.model
def test_raw_text_with_odd_spacing(cli, write):
    path = write("a.txt", "Hello.   The  cafe\u0301\nsells   tea.")
    assert cli("search", SVO, path).out == "2: The [s: café] [v: sells] [o: tea].\n"
    assert "sell\t1" in cli("search", SVO, path, "--group-by", "v.lemma", "--format", "tsv").out


@pytest.mark.filterwarnings("ignore::ruledsl.RuledslWarning")
@pytest.mark.parametrize("seed", range(15))
def test_marks_agree_with_the_table(seed, monkeypatch):
    monkeypatch.setattr(concordance, "_CHUNK_WORDS", 200)
    rng = random.Random(seed)
    premise = rng.choice([Writer(rng).path(), "a >_ b maybe b >_ c", "a >_* b"])
    table = ruledsl.search(premise, corpus_of([tree(rng) for _ in range(10)]))
    names = table.parts[0].names
    expected = []
    for row in table.to_polars().iter_rows(named=True):
        signs = list(row["sentence"])
        for name in (name for name in reversed(names) if row[name]):
            signs[row[f"{name}.start"]] = f"<{name} " + signs[row[f"{name}.start"]]
            signs[row[f"{name}.end"] - 1] += ">"
        expected.append("".join(signs))
    marks = [(f"<{name} ", ">") for name in names]
    chunks = list(table.parts[0].chunks())
    assert [
        line for each in chunks for line in each.marked(each.corpus.sentences["sentence"], marks)
    ] == expected


def test_counts(cli, corpus, examples):
    assert cli("search", SVO, corpus, "--count").out == "2\n"
    assert cli("search", SVO, corpus, corpus, "--count", "--limit", "3").out == "3\n"
    out = cli("search", "v >nsubj s", corpus, "--group-by", "v.lemma", "--limit", "1").out
    assert out.split() == ["count", "share", "v.lemma", "2", "66.7%", "sell"]
    premise, files = "v >dobj o maybe o >det d", [examples / "health.conllu", examples / "exercise.conllu"]
    plain = Counter((row.v, row.d) for row in ruledsl.search(premise, files))
    assert {(v, d): count for v, d, count in ruledsl.count_by(premise, files, "v,d").rows()} == plain


def test_formats(cli, corpus):
    rows = json.loads(cli("search", SVO, corpus, corpus, "--format", "json").out)
    lines = cli("search", SVO, corpus, corpus, "--format", "jsonl").out.splitlines()
    assert rows == list(map(json.loads, lines))
    assert [(row["s"], row["s.start"], row["s.end"]) for row in rows] == [
        ("cafés", 4, 9),
        ("Shops", 0, 5),
    ] * 2
    assert json.loads(cli("search", "v >conj w", corpus, "--format", "json").out) == []
    table = [line.split("\t") for line in cli("search", SVO, corpus, "--format", "tsv").out.splitlines()]
    assert [row[:3] for row in table] == [
        ["s", "v", "o"],
        ["cafés", "sell", "tea"],
        ["Shops", "sold", '"""milk"'],
    ]


def test_the_graph_and_names_of_a_rule_file(cli, corpus, write):
    rules = write("a.rules", "let $trade = sell | buy\nrule search priority -5: path amod -> merge")
    premise = "s <nsubj v[lemma=$trade]"
    assert (
        cli("search", premise, corpus, "--rules", rules, "-n", "1").out == "1: [s: Big cafés] [v: sell] tea\n"
    )
    assert "Big [s: " in cli("search", premise, corpus, "--rules", rules, "--without", "search").out
    assert ruledsl.search(premise, corpus, rules=rules).to_polars()["s", "s.start"].row(0) == ("Big cafés", 0)


def test_a_path_follows_word_order(corpus):
    assert len(ruledsl.search("path >@next", corpus)) == 6


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["v >nsbuj s"], "did you mean `nsubj`"),
        (["v >nsubj"], r"error\[syntax\]"),
        (["v[lemma=$absent]"], "unknown name"),
        ([SVO, "--group-by", "x.lemma"], "its nodes are s, v, o"),
        ([SVO, "--group-by", "v.lema"], "did you mean `v.lemma`"),
        ([SVO, "--only", "r1"], "--rules FILE"),
    ],
)
def test_mistakes(cli, corpus, arguments, told):
    outcome = cli("search", arguments[0], corpus, *arguments[1:])
    assert (outcome.status, outcome.out) == (2, "")
    assert re.search(told, outcome.err)


def test_a_bare_word_is_not_taken_for_a_word_search(cli, corpus):
    assert "'w[lemma=sell]'" in cli("search", "sell", corpus).err
    assert not cli("search", "w[lemma=sell]", corpus).err
    assert not cli("search", "w", corpus, "--group-by", "w.pos").err
