import pytest

import ruledsl
from ruledsl.authoring.fit.misfits import Fit
from ruledsl.compiler.survey import Survey
from tests.compiler.helpers import program
from tests.parses import conllu

UD = "Zinc/2/nsubj works/0/root in/4/case mice/2/obl daily/2/obl:dose well/2/manner/ADVERB ./2/punct"
SPACY = "Zinc/2/nsubj works/0/ROOT in/2/prep mice/3/pobj"
TINY = "Zinc/2/nsubj causes/0/root rash/2/obj"
NO_LEMMAS = "Zinc/2/nsubj/_/_ works/0/root/_/_"


@pytest.fixture
def fit(write):
    def run(text, sentence):
        loaded = program(text)
        return Fit(Survey(loaded, loaded.rules)).misfits(
            ruledsl.read(write("corpus.conllu", conllu(sentence)))
        )

    return run


@pytest.mark.parametrize(
    ("premise", "sentence"),
    [
        ("v >prep >pobj x", UD),
        ("v[dep=pobj]", UD),
        ("v unless v >neg _", UD),
        ("v[has >prep]", UD),
        ("v[not has >neg]", UD),
        ("v >place x -> drop x def place(v, x): v >prep >pobj x rule s: v", UD),
        ("v[not is f] -> drop v def f(v): v[is g] def g(v): v >prep _ rule s: v", UD),
        ("v[is f] -> drop v def f(v): v >nsubj _ unless v >prep _ rule s: v", UD),
        ("v >obl x", SPACY),
        ("v >obl:agent x", SPACY),
    ],
)
def test_a_wrong_scheme_is_named_with_the_right_one(fit, premise, sentence):
    [warning] = fit(f"rule r: {premise} -> drop v", sentence)
    assert (warning.code, warning.severity) == ("wrong-scheme", "warning")
    assert "Universal Dependencies" in warning.message and "spaCy" in warning.message


@pytest.mark.parametrize(
    ("premise", "sentence"),
    [
        ("v >pobj x", TINY),
        ("v >obl x", TINY),
        ("v >(pobj | obl) x", UD),
        ("v >(>prep >pobj | >obl) x", UD),
        ("v >(>prep >pobj | >obl) x", SPACY),
        ("v >prep? >(pobj | /ob./) x", UD),
        ("v[dep!=pobj] >iobj x", UD),
        ("v >obl:dose x >manner _[pos=ADVERB]", UD),
        ("v >pobj x # ruledsl: ignore[wrong-scheme]\n", UD),
        ("v >zzz x # ruledsl: ignore[unknown-label]\n", UD),
        ("v >obl x -> link v >pobj x rule s: v >pobj x", UD),
        ("v[lower=works]", NO_LEMMAS),
        ("v >place x -> drop x def place(v, x): v >prep >pobj x def place(v, x): v >obl x rule s: v", UD),
        ("v >(pobj | place) x -> drop x def place(v, x): v >obl x rule s: v", UD),
        ("v -> drop v def uncalled(v): v[lemma=work] >prep _ rule s: v", NO_LEMMAS),
        ("v[is f] # ruledsl: ignore[missing-column]\n -> drop v def f(v): v[lemma=a] rule s: v", NO_LEMMAS),
    ],
)
def test_no_false_alarm(fit, premise, sentence):
    assert fit(f"rule r: {premise} -> drop v", sentence) == []


def test_a_mismatched_file_is_one_warning(fit):
    [warning] = fit("\n".join(f"rule r{n}: path prep pobj -> merge" for n in range(40)), UD)
    assert "`r4`, and 35 more" in warning.message


def test_a_value_that_nobody_knows_is_an_error(fit):
    errors = fit("rule r: v[pos=verb] >maner x -> merge", UD)
    assert [(each.severity, each.fix) for each in errors] == [("error", "VERB"), ("error", "manner")]


@pytest.mark.parametrize(
    ("test", "column"),
    [("lemma=work", "lemmas"), ("pos!=VERB", "parts of speech"), ("Tense=Past", "features")],
)
def test_a_missing_column(fit, test, column):
    [warning] = fit(f"rule a: v[{test}] -> drop v rule b: v[{test}] -> drop v", NO_LEMMAS)
    assert warning.message == f"the corpus has no {column}; this affects `a`, `b`"
