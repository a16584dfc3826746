"""The equivalents of spaCy's components annotate as those do, and all other components are left to spaCy."""

import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from threadpoolctl import threadpool_info, threadpool_limits

from ruledsl.corpus.text import pipeline
from ruledsl.corpus.text.components import Needs
from ruledsl.corpus.text.inference import encoder, parser
from ruledsl.corpus.text.inference.steps import equivalent
from ruledsl.corpus.text.pipeline import annotate
from ruledsl.corpus.tokens import Tokens

EVERYTHING = Needs(True, True, True)
EXAMPLES = Path(__file__).parents[2] / "examples"
ENGLISH = [
    *(
        sentence
        for name in ("health", "exercise")
        for sentence in re.findall("# text = (.*)", (EXAMPLES / f"{name}.conllu").read_text("utf-8"))
    ),
    "Dr. Ada Okafor of the World Health Organization flew to New York on 3 May 2019 with $4.5 million.",
    "\"I ain't gonna go!\" she said, and y'all know there's nothin' we can't do.",
    "What did the Bank of England say that it was worried about (see Fig. 2, p. 14)?",
    "A hearing is scheduled on the issue today, which nobody in San Francisco Bay had expected.",
    "Let's see... TNF-α rose by 12% in the U.S. But it fell in Japan!",
]
GERMAN = [
    "Die Ärztin hat dem Kind gestern in Bad Homburg ein Mittel gegeben, das gegen Fieber hilft.",
    "Darüber hat der Deutsche Bundestag am 3. Mai lange gestritten.",
    "„Wer hat das bestellt?“, fragte Anna Maria Vogel den Kellner.",
    "Es ist schwer zu sagen, ob die Preise z. B. in Österreich weiter steigen werden.",
    "Zink verkürzt Erkältungen nicht, obwohl viele Menschen daran glauben!",
    "Den Vertrag wollte die Firma Huber & Söhne erst nach Ostern unterschreiben.",
    "Größere Häuser als in München wurden nirgends gebaut.",
]
MODELS = [
    pytest.param(name, sentences, marks=pytest.mark.model(name), id=name)
    for name, sentences in [
        ("en_core_web_sm", ENGLISH),
        ("en_core_web_md", ENGLISH),
        ("de_core_news_sm", GERMAN),
    ]
]
stock = cache(spacy.load)


def paragraphs(sentences, count, seed=0):
    """Sentences in random order. Some are spliced with others, so that sentence ends are hard to guess."""
    rng = random.Random(seed)

    def sentence():
        first, second = (each.split() for each in rng.choices(sentences, k=2))
        spliced = first[: rng.randrange(len(first))] + second[rng.randrange(len(second)) :]
        return " ".join(rng.choice([first, first, spliced, [*first[:2], ".", *first[2:]], first[:1]]))

    return [" ".join(sentence() for _ in range(rng.randint(1, 8))) for _ in range(count)]


def assert_as_spacy(nlp, texts, make_doc=None):
    """At least 99.99% of the words must be annotated alike, which in a short text is all."""
    make_doc = make_doc or nlp.make_doc
    ours = annotate(nlp, [*map(make_doc, texts)], EVERYTHING)
    theirs = Tokens.of([*nlp.pipe(map(make_doc, texts))])
    assert ours.counts.tolist() == theirs.counts.tolist()
    assert (ours.values != theirs.values).any(axis=1).mean() <= 1e-4


def left_to_spacy(nlp):
    return [name for name in nlp.pipe_names if not equivalent(nlp, name)]


@pytest.fixture(autouse=True)
def _equivalents_at_any_size(monkeypatch):
    monkeypatch.setattr(pipeline, "_FEWEST_WORDS", 0)
    pipeline._plan.cache_clear()


@pytest.fixture
def nlp():
    """The stock model, which a test may add to."""
    model = stock("en_core_web_sm")
    names = model.pipe_names
    yield model
    for name in set(model.pipe_names) - set(names):
        model.remove_pipe(name)


@pytest.mark.parametrize(("name", "sentences"), MODELS)
def test_a_stock_model_gives_spacys_annotations(name, sentences):
    assert left_to_spacy(stock(name)) == []
    for seed, count in enumerate([100, 30, 1]):
        assert_as_spacy(stock(name), paragraphs(sentences, count, seed))


