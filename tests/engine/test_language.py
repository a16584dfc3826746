"""What the language promises, case by case."""

import json
from itertools import permutations, product

import pytest

import ruledsl
from ruledsl.errors import LimitError
from tests.parses import conllu

DENIAL = "Zinc/4/nsubj does/4/aux not/4/neg cause/0/ROOT/VERB rash/4/dobj"
CLAIM = "Zinc/2/nsubj causes/0/ROOT/VERB/cause rash/2/dobj"
SVO = "rule svo: path nsubj dobj -> extract\n"


@pytest.fixture
def read(write):
    return lambda *sentences, **options: ruledsl.read(write("a.conllu", conllu(*sentences)), **options)


@pytest.fixture
def triples(read):
    return lambda rules, *sentences: ruledsl.loads(rules).extract(read(*sentences)).tuples()


def test_figure_1_of_the_paper(data):
    figure = data / "paper/figure1.conllu"
    assert ruledsl.loads(SVO).extract(figure).tuples() == [("causes", "reduced", "lifespan")]
    merged = ruledsl.loads(SVO + "rule np priority 1: path (nn | amod) -> merge")
    assert merged.extract(figure).tuples() == [("Heart attack causes", "reduced", "average lifespan")]


@pytest.mark.parametrize("before", ["", "rule m: path (aux | neg) -> merge", "rule d: n[dep=neg] -> drop n"])
def test_unless_sees_through_merges_and_drops(triples, before):
    rules = f"{before}\nrule r: s <nsubj v >dobj o unless v >neg _ -> extract (s, v, o)"
    assert triples(rules, DENIAL, CLAIM) == [("Zinc", "causes", "rash")]


def test_maybe_leaves_its_name_empty(read):
    rows = ruledsl.search("v >nsubj s maybe v >neg n", read(CLAIM, DENIAL))
    assert [(row.v, row.n) for row in rows] == [("causes", None), ("cause", "not")]


def test_the_order_of_rules_and_choices_never_matters(read):
    corpus, outputs = read(DENIAL, CLAIM), []
    for choice in "aux | neg", "neg | aux":
        lines = [
            SVO,
            f"rule m: path ({choice}) -> merge\n",
            "rule l: s <nsubj v >dobj o -> extract (s, v.lemma, o)\n",
        ]
        outputs += [list(ruledsl.loads("".join(order)).extract(corpus)) for order in permutations(lines)]
    assert all(output == outputs[0] for output in outputs)
    assert [(row.relation, row.rules) for row in outputs[0]] == [
        ("does not cause", ["l", "svo"]),
        ("cause", ["l"]),
        ("causes", ["svo"]),
    ]


def test_overlapping_merges_unite(triples):
    rules = SVO + "rule a: x[form=bone] <nn y -> merge\nrule b: x[form=marrow] <nn y -> merge"
    sentence = "bone/2/compound marrow/3/compound failure/4/nsubj causes/0/ROOT anemia/4/dobj"
    assert triples(rules, sentence) == [("bone marrow failure", "causes", "anemia")]


def test_a_merged_node_keeps_its_heads_edges_and_attributes(triples):
    rules = "rule m: path amod -> merge\nrule r: s[lemma=acid] <nsubj v >dobj o -> extract (s, v, o)"
    sentence = "folic/2/amod acid/3/nsubj treats/0/ROOT anemia/3/obj"
    assert triples(rules, sentence) == [("folic acid", "treats", "anemia")]


def test_a_label_of_no_scheme_can_be_matched(triples):
    assert triples("rule r: path obl:dose -> extract", "take/0/root two/1/obl:dose") == [
        ("take", "obl:dose", "two")
    ]


def test_priority_alone_removes_nothing_and_overrides_does(triples):
    long = "rule long priority 5 {}: s <nsubj v >dobj o and v >neg n -> extract (s, n v, o)"
    assert len(triples(SVO + long.format(""), DENIAL)) == 2
    assert triples(SVO + long.format("overrides svo"), DENIAL, CLAIM) == [
        ("Zinc", "not cause", "rash"),
        ("Zinc", "causes", "rash"),
    ]


def test_a_link_shares_a_subject_and_a_path_merge_ignores_it(triples):
    link = "rule l: s <nsubj v >conj+ w -> link w >nsubj s\n"
    sentence = "Zinc/2/nsubj heals/0/ROOT and/2/cc causes/2/conj rash/4/dobj"
    assert triples(SVO + link, sentence) == [("Zinc", "causes", "rash")]
    assert triples(SVO + link + "rule m: path nsubj dobj -> merge", sentence) == [("Zinc", "causes", "rash")]


def test_a_word_that_is_labelled_as_punctuation_stays_in_its_phrase(triples):
    sentence = "it/2/nsubj is/0/ROOT n’t/2/punct */2/punct"
    rule = "rule r: s <nsubj v -> extract (s, phrase(v except s), v)"
    assert triples(rule, sentence) == [("it", "is n’t", "is")]


