import random

import polars as pl
import pytest

from ruledsl import read
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.evaluation.modes import judge
from tests.parses import conllu

WHOLE = ("exact", "head", "arguments")
SMOKE = (
    "Heavy/2/amod smoking/5/nsubj does/5/aux n't/5/neg cause/0/ROOT/VERB lung/7/compound cancer/5/dobj "
    "or/7/cc skin/10/compound cancer/7/conj ./5/punct"
)
CHAIN = (
    "Stress/2/nsubj causes/0/ROOT/VERB/cause mild/4/amod pain/2/dobj and/2/cc chronic/7/amod pain/8/nsubj "
    "causes/2/conj/VERB/cause bad/10/amod sleep/8/dobj"
)


def frame(rows):
    return pl.DataFrame(rows, LABELLED_SCHEMA, orient="row")


@pytest.fixture
def hits(write):
    def run(sentence, labelled, extracted, mode):
        def rows(triples):
            return frame([(0, *triple.split("|")) for triple in triples])

        gold = Gold("gold", read(write("a.conllu", conllu(sentence))), rows(labelled))
        return judge(rows(extracted), gold, mode).hit.tolist()

    return run


@pytest.mark.parametrize("mode", WHOLE)
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The Lung  Cancer", "lung cancer"),
        ("IL - 6", "IL-6"),
        ("do n't", "don’t"),
        ("lungcancer", "lung cancer"),
        ('"an apple",', "(apple)"),
        ("the “flu”", "flu."),
        ("a hepatitis A", "Hepatitis a"),
        ("A - type", "A-type"),
        ("CD4 -", "CD4-"),
        ("- 5", "−5"),
        ("-- rash --", "rash"),
        ("caf\u00e9", "cafe\u0301"),
        ("A.", "a"),
    ],
)
def test_equal_wordings(hits, one, other, mode):
    assert hits(SMOKE, [f"x|y|{one}"], [f"x|y|{other}"], mode) == [0]


@pytest.mark.parametrize("mode", WHOLE)
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("hepatitis A", "hepatitis"),
        ("CD4+", "CD4-"),
        ("CD4-", "CD4"),
        (".5", "5"),
        ("-5", "5"),
        ("5%", "5"),
        ("C#", "C"),
        ("1.5", "15"),
        ("atypical", "a typical"),
        ("A-type", "type"),
        ("theory", "ory"),
        ("A", "the"),
        ("?", "!"),
    ],
)
def test_different_wordings(hits, one, other, mode):
    assert hits(SMOKE, [f"x|y|{one}"], [f"x|y|{other}"], mode) == [-1]


def test_what_each_mode_forgives(hits):
    labelled = ["Heavy smoking|doesn't cause|lung cancer"]
    extracted = [
        "smoking|cause|lung cancer",
        "Heavy smoking|or|lung cancer",
        "lung cancer|doesn't cause|Heavy smoking",
    ]
    assert [hits(SMOKE, labelled, extracted, mode) for mode in WHOLE] == [[-1] * 3, [0, -1, -1], [-1, 0, -1]]


def test_heads_are_tokens_not_words(hits):
    labelled = ["smoking|cause|lung cancer", "smoking|cause|skin cancer"]
    extracted = [
        "smoking|does cause|skin cancer",
        "smoking|cause|lung cancer or skin cancer",
        "smoking|cause|lung",
    ]
    assert hits(SMOKE, labelled, extracted, "head") == [1, 0, -1]


def test_a_repeated_word_or_a_lemma_is_placed_by_the_rest_of_its_triple(hits):
    labelled = ["Stress|causes|mild pain", "chronic pain|causes|bad sleep"]
    assert hits(CHAIN, labelled, ["pain|cause|sleep", "Stress|cause|pain"], "head") == [1, 0]


@pytest.mark.parametrize("mode", WHOLE)
def test_two_like_labelled_triples_give_one_hit(hits, mode):
    triple = "smoking|cause|lung cancer"
    assert hits(SMOKE, [triple, triple.upper()], [triple, triple], mode) == [0, 0]


@pytest.mark.parametrize("mode", WHOLE)
def test_the_whole_sentence_in_every_slot_is_no_hit(hits, mode):
    whole = "Heavy smoking doesn't cause lung cancer or skin cancer."
    labelled = ["smoking|cause|lung cancer", "smoking does n't cause|cause|cause lung cancer"]
    assert hits(SMOKE, labelled, [f"{whole}|{whole}|{whole}"], mode) == [-1]


def test_the_default_mode_no_rows_and_an_unknown_mode(hits):
    assert hits(SMOKE, ["Heavy smoking|cause|skin"], ["smoking|cause|skin"], None) == [-1]
    assert hits(SMOKE, [], [], "head") == []
    with pytest.raises(RuledslError, match="exact, head, arguments"):
        hits(SMOKE, [], [], "heads")


WORDS = ["zinc", "iron", "salt", "milk", "rash", "pain", "cures", "in"]


def plain_class(row, parents, mode):
    """A row is a sentence and three sets of tokens; the token -1 is a word outside the sentence."""
    sentence, slots = row

    def depth(token):
        return 0 if token < 0 else 1 + depth(parents[sentence][token])

    if mode == "arguments":
        return sentence, slots[0], slots[2]
    tops = [min((t for t in slot if t >= 0), key=lambda t: (depth(t), t), default=None) for slot in slots]
    if mode == "exact" or tops[0] == tops[2] is not None:
        return sentence, *slots
    return sentence, *(slot if top is None else top for slot, top in zip(slots, tops, strict=True))


@pytest.mark.parametrize("mode", WHOLE)
@pytest.mark.parametrize("seed", range(5))
def test_judge_equals_a_plain_twin(write, seed, mode):
    rng = random.Random(seed)
    parents = []
    for _ in range(4):
        order = rng.sample(range(len(WORDS)), len(WORDS))
        parents.append({token: rng.choice(order[:i] or [-1]) for i, token in enumerate(order)})
    corpus = conllu(*(" ".join(f"{w}/{tree[i] + 1}/dep" for i, w in enumerate(WORDS)) for tree in parents))
    pool = [tuple(sorted(rng.sample(range(-1, len(WORDS)), rng.randint(1, 3)))) for _ in range(6)]
    labelled, extracted = ([(rng.randrange(4), rng.choices(pool, k=3)) for _ in range(n)] for n in (60, 400))

    def spelled(slot):
        text = rng.choice([" ", "  "]).join([*WORDS, "absent"][token] for token in slot)
        return rng.choice(["{}", "The {}", '"{}".', "(a {})"]).format(rng.choice([text, text.upper()]))

    def table(rows):
        return frame([(sentence, *map(spelled, slots)) for sentence, slots in rows])

    key, hit = judge(table(extracted), Gold("gold", read(write("a.conllu", corpus)), table(labelled)), mode)
    wanted, found = ([plain_class(row, parents, mode) for row in rows] for rows in (labelled, extracted))
    assert hit.tolist() == [wanted.index(row) if row in wanted else -1 for row in found]
    assert set(key) == set(range(len(set(found))))
    assert len(set(zip(key, found, strict=True))) == len(set(found))
    assert 0 < (hit >= 0).sum() < len(hit)