@pytest.mark.parametrize(
    ("name", "treebank"),
    [
        pytest.param(name, treebank, marks=pytest.mark.model(name))
        for name, treebank in [
            ("en_core_web_sm", "en_ewt-ud-dev"),
            ("de_core_news_sm", "de_gsd-ud-dev"),
            ("es_core_news_md", "es_pud-ud-test"),
        ]
    ],
)
def test_so_it_does_on_real_text(data, name, treebank):
    text = (data / f"treebanks/{treebank}.conllu").read_text("utf-8")
    sentences = re.findall("# text = (.*)", text)[:600]
    assert_as_spacy(stock(name), [" ".join(sentences[i : i + 6]) for i in range(0, 600, 6)])


@pytest.mark.parametrize(("name", "sentences"), MODELS)
def test_preset_sentence_starts_and_white_space_hold(name, sentences):
    def make_doc(text):
        rng = random.Random(text)
        doc = stock(name).make_doc(text.replace(" ", "  ", rng.randrange(2)))
        weights = rng.choice([(1, 0, 0), (3, 6, 1), (0, 9, 1)])
        starts = [1, *rng.choices([-1, 0, 1], weights, k=len(doc) - 1)]
        return doc.from_array(["SENT_START"], np.array(starts).astype(np.uint64))

    assert_as_spacy(stock(name), paragraphs(sentences, 50), make_doc)


@pytest.mark.model
@pytest.mark.parametrize("share", [0, 0.1, 0.5, 1])
def test_the_parse_does_not_depend_on_where_sentences_are_guessed_to_start(nlp, monkeypatch, share):
    def anywhere(_, batch, preset):
        starts = np.random.default_rng(0).random(len(preset)) < share
        starts[batch.starts[:-1]] = True
        return starts

    monkeypatch.setattr(parser.ColumnParser, "_likely_starts", anywhere)
    assert_as_spacy(nlp, paragraphs(ENGLISH, 40))


@pytest.mark.model
def test_vectors_are_spacys_at_any_length_and_when_remembered_words_collide(nlp, monkeypatch):
    monkeypatch.setattr(encoder, "_BLOCK", 24)
    monkeypatch.setattr(encoder, "_SLOTS", 16)
    model = nlp.get_pipe("tok2vec").model
    encode, words = encoder.Encoder(model, nlp.vocab.vectors), " ".join(ENGLISH).split()
    for size in range(1, 50):
        docs = [Doc(nlp.vocab, words[size : 2 * size]), Doc(nlp.vocab, words[:3])][: 1 + size % 2]
        np.testing.assert_allclose(encode(docs), np.concatenate(model.predict(docs)), atol=2e-4)


@Language.component("record_tokens")
def record_tokens(doc):
    doc.user_data["tokens"] = doc.to_json(), [(t.left_edge.i, t.n_rights, t.ent_iob) for t in doc]
    return doc


@pytest.mark.model
@pytest.mark.parametrize("after", ["tagger", "parser", "attribute_ruler", "ner"])
def test_a_custom_component_sees_the_docs_that_spacy_would_give_it(nlp, after):
    nlp.add_pipe("record_tokens", after=after)
    texts = paragraphs(ENGLISH, 25)
    annotate(nlp, docs := [*map(nlp.make_doc, texts)], EVERYTHING)
    for ours, theirs in zip(docs, nlp.pipe(texts), strict=True):
        assert ours.user_data == theirs.user_data
        np.testing.assert_allclose(ours.tensor, theirs.tensor, atol=2e-4)


@pytest.mark.model
def test_entities_that_a_ruler_set_first_are_kept():
    nlp = spacy.load("en_core_web_sm")  # The recogniser will gain a label.
    patterns = [{"label": "DRUG", "pattern": [{"LOWER": "zinc"}], "id": "D1"}]
    nlp.add_pipe("entity_ruler", before="ner").add_patterns(patterns)
    assert_as_spacy(nlp, ["Ada Okafor gave zinc to children in New York."])
    assert_as_spacy(nlp, ["Ada Okafor gave iron to children in New York."])


def random_rule(rng):
    words = ["the", "of", "in", "is", ".", "and"]
    tests = [
        {},
        {"LOWER": rng.choice(words)},
        {"text": {"NOT_IN": rng.sample(words, 3)}},
        {"LEMMA": {"REGEX": rng.choice(["^b", "e$"])}},
        {"POS": {"IN": ["NOUN", "VERB"]}, "IS_SPACE": False},
        {"POS": "ADJ", "DEP": "amod"},
        {"TAG": rng.choice(["NN", "X"])},
    ]
    settings = [{"TAG": "X"}, {"lemma": rng.choice(words)}, {"POS": "SYM", "MORPH": "B=1|A=2"}, {"DEP": "x"}]
    patterns = [rng.choices(tests, k=rng.randint(1, 3)) for _ in range(rng.randint(1, 2))]
    return {"patterns": patterns, "attrs": rng.choice(settings), "index": rng.choice([0, -1])}


