import pickle
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin

import ruledsl
from ruledsl.corpus.text.components import Needs, idle_components

SVO = "rule svo: s <nsubj v >dobj o -> extract (phrase(s), v, phrase(o))"
FOUND = [("Smoke", "causes", "lung cancer")]


def pipeline(rules=SVO, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("ruledsl", config={"rules": str(rules), **config})
    return nlp


def parsed(nlp, subject="Smoke"):
    words, deps = [subject, "causes", "lung", "cancer"], ["nsubj", "ROOT", "compound", "dobj"]
    return Doc(nlp.vocab, words, heads=[1, 1, 3, 1], deps=deps)


def python(code, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_parts_are_text_and_lead_back_to_tokens():
    nlp = pipeline('rule n: path compound -> merge\nrule r: s <nsubj v >dobj o -> extract (s, "does", v o)')
    doc = parsed(nlp)
    before = doc.to_bytes(exclude=["user_data"])
    [triple] = nlp(doc)._.triples
    assert doc.to_bytes(exclude=["user_data"]) == before
    assert triple == ("Smoke", "does", "causes lung cancer")
    assert (f"{triple.subject}", triple.rules) == ("Smoke", ["r"])
    assert (triple.object.tokens, triple.object.span) == (list(doc[1:]), doc[1:])
    assert (triple.relation.tokens, triple.relation.span) == ([], None)
    assert (triple.sentence, triple.sentence.span) == ("Smoke causes lung cancer", doc[:])
    assert doc.to_json(underscore=["triples"])["_"]["triples"] == [triple]
    assert doc[1:].as_doc(copy_user_data=True)._.triples == []
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:])
    assert [token.text for token in doc._.triples[0].object.tokens] == ["causes", "lung cancer"]


def test_a_batch_with_empty_docs_and_white_space():
    nlp = pipeline()
    words, deps = (
        ["\n", "Heat", "\n\n", "kills", " ", "germs"],
        ["dep", "nsubj", "dep", "ROOT", "dep", "dobj"],
    )
    spaced = Doc(nlp.vocab, words, heads=[1, 3, 1, 3, 3, 3], deps=deps)
    docs = [nlp.make_doc(""), parsed(nlp), nlp.make_doc(" \n"), Doc.from_docs([parsed(nlp), spaced]), nlp("")]
    found = list(nlp.pipe(zip(docs, "abcde", strict=True), as_tuples=True))
    assert [doc._.triples for doc, _ in found] == [[], FOUND, [], [*FOUND, ("Heat", "kills", "germs")], []]
    assert [part.span.start for part in docs[3]._.triples[1]] == [5, 7, 9]


def test_two_instances_a_second_run_and_filtering():
    nlp = pipeline()
    other = 'let $kind = compound | amod\nrule kind: h >$kind k -> extract (h, "of", k)'
    nlp.add_pipe("ruledsl", "more", config={"rules": other})
    nlp.add_pipe("ruledsl", "apart", config={"rules": other, "attribute": "kinds"})
    doc = nlp(nlp(parsed(nlp)))
    assert (doc._.triples, doc._.kinds) == ([*FOUND, ("cancer", "of", "lung")], [("cancer", "of", "lung")])
    doc._.triples = [triple for triple in doc._.triples if "svo" in triple.rules]
    assert doc.copy()._.triples == FOUND


@pytest.mark.parametrize("inline", [False, True])
def test_saving_outlasts_the_rule_files(write, tmp_path, inline):
    used = write("lib/words.rules", "let $verb = causes # no line break")
    text = f'use "{used.as_posix()}"\n' + SVO.replace(" v >", " v[lower=$verb] >") + " # 100%"
    main = write("my.rules", text)
    nlp = pipeline(text if inline else main)
    used.unlink()
    main.unlink()
    nlp.to_disk(tmp_path / "once")
    spacy.load(tmp_path / "once").to_disk(tmp_path / "twice")
    from_bytes = type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(tmp_path / "twice"), from_bytes, pickle.loads(pickle.dumps(nlp))):
        assert copy(parsed(copy))._.triples == FOUND


