"""Mentions from dictionaries, the input and the model, and the attributes of documents."""

import json
import random
import re

import polars as pl
import pytest

import ruledsl
from ruledsl.corpus.dictionaries import Dictionary, longest
from tests.parses import conllu

CASE = (
    "Lithium/2/compound carbonate/6/nsubj (/4/punct LC/2/appos )/4/punct caused/0/ROOT "
    "acute/9/amod renal/9/amod failure/6/dobj in/9/prep rats/10/pobj",
    "LC/2/nsubj caused/0/ROOT tremor/2/dobj as/6/mark AS/6/nsubj did/2/advcl",
    "Lithium/2/nsubj helped/0/ROOT",
)
TERMS = """
entities Chemical from "chemicals.tsv"
entities Disease from "diseases.csv"
"""


@pytest.fixture
def load(write):
    write("chemicals.tsv", "term\tid\nlithium\tC1\nLithium Carbonate\tC2\nAS\tC3\nlc\tC9\n")
    write("diseases.csv", "My list\n\nID;Term\nD1;renal failure\n\nD2|D3;tremor\n;failure\n")
    return lambda text: ruledsl.load(write("a.rules", TERMS + text))


@pytest.fixture
def corpus(write):
    return write("a.conllu", conllu(*CASE))


def test_ids_come_with_whole_mentions_and_abbreviations(load, corpus):
    table = load('rule r: c[is Chemical] <nsubj >dobj d[is Disease] -> extract (c, "induces", d)').extract(
        corpus
    )
    assert [(t.subject, t.subject_id, t.subject_type, t.object, t.object_id) for t in table] == [
        ("Lithium carbonate", "C2", "Chemical", "renal failure", "D1"),
        ("LC", "C2", "Chemical", "tremor", "D2"),
        ("LC", "C2", "Chemical", "tremor", "D3"),
    ]


@pytest.mark.parametrize(
    ("words", "merge"),
    [
        ("5/3/dep -/4/punct HT/4/nsubj rose/0/ROOT", ""),
        (
            "5/3/dep -/4/punct HT/4/nsubj rose/0/ROOT",
            'rule m: a[form="-"] >@next b -> merge (a, b) rule n: b >dep a -> merge',
        ),
        ("5/3/dep -/5/punct HT/4/nsubj rose/5/ccomp see/0/ROOT", ""),
    ],
)
def test_punctuation_does_not_head_a_mention(write, words, merge):
    write("c.tsv", "term\n5-HT\n")
    rule = 'entities Chemical from "c.tsv" rule r: c[is Chemical, form=HT] <nsubj v -> extract (c, v, v)'
    found = ruledsl.load(write("a.rules", f"{rule} {merge}")).extract(write("a.conllu", conllu(words)))
    assert found.tuples() == [("5 - HT", "rose", "rose")]


def test_mentions_and_rank_count_in_the_document(load, corpus):
    counts = ruledsl.count_by("c[is chemical]", corpus, "c.id c.mentions c.rank", rules=load(""))
    assert counts.rows() == [("C2", "3", "1", 3), ("C1", "1", "2", 1), ("C3", "1", "2", 1)]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("d[is Disease] >amod a -> extract (a, a, d)", [("acute", "acute", "renal failure")]),
        (
            "d[is Disease] >prep p -> extract (phrase(d), phrase(d except p), phrase(d along amod))",
            [("acute renal failure in rats", "acute renal failure", "acute renal failure")],
        ),
        ("v >dobj d[is Disease, id=D1] -> extract (v, v, phrase(v with dobj except d))", [("caused",) * 3]),
        ("v[lower=helped] maybe v >dobj d[is Disease] -> extract (v, v, d)", [("helped", "helped", "")]),
        (
            "c[is Chemical, id=C1] and d[is Disease, id=D2] where c within 1 sentence of d"
            " -> extract (c, c, d)",
            [("Lithium", "Lithium", "tremor")],
        ),
        (
            "c[is Chemical, id=C1] and d[is Disease, id=D1] where c within 1 sentence of d"
            " -> extract (c, c, d)",
            [],
        ),
        ("path >dobj[is Disease] >prep -> extract", [("caused", "failure", "in")]),
    ],
)
def test_what_a_mention_matches(load, corpus, rule, expected):
    assert load(f"rule r: {rule}").ruleset.extract(ruledsl.read(corpus)).texts() == expected


