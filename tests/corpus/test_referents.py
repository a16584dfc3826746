"""What pronouns stand for."""

import pytest

import ruledsl

RULES = "rule r: s[pos=PRON] <(nsubj | nsubjpass) v -> extract (s, v, v, who=referent(s))"


def referents(*given, **options):
    return ruledsl.loads(RULES).extract(*given, **options)["who"]


@pytest.mark.model
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Marie Curie left Warsaw. She studied physics. She won two prizes.", ["Marie Curie"] * 2),
        ("The old bridge crosses two rivers. It opened in 1890.", ["The old bridge"]),
        ("Two rivers cross the plain. They flood in spring.", ["Two rivers"]),
        ("Ann and Bob bought a farm. They grow wheat.", ["Ann and Bob"]),
        ("The University of Oslo grew quickly. It built a library.", ["The University of Oslo"]),
        ("The king met the queen. She wore a crown.", ["the queen"]),
        ("The bridge is old. It is clear that repairs cost money.", [None]),
        ("The bridge is old. She crossed the river.", [None]),
        ("He left.", [None]),
    ],
)
def test_the_resolver(text, expected):
    assert referents(text=text) == expected


@pytest.mark.model
def test_no_referent_comes_from_another_document():
    assert referents(text=["Marie Curie left Warsaw.", "She studied physics."]) == [None]


def test_a_coreference_layer_is_followed_in_any_language(write):
    rows = [
        ["1 Die DET 2 det Entity=(e1-person", "2 Frau NOUN 3 nsubj Entity=e1)", "3 kam VERB 0 root _"],
        ["1 Anna PROPN 3 nsubj Entity=(e1-person", "2 Roth PROPN 1 flat Entity=e1)", "3 sah VERB 0 root _"],
        ["1 Sie PRON 2 nsubj Entity=(e1-person)", "2 ging VERB 0 root _"],
        ["1 It PRON 2 nsubj _", "2 rained VERB 0 root _"],
    ]
    line = "{0}\t{1}\t_\t{2}\t_\t_\t{3}\t{4}\t_\t{5}\n"
    text = "\n".join("".join(line.format(*row.split()) for row in sentence) for sentence in rows)
    corpus = write("a.conllu", f"# global.Entity = eid-etype\n{text}\n")
    assert referents(corpus) == ["Anna Roth", None]
    ruledsl.parse(corpus, stored := corpus.with_suffix(".parquet"))
    assert referents(stored) == ["Anna Roth", None]