def test_docbin_round_trip():
    nlp = pipeline()
    data = DocBin(docs=[nlp(parsed(nlp))], store_user_data=True).to_bytes()
    [doc] = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert doc._.triples == ruledsl.triples_of(doc) == FOUND
    assert (doc._.triples[0].object.span, doc._.triples[0].rules) == (doc[2:], ["svo"])


def test_a_docs_own_attributes_count():
    nlp = pipeline("rule r: n[iob=B, norm!=fume] -> extract (n, n, n)")
    doc = parsed(nlp)
    doc.ents = [spacy.tokens.Span(doc, at, at + 1, "ORG") for at in (0, 2, 3)]
    doc[0].norm_ = "fume"
    assert [triple.subject for triple in nlp(doc)._.triples] == ["lung", "cancer"]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [("gone.rules", "no such file"), ("std:fact", "did you mean"), ("rule r: s > -> extract", "syntax")],
)
def test_mistakes_show_when_the_component_is_added(rules, cause):
    with pytest.raises(ruledsl.RuledslError, match=cause):
        pipeline(rules)


def test_a_label_must_be_known_to_a_scheme_or_the_pipeline():
    nlp = pipeline("rule r: path nsbuj dobj -> extract")
    with pytest.raises(ruledsl.RuledslError, match="nsbuj"):
        nlp(parsed(nlp))
    nlp = pipeline("rule r: path nsbuj dobj -> extract")
    nlp.add_pipe("parser").add_label("nsbuj")
    assert nlp.get_pipe("ruledsl")(parsed(nlp))._.triples == []


def test_no_parser():
    nlp = pipeline()
    with pytest.raises(ruledsl.RuledslError, match="has a parser"):
        nlp("Smoke causes cancer.")
    nlp.set_error_handler(lambda *_: None)
    assert [doc._.triples for doc in nlp.pipe(["Not parsed.", parsed(nlp)])] == [FOUND]


def test_ruledsls_own_parsing_leaves_the_component_idle():
    assert idle_components(pipeline(), Needs.of(None)) == ["ruledsl"]


def test_a_new_program_needs_no_import_and_may_fork():
    code = """
import sys, spacy
from spacy.tokens import Doc
spacy.blank("en")
print([name for name in sys.modules if name.startswith(("polars", "lark", "ruledsl.component."))])
for rules in sys.argv[1:]:
    nlp = spacy.blank("en")
    nlp.add_pipe("ruledsl", config={"rules": rules})
    def docs():
        parse = {"heads": [1, 1, 1, 2], "deps": ["nsubj", "ROOT", "dobj", "punct"]}
        parse["ents"] = ["B-THING", "O", "O", "O"]
        return [Doc(nlp.vocab, [f"n{i}", "is", "x(s", ")"], [False] * 4, **parse) for i in range(9)]
    alone = [nlp(doc)._.triples for doc in docs()]
    forked = [doc._.triples for doc in nlp.pipe(docs(), n_process=2, batch_size=2)]
    print(forked == alone, sum(map(len, alone)))
"""
    joined, typed = SVO.replace("phrase(s)", "s o"), SVO.replace("s <", "s[is THING] <")
    found = python(code, SVO.replace("s <", "s[form=/n[0-4]/, like_num=no] <"), SVO, joined, typed)
    assert found == "['ruledsl.component.factory']\nTrue 5\nTrue 9\nTrue 9\nTrue 9\n"


@pytest.mark.model
def test_the_triples_are_those_of_extract():
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("ruledsl", config={"rules": "std:clauses"})
    texts = [
        "Smoking causes cancer.  Rest\nhelps patients, who sleep.",
        "Hm.",
        "Aspirin isn't a cure for colds.",
    ]
    docs = list(nlp.pipe(texts))
    [expected] = ruledsl.load("std:clauses").stream(docs, ruledsl.corpus.options.ReadOptions())
    assert [triple for doc in docs for triple in doc._.triples] == expected.texts() != []
    assert [nlp(text)._.triples for text in texts] == [doc._.triples for doc in docs]