@pytest.mark.model
@pytest.mark.parametrize("seed", range(12))
def test_an_attribute_ruler_gives_the_same_on_columns(nlp, seed):
    rng = random.Random(seed)
    nlp.add_pipe("attribute_ruler", "added").add_patterns(random_rule(rng) for _ in range(6))
    assert left_to_spacy(nlp) == []
    assert_as_spacy(nlp, paragraphs(ENGLISH, 4, seed))


@pytest.mark.model
@pytest.mark.parametrize(
    ("token", "attrs"),
    [
        ({"POS": "ADJ", "OP": "+"}, {"TAG": "X"}),
        ({"LENGTH": {">": 5}}, {"TAG": "X"}),
        ({"LOWER": {"FUZZY": "zink"}}, {"TAG": "X"}),
        ({"LOWER": {"REGEX": {"IN": ["^z"]}}}, {"TAG": "X"}),
        ({"LOWER": "zinc"}, {"ENT_TYPE": "DRUG"}),
    ],
)
def test_other_attribute_rulers_are_left_to_spacy(nlp, token, attrs):
    nlp.add_pipe("attribute_ruler", "added").add([[token]], attrs)
    assert left_to_spacy(nlp) == ["added"]
    assert_as_spacy(nlp, paragraphs(ENGLISH, 4))


def untrained(factory, tok2vec=None, **settings):
    """A pipeline of one component that has random weights."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    default = {"embed_size": 50, "width": 16, "depth": 2, "window_size": 1, "maxout_pieces": 2}
    model = settings.pop("model", {}) | {"tok2vec": default | (tok2vec or {})}
    component = nlp.add_pipe(factory, config=settings | {"model": model})
    gold = {"heads": [1, 1, 1], "deps": ["a", "ROOT", "b"], "entities": ["B-X", "L-X", "U-Y"]}
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("a b c"), gold)] * 40)
    for layer in component.model.walk():
        for name in layer.param_names:
            layer.set_param(name, np.random.normal(size=layer.get_param(name).shape).astype(np.float32))
    return nlp


@pytest.mark.parametrize("factory", ["parser", "ner"])
@pytest.mark.parametrize("pieces", [1, 3])
def test_networks_of_other_sizes_are_recognised(factory, pieces):
    nlp = untrained(factory, model={"maxout_pieces": pieces, "hidden_width": 24})
    nlp.get_pipe(factory).model.attrs["unseen_classes"].add(2)
    assert left_to_spacy(nlp) == []
    assert_as_spacy(nlp, paragraphs(ENGLISH, 30))


@pytest.mark.parametrize(
    "settings",
    [
        {"tok2vec": {"window_size": 2}},
        {"model": {"extra_state_tokens": True}},
        {"model": {"use_upper": False}},
        {"learn_tokens": True},
    ],
)
def test_other_networks_are_left_to_spacy(settings):
    nlp = untrained("parser", **settings)
    assert left_to_spacy(nlp) == ["parser"]
    assert_as_spacy(nlp, paragraphs(ENGLISH, 3))


@pytest.mark.model
def test_another_version_of_spacy_runs_every_component(nlp, monkeypatch):
    monkeypatch.setattr(spacy.about, "__version__", "4.0.0")
    monkeypatch.setitem(sys.modules, equivalent.__module__, None)  # It might not even import.
    assert_as_spacy(nlp, paragraphs(ENGLISH, 3))


@pytest.mark.model
def test_threads_share_a_model_and_leave_it_and_blas_as_they_were(nlp):
    texts = [paragraphs(ENGLISH, 20, seed) for seed in range(4)]

    def parse(part):
        return annotate(nlp, [*map(nlp.make_doc, part)], EVERYTHING).values.tolist()

    before = nlp.to_bytes(exclude=["vocab"])
    with threadpool_limits(2), ThreadPoolExecutor(3) as threads:
        limits = threadpool_info()
        assert [*threads.map(parse, texts)] == [*map(parse, texts)]
        assert threadpool_info() == limits
    assert nlp.to_bytes(exclude=["vocab"]) == before
