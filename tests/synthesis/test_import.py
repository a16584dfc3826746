import json

import pytest

import ruledsl
from ruledsl.syntax.keywords import keywords
from tests.parses import conllu


def node(name, attributes=None, left=None, operator=">"):
    tie = {"LEFT_ID": left, "REL_OP": operator} if left else {}
    return {"RIGHT_ID": name, "RIGHT_ATTRS": attributes or {}, **tie}


SVO = [
    node("verb", {"LEMMA": "cause"}),
    node("b", {"DEP": "dobj"}, "verb"),
    node("a", {"DEP": "nsubj"}, "verb"),
    node("kind", {"DEP": {"IN": ["amod", "compound"]}}, "b"),
]
CORPUS = conllu("Smoke/2/nsubj causes/0/ROOT/VERB/cause lung/4/compound cancer/2/dobj")


def test_imported_rules_are_checked_formatted_and_extract(cli, write, tmp_path):
    rules = tmp_path / "my.rules"
    assert cli("import", write("p.json", "\ufeff" + json.dumps({"CAUSE": [SVO]})), "-o", rules).status == 0
    assert not ruledsl.check(rules)
    assert cli("fmt", "--check", rules).status == 0
    assert "Distinct" not in rules.read_text()
    [triples] = ruledsl.load(rules).stream(write("a.conllu", CORPUS), ruledsl.corpus.options.ReadOptions())
    assert triples.texts() == [("Smoke", "causes", "lung cancer")]


def test_odd_names_and_labels(cli, write):
    odd = [
        node("path", {"TAG": "Q!", "POS": ""}),
        node("_", {"DEP": "and"}, "path"),
        node("1 é\n", {}, "_", "."),
    ]
    patterns = {"is a\n": [odd, SVO], "is_a_2": [SVO[:2]], "rule": SVO[:1], "²": [SVO[:3]], "": [SVO[:1]]}
    result = cli("import", "-", stdin=json.dumps(patterns))
    assert ruledsl.loads(result.out).names == ("is_a", "is_a_3", "is_a_2", "rule_", "pattern_²", "pattern")
    assert 'labels {"Q!", "and"}' in result.out
    assert not [each for each in ruledsl.check(write("a.rules", result.out)) if each.severity == "error"]


def test_any_keyword_may_name_a_pattern_a_node_or_a_label():
    patterns = {word: [node(word), node("x", {"DEP": word}, word)] for word in keywords()}
    patterns |= {f"{word}2": [node("x"), node(word, {"LOWER": word}, "x", ">++")] for word in keywords()}
    with pytest.warns(ruledsl.RuledslWarning, match="no known scheme"):
        names = ruledsl.loads(ruledsl.import_patterns(patterns)).names
    assert len(names) == len(patterns) and {"has", "path_"} <= set(names)


def test_a_rule_says_where_distinct_nodes_matter(cli):
    pattern = [node("v"), node("x", {"DEP": "conj"}, "v"), node("y", {"POS": "NOUN"}, "v")]
    result = cli("import", "-", stdin=json.dumps({"two": [pattern]}))
    assert "# Distinct nodes: spaCy also matches where one word is both x and y." in result.out
    assert "two nodes of two" in result.err


@pytest.mark.parametrize(
    ("attributes", "named"),
    [
        ({"_": {"is_drug": True}}, "is_drug"),
        ({"OP": "!"}, "OP"),
        ({"ENT_KB_ID": "Q1"}, "ENT_KB_ID"),
        ({"LEMA": "x"}, "did you mean LEMMA"),
        ({"TEXT": {"REGEX": "a(?!b)"}}, "look-around"),
        ({"TEXT": {"REGEX": r"(a)\1"}}, "back-reference"),
        ({"TEXT": {"REGEX": "("}}, "invalid"),
        ({"TEXT": {"LIKE": "a"}}, "LIKE"),
        ({"TEXT": ["a"]}, "expected a string"),
        ({"TEXT": "\ud800"}, "Unicode"),
        ({"TEXT": "\n"}, "white-space"),
        ({"IS_SPACE": True}, "white-space"),
        ({"IS_TITLE": "true"}, "IS_TITLE"),
        ({"LENGTH": {">": float("nan")}}, "LENGTH"),
        ({"MORPH": {"IS_SUPERSET": ["A=b|C=d"]}}, "one value an item"),
        ({"LOWER": {"FUZZY": "x" * 300}}, "too many"),
    ],
)
def test_what_is_left_is_refused_by_name(cli, write, tmp_path, attributes, named):
    file = write(
        "p.json", json.dumps({"GOOD": [SVO], "BAD": [SVO, [node("v"), node("drug", attributes, "v")]]})
    )
    result = cli("import", file, "-o", tmp_path / "out.rules")
    assert result.status == 2
    assert 'pattern 2 of "BAD": node "drug"' in result.err
    assert named in result.err
    assert not (tmp_path / "out.rules").exists()
    rest = cli("import", file, "--skip-invalid")
    assert ruledsl.loads(rest.out).names == ("GOOD", "BAD")
    assert named in rest.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{\n'a': []}", "p.json:2: this is not JSON"),
        ("{}", "no patterns"),
        ("3", "expected"),
        ('{"a": [], "a": []}', "twice"),
        ("[" * 100_000, "nests"),
        ('{"a": [[{"LOWER": "x"}]]}', "RIGHT_ID"),
        ('{"a": [[]]}', "one or more nodes"),
        (json.dumps([node("a"), node("b", {}, "c")]), "LEFT_ID"),
        (json.dumps([node("a"), node("b", {}, "a", "~")]), "REL_OP"),
        (json.dumps([node("a", {"LENGTH": {">": 10**7}})]), 'pattern "p": invalid regex'),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_files(cli, write, content, cause):
    result = cli("import", write("p.json", content))
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_the_input_is_never_replaced(cli, write):
    file = write("p.json", json.dumps(SVO))
    assert cli("import", file, "-o", file).status == 2


def test_a_flag_takes_yes_or_no(write):
    [found] = ruledsl.check(write("a.rules", "rule r: n[is_title=True] -> extract (n, n, n)"))
    assert (found.code, found.fix) == ("unknown-attribute", "yes")


def test_a_stored_corpus_has_the_columns_that_attributes_follow_from(cli, write, tmp_path):
    text = conllu("Acme/0/ROOT/X/a/Number=Sing").replace("\t_\n", "\tNER=B-ORG\n")
    ruledsl.parse([write("a.conllu", text)], tmp_path / "a.parquet")
    for test in ("iob=B", 'feats="Number=Sing"', "first=yes, length=4"):
        assert (
            len(ruledsl.loads(f"rule r: n[{test}] -> extract (n, n, n)").extract(tmp_path / "a.parquet")) == 1
        )