def test_a_phrase_loses_outer_punctuation_but_no_half_of_a_pair(triples):
    sentence = (
        'the/2/det factor/7/nsubj (/4/punct TNF/2/appos )/4/punct ,/2/punct means/0/ROOT "/9/punct '
        'pain/7/dobj "/9/punct ./7/punct'
    )
    rules = "rule r: s <nsubj v >dobj o -> extract (phrase(s), phrase(v without nsubj), phrase(o))"
    assert triples(rules, sentence) == [("the factor ( TNF )", 'means " pain "', "pain")]


def test_a_quotation_mark_that_heads_a_phrase_needs_its_partner(triples):
    rules = "rule r: s <nsubj v >dobj o -> extract (phrase(s), v, phrase(o))"
    sentence = "«/4/nsubj Emma/1/flat »/4/punct has/0/ROOT «/4/dobj"
    assert triples(rules, sentence) == [("Emma", "has", "«")]


def test_enhanced_edges_are_matched_on_request(write):
    rows = [
        "1 Zinc 2 nsubj 2:nsubj|3:nsubj",
        "2 heals 0 root 0:root",
        "3 causes 2 conj 2:conj",
        "4 rash 3 obj 3:obj",
    ]
    path = write(
        "e.conllu", "".join("{}\t{}\t_\t_\t_\t_\t{}\t{}\t{}\t_\n".format(*row.split()) for row in rows)
    )
    assert ruledsl.loads(SVO).extract(path).tuples() == []
    assert ruledsl.loads(SVO).extract(path, enhanced=True).tuples() == [("Zinc", "causes", "rash")]


def test_a_whole_contraction_shows_its_surface_form(write):
    rows = ["1 geht 0 root", "2-3 zum _ _", "2 zu 4 case", "3 dem 4 det", "4 Arzt 1 obl"]
    path = write(
        "de.conllu", "".join("{}\t{}\t_\t_\t_\t_\t{}\t{}\t_\t_\n".format(*row.split()) for row in rows)
    )
    rules = ruledsl.loads("rule r: v >obl o >case c -> extract (v c, phrase(o), phrase(o without case))")
    assert rules.extract(path).tuples() == [("geht zum", "zum Arzt", "Arzt")]


def test_a_repeated_sentence_gives_a_triple_each_time(read):
    rows = ruledsl.loads(SVO).extract(read(*[CLAIM] * 1000))
    assert len({row.sentence_id for row in rows}) == len(rows) == 1000


@pytest.mark.parametrize("premise", ["a >_+ b >_+ c >_+ d", "path _+ _+ _+", "a (>_ | <_){2,} b (>_ <_?)+ c"])
def test_an_explosion_stops_and_names_rule_sentence_and_limit(read, premise):
    corpus = read(CLAIM, " ".join(f"w/{i}/dep" for i in range(1000)))
    with pytest.raises(LimitError, match=r"`wild` .* 2,000,000 .* sentence 2"):
        ruledsl.loads(f"rule wild: {premise} -> merge").extract(corpus)


@pytest.mark.parametrize(
    ("premise", "count"),
    [
        ("h >amod d", 1326),
        ("s <nsubj v >obj o", 665),
        ("s[pos=PRON] <nsubj v[pos=VERB, lemma=have] >obj o[pos=NOUN]", 80),
        ("v[lemma=announce] >nsubj s", 6),
        ("s <nsubj v >obl o >case c", 534),
        ("s <nsubj v >obj o >nmod n >case c[lemma=of]", 47),
        ("s <(nsubj | nsubj:pass | csubj) v >(obj | iobj | ccomp | xcomp) o", 1097),
        ("v[pos=VERB] >nsubj s unless v >obj _", 716),
        ("v[lemma=say] >_+ d[pos=PROPN]", 83),
        ("v >nsubj s where s after v", 87),
        ("v[lemma=/.*(ize|ise|ify)/] >obj o", 13),
        ("a <amod h >amod b", 254),
    ],
)
def test_counts_on_the_english_treebank(data, premise, count):
    assert len(ruledsl.search(premise, data / "treebanks/en_ewt-ud-dev.conllu")) == count


def test_offsets_lead_back_to_the_slots(cli, examples):
    rows = [
        json.loads(line)
        for line in cli("extract", "std:paper", examples / "health.conllu", "--format=jsonl").out.splitlines()
    ]
    assert len(rows) > 100
    for row, slot in product(rows, ["subject", "relation", "object"]):
        if row[f"{slot}_start"] is not None:
            source, words = row["sentence"][row[f"{slot}_start"] : row[f"{slot}_end"]], row[slot].split()
            assert source.startswith(words[0]) and source.endswith(words[-1])
