"""std:facts and std:clauses on Universal Dependencies trees."""

from pathlib import Path

import numpy as np
import pytest

import ruledsl
from ruledsl.compiler.loading import bundled

STYLES = ["std:facts", "std:clauses"]
FEATURES = {"Fin": "VerbForm=Fin", "Past": "Tense=Past|VerbForm=Fin"}
TREEBANKS = {"en": "en_ewt-ud-dev", "de": "de_gsd-ud-dev", "es": "es_pud-ud-test", "zh": "zh_pud-ud-test"}
BLOCKS = Path(__file__).with_name("ud.txt").read_text("utf-8").split("\n\n")[1:]
CASES = [[line for line in block.splitlines() if line[0] != "#"] for block in BLOCKS]
DENIAL = "Zinc/NOUN/4/nsubj does/AUX/4/aux not/PART/4/advmod cure/VERB/0/root colds/NOUN/4/obj"


@pytest.fixture(scope="module", params=STYLES)
def style(request):
    return request.param[len("std:")], ruledsl.load(request.param)


@pytest.fixture
def conllu(tmp_path):
    def write(*trees):
        lines, path = [], tmp_path / "trees.conllu"
        for tree in trees:
            for number, word in enumerate(tree.split(), 1):
                text, pos, head, label, *feats = word.split("/")
                form, _, lemma = text.partition("=")
                feats = "|".join(FEATURES.get(each, each) for each in (feats or ["_"])[0].split("|"))
                lines.append(f"{number}\t{form}\t{lemma or form}\t{pos}\t_\t{feats}\t{head}\t{label}\t_\t_\n")
            lines.append("\n")
        path.write_text("".join(lines), "utf-8")
        return path

    return write


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(w.split("/")[0] for w in case[0].split()))
def test_a_tree_gives_its_triples(style, conllu, case):
    (letter, rules), (language, tree) = style, case[0].split(" ", 1)
    rows = rules.extract(conllu(tree), language=language)
    found = [" | ".join(filter(None, (row.subject, row.relation, row.object, row.negated))) for row in rows]
    expected = [triple for styles, triple in (line.split(" ", 1) for line in case[1:]) if letter in styles]
    assert sorted(found) == sorted(expected)


def test_the_word_lists_have_the_same_names():
    def names(module):
        symbols = ruledsl.load(module).program.names.symbols.values()
        return {each.name for each in symbols if not each.private}

    lists = [name for name in bundled() if name.startswith("std:words-")]
    assert [names("std:words-other") - names(each) for each in lists] == [set()] * len(lists)


def test_the_fields_are_filled(style, conllu):
    tree = (
        "Ana/PROPN/2/nsubj dice=decir/VERB/0/root/Fin que/SCONJ/6/mark Luis/PROPN/6/nsubj "
        "quizá/ADV/6/advmod vende/VERB/2/ccomp/Fin pan/NOUN/6/obj"
    )
    [row] = (row for row in style[1].extract(conllu(tree), language="es") if row.subject == "Luis")
    assert (row.relation, row.hedge, row.attributed_to) == ("quizá vende", "quizá", "Ana")


def test_the_adjuncts_of_a_clause_are_a_field(conllu):
    tree = (
        "En/ADP/2/case 1990/NUM/5/obl ,/PUNCT/2/punct Ana/PROPN/5/nsubj vendió/VERB/0/root/Fin "
        "pan/NOUN/5/obj a/ADP/8/case Luis/PROPN/5/obl en/ADP/10/case Lugo/PROPN/5/obl"
    )
    [row] = ruledsl.load("std:clauses").extract(conllu(tree), language="es")
    assert (row.object, row.adjuncts) == ("pan a Luis", "En 1990 , en Lugo")


