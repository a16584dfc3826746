"""A parse is the whole pipeline's, whatever is skipped and whatever the cache holds."""

import os
import random

import pytest
import spacy
from spacy.language import Language

import ruledsl
from ruledsl.corpus.formats.stored import to_frame
from ruledsl.corpus.text import cache, parsing
from ruledsl.corpus.text.components import Needs, idle_components

pytestmark = pytest.mark.model

TEXT = "Marie Curie visited New York. The old doctors were giving zinc to children."
ALL_NEEDS = Needs(False, False, False).or_more()


@Language.component("relabel_places")
def relabel_places(doc):
    for token in doc:
        if token.ent_type_ == "GPE" and token.lemma_ == "York":
            token.dep_ = "place"
    return doc


def ruler(test, attrs):
    return lambda nlp, name: nlp.add_pipe("attribute_ruler", name).add([[test]], attrs)


def spans(factory, test, **config):
    patterns = [{"label": "THING", "pattern": [test]}]
    return lambda nlp, name: nlp.add_pipe(factory, name, config=config).add_patterns(patterns)


ADDITIONS = {
    "merge_entities": lambda nlp, name: nlp.add_pipe("merge_entities", name),
    "merge_noun_chunks": lambda nlp, name: nlp.add_pipe("merge_noun_chunks", name),
    "custom": lambda nlp, name: nlp.add_pipe("relabel_places", name),
    "spans by pos": spans("span_ruler", {"POS": "NOUN"}, annotate_ents=True),
    "spans by lemma": spans("span_ruler", {"LEMMA": "doctor"}, annotate_ents=True),
    "entities by lemma": spans("entity_ruler", {"LEMMA": "child"}),
    "dep by form": ruler({"LOWER": "zinc"}, {"DEP": "drug"}),
    "dep by pos": ruler({"pos": "ADJ"}, {"dep": "quality"}),
    "dep by lemma": ruler({"LEMMA": "give"}, {"DEP": "gift"}),
    "tag by entity": ruler({"ENT_TYPE": "PERSON"}, {"TAG": "NAME"}),
    "entity by feature": ruler({"MORPH": {"IS_SUPERSET": ["Number=Plur"]}}, {"ENT_TYPE": "MANY"}),
}


@pytest.fixture(scope="module")
def stock():
    return spacy.load("en_core_web_sm")


