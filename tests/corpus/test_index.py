"""A stored corpus's index changes what is read, and neither the results nor the warnings."""

import random
import warnings

import pytest

import ruledsl
from ruledsl.corpus import reading
from ruledsl.corpus.formats.stored import index, reader, writer
from ruledsl.corpus.formats.stored.directory import CheckedFile
from tests import random_rules
from tests.parses import conllu
from tests.random_rules import ModuleWriter, Writer, corpus_of, tree

FILLER = "Rest/2/nsubj/NOUN helps/0/root/VERB/help/Tense=Pres people/2/obj/NOUN"
RARE = "Zinc/2/nsubj/NOUN heals/0/root/VERB/heal/Mood=Ind,Sub wounds/2/obl/NOUN"
ODD = "Iron/2/nsubj/PROPN rusts/0/root/VERB/rust/Foo=Bar"


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(writer, "PART_WORDS", 6)
    monkeypatch.setattr(index, "RUN_ENTRIES", 100)
    monkeypatch.setattr(index, "PAGE_ENTRIES", 16)


@pytest.fixture
def parts_read(monkeypatch):
    sizes, decode = [], reader._corpus
    monkeypatch.setattr(
        reader, "_corpus", lambda files, *rest: sizes.append(len(files)) or decode(files, *rest)
    )
    return sizes


@pytest.fixture
def store(write, tmp_path):
    def make(*sentences):
        ruledsl.parse(write("a.conllu", conllu(*sentences)), tmp_path / "a.parquet")
        return tmp_path / "a.parquet"

    return make


@pytest.fixture
def stored(store):
    return store(*[FILLER] * 40, RARE, *[FILLER] * 20, ODD, *[FILLER] * 20)


def outcome(rules, corpus, **options):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            found = rules.extract(corpus, **options)
        except ruledsl.RuledslError as error:
            return str(error), []
    rows = [(each.sentence_id, each.subject, each.relation, each.object, each.rules) for each in found]
    # A hint names the nearest word among those that were read.
    return sorted(rows), [str(each.message).split("\n")[0] for each in said]


@pytest.mark.parametrize("seed", range(4))
def test_random_rules_give_the_same_with_the_index(seed, tmp_path, monkeypatch, parts_read):
    rare = ["form=A1", "lower=b2", "lower=A0", "form=(c3 | C0)", "form!=a0", "PronType=Rel", 'Tense=""']
    monkeypatch.setattr(random_rules, "TESTS", random_rules.TESTS + rare * 3)
    rng = random.Random(seed)
    corpus, path = corpus_of([tree(rng, 5) for _ in range(30)]), tmp_path / "a.parquet"
    ruledsl.parse(corpus, path)
    ruledsl.read(path)
    parts, narrowed = sum(parts_read), 0
    for turn in range(24):
        drawn = ModuleWriter(rng, seed % 2).program(tmp_path) if turn % 6 == 0 else None
        program = (drawn or Writer(rng, seed % 2).rules(rng.randint(1, 4))).program
        parts_read.clear()
        indexed, whole = (outcome(ruledsl.Rules(program), each) for each in (path, corpus))
        assert indexed == whole, "\n".join(file.source.text for file in program.files)
        narrowed += sum(parts_read) < parts
    assert narrowed


@pytest.mark.parametrize(
    "text",
    [
        "rule r: s[form=Zinc] <nsubj v -> extract (s, v, v)",
        "rule r: s[lower=zinc] <nsubj v[pos=VERB] -> extract (s, v, v)",
        "rule r: v[Mood=Sub] >nsubj s -> extract (s, v, v)",
        'use "std:words-*"\nrule r: s[form=Zinc] <nsubj v[lemma!=$not] -> extract (s, v, v)',
        "rule r: path nsubj obl -> extract",
        "rule r: v[has >_[lemma=wounds | gashes]] >nsubj s -> extract (s, v, v)",
        "def f(v): v[lemma=heal]\ndef f(v): v[lemma=mend]\nrule r: v[is f] -> extract (v, v, v)",
        "rule l priority 1: s <nsubj v[lemma=heal] -> link s >does v\nrule r: s >does v -> extract (s, v, v)",
        "rule r: s[lower=zinc, form=/Z.*|R.*/] <nsubj v unless v >obj _ -> extract (s, v, v)",
    ],
)
def test_few_parts_are_read_for_a_rare_match(stored, parts_read, monkeypatch, text):
    monkeypatch.setattr(reader, "BATCH_WORDS", 3)
    monkeypatch.setattr(reading, "BATCH_WORDS", 2)
    monkeypatch.setattr(ruledsl.limits, "DOCUMENT_WORDS", 1)
    with ruledsl.workers(jobs=1):
        assert [row[0] for row in outcome(ruledsl.loads(text), stored)[0]] == ["41"]
    assert sum(parts_read) <= 5