@pytest.mark.parametrize(("language", "advice"), [(None, "--language"), ("nl", "std:words-en")])
def test_a_corpus_whose_negation_cannot_be_seen_is_refused(style, conllu, language, advice):
    unmarked = DENIAL.replace("/root", "/root/Fin")
    for trees in [DENIAL], [unmarked] * 100:
        with pytest.raises(ruledsl.RuledslError, match="negation can't be seen") as error:
            style[1].extract(conllu(*trees), language=language)
        assert advice in error.value.hint


def test_an_unknown_language_is_warned_of(style, conllu):
    with pytest.warns(ruledsl.RuledslWarning, match="only main clauses"):
        rows = style[1].extract(conllu(DENIAL.replace("/advmod", "/advmod/Polarity=Neg")))
    assert rows.tuples() == [("Zinc", "does not cure", "colds")]


@pytest.mark.filterwarnings("error:.*word list")
def test_a_treebanks_name_gives_its_language(style, conllu, tmp_path):
    path = conllu(DENIAL).rename(tmp_path / "en_mine-ud-dev.conllu")
    assert [row.negated for row in style[1].extract(path)] == ["not"]


@pytest.mark.model("es_core_news_md")
def test_a_model_gives_its_language(style):
    rows = style[1].extract(text="El alcalde dijo que la ciudad no tiene agua.", model="es_core_news_md")
    assert ("la ciudad", "no tiene", "agua") in rows.tuples()


def test_tiger_labels_are_refused(style, conllu):
    tree = "Uwe/PROPN/2/sb kennt/VERB/0/ROOT Eva/PROPN/2/oa nicht/PART/2/ng"
    with pytest.raises(ruledsl.RuledslError, match="has TIGER"):
        style[1].extract(conllu(tree), language="de")


def test_each_corpus_gets_the_definitions_of_its_scheme(style, conllu):
    spacy = DENIAL.replace("advmod", "neg").replace("/obj", "/dobj").replace("root", "ROOT")
    rows = style[1].extract([ruledsl.read(conllu(tree)) for tree in (DENIAL, spacy)], language="en")
    assert [(row.relation, row.negated) for row in rows] == [("does not cure", "not")] * 2


def test_the_other_commands_choose_the_same_definitions(cli, conllu):
    path = conllu(DENIAL)
    path.write_text("# triple = Zinc | does not cure | colds\n" + path.read_text("utf-8"), "utf-8")
    assert ruledsl.evaluate("std:facts", path, "exact", language="en").f1 == 1
    assert "does not cure" in cli("explain", "std:facts", path, "--language", "en").out
    assert cli("check", "std:clauses", "--corpus", path, "--language", "en").status == 0
    assert len(ruledsl.search("v >subject s", path, rules="std:facts", language="en")) == 1
    chosen = ruledsl.select("std:clauses", path, match="exact", language="en")
    assert "rule clause" in chosen.text()


@pytest.mark.parametrize("language", TREEBANKS)
def test_every_triple_of_a_negated_verb_keeps_its_negation(data, style, language):
    corpus = ruledsl.read(data / f"treebanks/{TREEBANKS[language]}.conllu", language=language)
    form, dep, feats = (corpus.column(name).strings().to_list() for name in ("form", "dep", "feats"))
    rules, checked = style[1].suited(corpus), 0
    for outcome in rules.ruleset.run(corpus):
        if "v" not in outcome.rule.premise.variables:
            continue
        for row, verb in enumerate(outcome.matches["v"].tolist()):
            clause = corpus.head[verb] if dep[verb] == "cop" else verb
            adverbs = (
                each for each in np.flatnonzero(corpus.head == clause) if dep[each] in ("advmod", "aux")
            )
            negations = [form[each] for each in (verb, *adverbs) if "=Neg" in feats[each]]
            if negations:
                one = outcome._replace(matches=outcome.matches.take(np.array([row])), suppressed={})
                for triple in rules.ruleset.triples(corpus, [one]).frame.iter_rows(named=True):
                    text = " ".join(triple[slot] for slot in ("subject", "relation", "object"))
                    assert all(word in text for word in negations), triple
                    checked += 1
    assert checked > 20