def test_edits_take_all_of_a_mention(load, corpus):
    rule = "rule r: s <nsubj v >dobj o -> extract (s, v, o)"
    merged = load(f"rule m: x[is Chemical | Disease] -> merge\n{rule}").extract(corpus)
    assert merged.tuples()[0] == ("Lithium carbonate", "caused", "renal failure")
    dropped = load("rule d: x[is Disease] -> drop x\nrule r: a[lower=renal | acute] -> extract (a, a, a)")
    assert dropped.extract(corpus)["subject"] == ["acute"]


def test_a_triple_over_two_sentences_names_both(load, corpus, cli, write):
    premise = "c[is Chemical, id=C1] and d[is Disease, id=D1] where c within document of d"
    [row] = load(f'rule r: {premise} -> extract (d, "after", c)').extract(corpus)
    assert (row.sentence_id, row.subject_sentence_id, row.object_sentence_id) == ("1", "1", "3")
    shown = cli("search", premise, corpus, "--rules", write("b.rules", TERMS)).out
    assert "acute [d: renal failure] in rats … [c: Lithium] helped" in shown


def test_explain_counts_mentions_in_the_whole_document(load, corpus):
    rules = load("rule r: c[is Chemical, rank=1] <nsubj v -> extract (c, v, v)")
    miss = ruledsl.explain(rules, corpus, "3")["r"].miss
    assert (miss.piece, miss.reason) == ("rank=1", 'it does not hold of "Lithium"')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rule r: a[rank=1] >_ b -> extract (a, a, b)", "only a mention has `rank`"),
        ("rule r: a[is Disease] >_ b where a.id = b.id -> extract (a, a, b)", "only a mention has `id`"),
        ("rule r: a >_ b unless a[is Disease, id=x] >_ _ -> extract (a, a, b)", "only a mention has `id`"),
        ("rule r: a and b where a within document of b -> link a >x b", "can't look beyond its sentence"),
        ("def far(a, b): a and b where a within 1 sentence of b\nrule r: a >far b -> drop a", "beyond its"),
        ("rule r: a and b and c where a within 2 words of b -> extract (a, b, c)", "shares no name"),
        ("rule r: a >_ b where a.lema = b.lemma -> extract (a, a, b)", "did you mean `lemma`"),
        ("def f(x): x >_ _\nrule r: a[is Disease | f] -> drop a", "makes this node a mention"),
        ('entities Gene from "genes.tsv"', r"a.rules:4.*genes.tsv`: no such file"),
        ('entities Gene from "a.rules"', "it is not a .tsv or"),
    ],
)
def test_mistakes(load, text, message):
    with pytest.raises(ruledsl.RuledslError, match=re.compile(message, re.S)):
        load(text)


def test_a_faulty_dictionary_names_its_line(load, write):
    write("chemicals.tsv", "term\tid\nzinc\tC1\n\tC2\n")
    with pytest.raises(ruledsl.RuledslError, match=r"chemicals\.tsv:3: this row has an id but no term"):
        load("rule r: c[is Chemical] -> extract (c, c, c)")


def test_a_type_that_the_corpus_lacks_is_reported(write):
    corpus = write("a.conllu", "1\tZinc\tzinc\tNOUN\t_\t_\t0\troot\t_\tNER=B-Chemical\n\n")
    assert ruledsl.search("c[is Chemical]", corpus)["c"] == ["Zinc"]
    with pytest.raises(ruledsl.RuledslError, match="did you mean `Chemical`"):
        ruledsl.search("c[is Chemcal]", corpus)
    with pytest.warns(ruledsl.RuledslWarning, match="no entity of the type `Gene`"):
        ruledsl.search("c[is Gene]", corpus)


