import shutil
from pathlib import Path

import pytest
from rdflib import RDF, RDFS, Graph, Literal, Namespace, URIRef
from rdflib.compare import isomorphic

import ruledsl
from ruledsl.ontology import knowledge_base
from tests.ontology.sentences import by, is_a

IT = Namespace("http://example.org/it#")
ZORK = URIRef(knowledge_base.term_iri("Zork"))
# Written by the first release from examples/megaline. It has to open in every later one, so never rewrite it.
VERSION_1 = Path(__file__).with_name("knowledge-base-1.ttl")


@pytest.fixture
def kb(tmp_path):
    return tmp_path / "kb.ttl"


def graph(path):
    return Graph().parse(data=path.read_text("utf-8"))


def test_types_fillers_and_sentences(learn, kb):
    learn([by("Zork", "Aquarius")], "-o", kb)
    written = graph(kb)
    assert {(ZORK, RDF.type, IT.Computer), (ZORK, IT.productOf, IT.Aquarius)} <= set(written)
    assert set(written.objects(None, URIRef(knowledge_base.LEARN.sentence))) == {Literal("Zork by Aquarius")}


def test_further_evidence_revises_as_if_all_were_read_at_once(learn, kb):
    first, second = [by("Zork", "Aquarius"), is_a("Nordia", "company")], [is_a("Zork", "printer")]
    learn(first, "-o", kb)
    later = learn(second, "--known", kb, "-o", kb, "--setting", "credibility")["Zork"]
    together = learn(first + second, "--setting", "credibility")["Zork"]
    assert later["hypotheses"] == together["hypotheses"]
    written = graph(kb)
    assert set(written.objects(ZORK, RDF.type)) == {IT.Printer}
    assert (ZORK, IT.productOf, IT.Aquarius) in written
    assert (URIRef(knowledge_base.term_iri("Nordia")), RDF.type, IT.Company) in written


def test_a_later_run_knows_what_was_learned(learn, kb, write):
    learn([is_a("Zork", "printer"), by("Zork", "Nordia")], "-o", kb)
    arguments = [by("Blip", "Nordia")], "--terms", write("terms.txt", "Blip"), "--setting", "credibility"
    assert [learn(*arguments, *more)["Blip"]["name"] for more in ([], ["--known", kb])] == [
        "Hardware",
        "Printer",
    ]


def test_a_repeated_run_adds_nothing(learn, kb):
    runs = [(learn([by("Zork", "Aquarius")], "-o", kb), kb.read_text("utf-8")) for _ in range(2)]
    assert runs[0] == runs[1]


def test_edits_are_kept(learn, kb):
    learn([is_a("Zork", "printer")], "-o", kb)
    kb.write_text(kb.read_text().replace(f"a <{IT.Printer}>", f'rdfs:comment "mine" ; a <{IT.Company}>'))
    assert list(learn([is_a("Zork", "printer"), by("Blip", "Zork")], "-o", kb)) == ["Blip"]
    assert {(ZORK, RDF.type, IT.Company), (ZORK, RDFS.comment, Literal("mine"))} <= set(graph(kb))


def test_text_stays_text(learn, kb, write):
    name = 'Z"\\>;.<ö{}'
    learn([is_a(name, "printer")], "--terms", write("terms.txt", name), "-o", kb)
    assert set(graph(kb).objects(None, RDFS.label)) == {Literal(name)}
    assert len(learn([by(name, "Aquarius")], "--known", kb)[name]["hypotheses"]) == 3


def test_a_failed_run_leaves_the_file_whole(cli, megaline, kb, monkeypatch):
    command = "learn", megaline / "text.conllu", "--ontology", megaline / "ontology.ttl", "-o", kb
    cli(*command)
    before = kb.read_bytes()

    def fail(*_):
        raise OSError("no space left on device")

    assert cli(*command, "--explain", "Megalin").status == 2
    monkeypatch.setattr(knowledge_base, "_kept", fail)
    assert cli(*command).status == 2
    assert (kb.read_bytes(), list(kb.parent.iterdir())) == (before, [kb])


def test_no_input_and_no_unread_base_is_replaced(cli, megaline, kb, write):
    ontology = write("ontology.ttl", (megaline / "ontology.ttl").read_text())
    assert (
        "also an input" in cli("learn", megaline / "text.conllu", "--ontology", ontology, "-o", ontology).err
    )
    result = ruledsl.learn(megaline / "text.conllu", ontology)
    with pytest.raises(ruledsl.RuledslError, match="also an input"):
        result.save(ontology)
    result.save(kb)
    with pytest.raises(ruledsl.RuledslError, match="would be lost"):
        result.save(kb)


def test_the_first_releases_base_gives_its_clues_and_facts(megaline):
    result = ruledsl.learn(megaline / "later.conllu", megaline / "ontology.ttl", known=VERSION_1)
    assert result.terms.select("term", "class").rows() == [("Megaline", str(IT.Printer))]
    place = "text.conllu", "1", "The Megaline unit by Aquarius is fast."
    earlier = result.evidence.filter(source="text.conllu")
    assert earlier.select("rule", "label", "words", "side", "filler", *knowledge_base.PLACE).rows() == [
        ("compound", "COMPOUND", "unit", "subject", None, *place),
        ("attachment", "PP-ATTACHMENT", "by", "subject", "Aquarius", *place),
    ]
    assert result.facts.select("property", "filler_iri", *knowledge_base.PLACE).rows() == [
        (str(IT.productOf), str(IT.Aquarius), *place)
    ]


def earlier_part(written):
    """Less what a run about Zork adds."""
    return (written - written.cbd(ZORK)).remove((None, URIRef("urn:ruledsl:learn#ontology"), None))


def test_the_first_releases_base_is_kept_whole_when_it_grows(learn, kb):
    shutil.copy(VERSION_1, kb)
    learn([is_a("Zork", "printer")], "-o", kb)
    written = graph(kb)
    assert (ZORK, RDF.type, IT.Printer) in written
    assert isomorphic(earlier_part(written), graph(VERSION_1))


def test_a_base_that_the_first_release_grew_over_two_runs_opens_whole(learn, kb):
    shutil.copy(VERSION_1.with_stem("knowledge-base-1-grown"), kb)
    before = graph(kb)
    learn([is_a("Zork", "printer")], "-o", kb)
    written = graph(kb)
    assert isomorphic(earlier_part(written), before)
    again = learn([f"{name}/0/ROOT/PROPN" for name in ("Zorbex", "Nordia", "Megaline")], "--known", kb)
    assert [again[name]["name"] for name in ("Zorbex", "Nordia", "Megaline")] == [
        "Printer",
        "Company",
        "Computer",
    ]