@pytest.mark.parametrize(
    ("tests", "warning"),
    [
        ("lemma=heal, form=Iron", "`r` gives no triple in 82 sentences"),
        ("lemma=heal, form=/Ir.n/", "`r` gives no triple in 82 sentences"),
        ("lemma=heal, Foo=Bar", "`r` gives no triple in 82 sentences"),
        ("lemma=heal, form=Tin", "no token has `form=Tin`"),
        ("lemma=heal, form=/T.n/", "no token has `form=/T.n/`"),
    ],
)
def test_warnings_are_true_of_the_whole_corpus(stored, tests, warning):
    text = f"rule r: v[{tests}] -> extract (v, v, v)"
    indexed, whole = (outcome(ruledsl.loads(text), each) for each in (stored, ruledsl.read(stored)))
    assert indexed == whole
    assert [warning in each for each in indexed[1]] == [True]


def test_enhanced_edges_are_indexed(write, tmp_path):
    text = conllu(*[FILLER] * 9) + conllu(FILLER).replace("obj\t_", "obj\t1:conj")
    ruledsl.parse(write("a.conllu", text), tmp_path / "a.parquet")
    assert len(ruledsl.search("x >conj y", tmp_path / "a.parquet", enhanced=True)) == 1


def test_whole_documents_are_read_for_rules_that_cross_sentences(store, parts_read):
    def document(name, *middle):
        return f"# newdoc id = {name}\n{FILLER}", *middle, FILLER

    path = store(
        *document("a", RARE), *document("b", RARE, *[FILLER] * 9, ODD), *document("c", ODD, *[FILLER] * 5)
    )
    premise = "x[lemma=heal] and y[lemma=rust] where x within document of y"
    assert [match.doc_id for match in ruledsl.search(premise, path)] == ["b"]
    narrowed = parts_read.pop()
    ruledsl.read(path)
    assert narrowed < parts_read.pop()


@pytest.mark.parametrize(
    ("head", "test", "count", "narrows"),
    [
        ("", "is CHEMICAL", 2, True),
        ("", "is Chemical, id=D2", 1, True),
        ("", "is Drug", 1, True),
        ('entities Chemical from "{}"', "is Chemical, id=D2", 2, False),
    ],
)
def test_entities_are_indexed(write, tmp_path, parts_read, head, test, count, narrows):
    miscs = ["_"] * 9 + ["Spans=entity:Chemical:D1%7CD2:1"] + ["_"] * 9 + ["NER=Drug"] + ["_"] * 9
    text = "".join(
        conllu(f"# newdoc\n{ODD if number == 25 else FILLER}").replace("nsubj\t_\t_", f"nsubj\t_\t{misc}")
        for number, misc in enumerate(miscs)
    )
    ruledsl.parse(write("a.conllu", text), path := tmp_path / "a.parquet")
    terms = write("terms.tsv", "term\tid\niron\tD2\n").as_posix()
    rules = f"{head.format(terms)}\nrule r: x[{test}] -> extract (x, x, x)"
    rows, said = outcome(ruledsl.loads(rules), path)
    assert (len(rows), said, sum(parts_read) < 5) == (count, [], narrows)


def damage(path, part):
    with path.open("rb") as stream:
        offset, size, _ = CheckedFile(stream, "").directory().parts[part].extent
    data = bytearray(path.read_bytes())
    data[offset + size // 3] ^= 4
    path.write_bytes(data)


def test_damage_is_found_in_what_is_read(stored):
    damage(stored, -1)
    assert len(ruledsl.search("v[lemma=heal]", stored)) == 1
    with pytest.raises(ruledsl.RuledslError, match="damaged"):
        ruledsl.search("v[lemma=help]", stored)


def test_a_limit_stops_the_reading(stored, parts_read, monkeypatch):
    monkeypatch.setattr(reader, "BATCH_WORDS", 6)
    monkeypatch.setattr(reading, "BATCH_WORDS", 6)
    monkeypatch.setattr(ruledsl.limits, "DOCUMENT_WORDS", 3)
    assert len(ruledsl.search("v[lemma=help]", stored, limit=2)) == 2
    assert sum(parts_read) < 15