@pytest.mark.model
def test_sections_fields_and_given_entities(write):
    text = "Aspirin-induced asthma worried Marie Curie."
    entities = [{"start": 0, "end": 7, "type": "Chemical", "id": "C1"}]
    corpus = write(
        "a.jsonl",
        "\n".join(json.dumps({"text": text, "Year": year, "entities": entities}) for year in (1999, 2020)),
    )
    premise = "c[is Chemical, section=body, meta.year=2020] and p[is Person] where p within 0 sentences of c"
    assert [(row.c, row.p, row.doc_id) for row in ruledsl.search(premise, corpus)] == [
        ("Aspirin", "Marie Curie", "2")
    ]


@pytest.mark.model
def test_each_example_is_a_document_of_its_own(load, cli, tmp_path):
    load(
        """rule r: c[is Chemical] and d[is Disease] where c within document of d -> extract (c, "with", d)
        example "We gave lithium. It caused tremor." gives ("lithium", "with", "tremor")
        example "They had renal failure." gives nothing"""
    )
    assert cli("test", tmp_path / "a.rules").status == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_dictionary_finds_what_comparing_every_run_of_words_finds(seed, write):
    rng, words = random.Random(seed), ["a", "A", "b", "B", "ab", "AB", "-", "a-b", "5", "b5", "é"]
    sentences = [rng.choices(words, k=rng.randint(1, 8)) for _ in range(30)]
    terms = [" ".join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(60)]
    corpus = ruledsl.read(
        write("a.conllu", conllu(*(" ".join(f"{w}/0/dep" for w in each) for each in sentences)))
    )

    def pieces(text):
        return re.findall(r"[^\W\d]+|\d+|\S", text.lower())

    def strict(term):
        return term.isupper() and len(term) <= 5

    expected, start = set(), 0
    for sentence in sentences:
        for first, last in ((a, b) for b in range(len(sentence)) for a in range(b + 1)):
            text = " ".join(sentence[first : last + 1])
            rows = [
                r
                for r, t in enumerate(terms)
                if pieces(t) == pieces(text) and (text.isupper() or not strict(t))
            ]
            if rows:
                expected.add((start + first, start + last, min(rows, key=lambda row: not strict(terms[row]))))
        start += len(sentence)
    first, last, row = Dictionary(pl.Series(terms), pl.Series(terms)).find(corpus)
    assert set(zip(first, last, row, strict=True)) == expected and len(expected) > 50
    kept, taken = set(), set()
    for a, b, _ in sorted(expected, key=lambda span: (span[0] - span[1], span[0])):
        if taken.isdisjoint(range(a, b + 1)):
            kept.add((a, b))
            taken.update(range(a, b + 1))
    assert {(first[i], last[i]) for i in longest(first, last, start)} == kept


def test_the_component_takes_each_doc_as_a_document():
    import spacy
    from spacy.tokens import Doc, Span

    nlp, docs = spacy.blank("en"), []
    rule = 'rule r: c[is Drug] and d[is Disease] where c within document of d -> extract (c, "with", d)'
    for drug, disease in ("zinc", "rash"), ("iron", "gout"):
        docs.append(doc := Doc(nlp.vocab, [drug, disease], heads=[0, 1], deps=["ROOT"] * 2))
        doc.ents = [Span(doc, 0, 1, "Drug", kb_id=drug.upper())]
        doc.spans["sc"] = [Span(doc, 1, 2, "Disease")]
    found = [doc._.triples for doc in nlp.add_pipe("ruledsl", config={"rules": rule}).pipe(docs)]
    assert found == [[("zinc", "with", "rash")], [("iron", "with", "gout")]]
    assert found[1][0].fields["subject_id"] == "IRON"