@pytest.fixture
def nlp(stock, monkeypatch, tmp_path):
    """The stock model, which a test may add to, and a new cache that keeps even the shortest text."""
    monkeypatch.setenv("RULEDSL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(parsing, "_BRIEF_WORDS", 0)
    names = stock.pipe_names
    yield stock
    for name in set(stock.pipe_names) - set(names):
        stock.remove_pipe(name)


def annotations(doc, needs):
    names = ["ORTH", "HEAD", "DEP", *["TAG", "POS", "MORPH"] * needs.tags, *["LEMMA"] * needs.lemmas]
    return doc.to_array(names + ["ENT_TYPE"] * needs.entities).tolist()


def words(corpus):
    return to_frame(corpus).select("form", "head", "dep").rows()


@pytest.mark.parametrize("seed", range(24))
def test_skipping_changes_nothing_that_is_wanted(nlp, seed):
    rng = random.Random(seed)
    for number, name in enumerate(rng.sample(sorted(ADDITIONS), rng.randint(1, 3))):
        ADDITIONS[name](nlp, f"added{number}")
    whole = nlp(TEXT)
    for needs in ALL_NEEDS:
        assert annotations(nlp(TEXT, disable=idle_components(nlp, needs)), needs) == annotations(whole, needs)


@pytest.mark.parametrize(
    "name", ["merge_entities", "merge_noun_chunks", "spans by pos", "spans by lemma", "dep by pos"]
)
def test_a_saved_pipeline_gives_its_own_parse_before_and_after_caching(nlp, tmp_path, name):
    ADDITIONS[name](nlp, "added")
    nlp.to_disk(tmp_path / "model")
    options = {"text": TEXT, "model": str(tmp_path / "model")}
    first = ruledsl.read(**options, attributes=frozenset())
    assert words(first) == words(ruledsl.read(nlp(TEXT))) == words(ruledsl.read(**options))


@pytest.mark.parametrize("attributes", [set(), {"pos"}, {"lemma"}, {"ent"}])
def test_a_fuller_parse_in_the_cache_changes_no_column(nlp, attributes):
    first = to_frame(ruledsl.read(text=TEXT, attributes=frozenset(attributes)))
    cache.trim(0)
    ruledsl.read(text=TEXT)
    assert to_frame(ruledsl.read(text=TEXT, attributes=frozenset(attributes))).rows() == first.rows()
    assert len(cache.entries()) == 1


def test_the_stock_model_runs_only_what_is_needed(nlp):
    assert idle_components(nlp, Needs(False, False, False)) == [
        "tagger",
        "attribute_ruler",
        "lemmatizer",
        "ner",
    ]
    assert idle_components(nlp, Needs(True, False, False)) == ["lemmatizer", "ner"]


@pytest.mark.model("de_core_news_sm")
def test_so_does_the_german_one():
    german = spacy.load("de_core_news_sm")
    idle = idle_components(german, Needs(False, False, False))
    assert [name for name in german.pipe_names if name not in idle] == ["tok2vec", "parser"]


def test_a_network_that_reads_tags_keeps_the_tagger():
    nlp = spacy.blank("en")
    nlp.add_pipe("tagger")
    nlp.add_pipe("ner")
    embed = {"@architectures": "spacy.MultiHashEmbed.v2", "attrs": ["TAG"], "rows": [10], "width": 8}
    encode = {"@architectures": "spacy.MishWindowEncoder.v2", "width": 8, "window_size": 1, "depth": 1}
    model = {"@architectures": "spacy.Tok2Vec.v2", "embed": embed | {"include_static_vectors": False}}
    nlp.add_pipe("tok2vec", config={"model": model | {"encode": encode}})
    assert idle_components(nlp, Needs(False, False, False)) == ["ner"]


def test_a_model_that_is_saved_again_is_loaded_again_even_with_the_same_sizes_and_times(nlp, tmp_path):
    folder = tmp_path / "model"
    for label in "aaa", "bbb", "aaa":
        ruler({"LOWER": "zinc"}, {"DEP": label})(nlp, "added")
        nlp.to_disk(folder)
        nlp.remove_pipe("added")
        for path in folder.rglob("*"):
            os.utime(path, (0, 0))
        assert label in ruledsl.read(text=TEXT, model=str(folder)).column("dep").strings()


def test_a_model_that_changes_before_it_is_loaded_is_refused(nlp, tmp_path, monkeypatch):
    nlp.to_disk(tmp_path / "model")
    parse_shard = parsing.parse_shard

    def late(shard):
        nlp.add_pipe("merge_entities")
        nlp.to_disk(tmp_path / "model")
        return parse_shard(shard)

    monkeypatch.setattr(parsing, "parse_shard", late)
    with pytest.raises(ruledsl.RuledslError, match="changed during this run"):
        ruledsl.read(text=TEXT, model=str(tmp_path / "model"))
    assert cache.entries() == []


@pytest.mark.parametrize("reads_numbers", [False, True])
def test_a_long_text_has_every_word_attribute_that_a_component_reads(nlp, tmp_path, reads_numbers):
    if reads_numbers:
        nlp.add_pipe("entity_ruler").add_patterns([{"label": "N", "pattern": [{"LIKE_NUM": True}]}])
        nlp.get_pipe("entity_ruler").overwrite = True
    nlp.to_disk(tmp_path / "model")
    texts = [
        f"Ann Xu{number} sent {number} crates to Port Zed{number} in May." for number in range(7000, 7500)
    ]
    ours, theirs = ruledsl.read(text=texts, model=str(tmp_path / "model")), ruledsl.read(nlp.pipe(texts))
    columns = "form", "lemma", "tag", "head", "dep", "ent"
    assert to_frame(ours).select(columns).rows() == to_frame(theirs).select(columns).rows()
