import gzip
import random
import re

import numpy as np
import pytest

from ruledsl import RuledslError, RuledslWarning, limits, read
from ruledsl.corpus import streams
from ruledsl.corpus.conllu import batches, read_commented
from ruledsl.corpus.corpus import COLUMNS
from ruledsl.corpus.inputs import open_input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.reading import read_batches
from ruledsl.errors import LimitError
from tests.parses import conllu

TWO = conllu("Zinc/2/nsubj heals/0/root wounds/2/obj", "Rest/2/nsubj helps/0/root")


def row(number, form, head="_", dep="_", lemma="_", deps="_", misc="_"):
    return f"{number}\t{form}\t{lemma}\t_\t_\t_\t{head}\t{dep}\t{deps}\t{misc}\n"


def values(corpus, name):
    return corpus.column(name).strings().to_list()


def texts(corpus):
    return corpus.sentences["sentence"].to_list()


def spans(corpus):
    sentences = texts(corpus)
    return [sentences[s][b:e] for s, b, e in zip(corpus.sentence, corpus.begin, corpus.end, strict=True)]


def content(corpus):
    arrays = corpus.starts, corpus.head, corpus.space, corpus.begin, corpus.end
    return (
        corpus.sentences.drop("source", "doc_id").rows(),
        [array.tolist() for array in (*arrays, *corpus.contractions[:2], *corpus.enhanced[:2])],
        [values(corpus, name) for name in COLUMNS],
        [column.strings().to_list() for column in (corpus.contractions.surface, corpus.enhanced.label)],
    )


@pytest.fixture
def load(write):
    return lambda text, **options: read(write("a.conllu", text), **options)


@pytest.fixture
def tiny_batches(monkeypatch):
    def shrink(block, batch):
        monkeypatch.setattr(streams, "BLOCK_BYTES", block)
        monkeypatch.setattr(batches, "BATCH_BYTES", batch)

    return shrink


def test_words_heads_and_sentences(load):
    corpus = load(TWO)
    assert corpus.sentences.drop("source", "doc_id").rows() == [
        ("1", "Zinc heals wounds", 0),
        ("2", "Rest helps", 0),
    ]
    assert corpus.head.tolist() == [1, -1, 1, 4, -1]
    assert values(corpus, "dep") == ["nsubj", "root", "obj", "nsubj", "root"]
    assert spans(corpus) == values(corpus, "form")


@pytest.mark.parametrize("comment", ["", "# text = Geh zum Arzt\n"])
def test_a_contraction_shows_its_surface_and_empty_nodes_are_skipped(load, comment):
    corpus = load(
        comment
        + row("0.1", "du")
        + row(1, "Geh", 0, "root")
        + row("2-3", "zum")
        + row(2, "zu", 4, "case")
        + row("2.1", "x")
        + row(3, "dem", 4, "det")
        + row(4, "Arzt", 1, "obl")
    )
    assert corpus.head.tolist() == [-1, 3, 3, 0]
    assert texts(corpus) == ["Geh zum Arzt"]
    assert spans(corpus) == ["Geh", "zum", "zum", "Arzt"]
    first, last, surface = corpus.contractions
    assert (first.tolist(), last.tolist(), surface.strings().to_list()) == ([1], [2], ["zum"])
    assert corpus.space[:3].all()


def test_a_range_that_its_words_spell_is_plain_tokens(load):
    corpus = load(
        row("1-2", "don't", misc="SpaceAfter=No")
        + row(1, "do", 0, "root")
        + row(2, "n't", 1, "neg")
        + row(3, "!", 1, "punct")
    )
    assert texts(corpus) == ["don't!"]
    assert spans(corpus) == ["do", "n't", "!"]
    assert not len(corpus.contractions.first)


@pytest.mark.parametrize(
    "form", ["5 000", "#", '"', "_", "NA", "null", "a\u2028b", "a\x85b", "\x01", "😀" * 9, "{ID}"]
)
@pytest.mark.parametrize("stated", [False, True])
def test_odd_forms_are_kept(load, form, stated):
    comment = f"# text = {form} rose.\n" * stated
    rows = (
        row(1, form, 2, "nsubj") + row(2, "rose", 0, "root", misc="SpaceAfter=No") + row(3, ".", 2, "punct")
    )
    corpus = load(f"{comment}{rows}\n{TWO}")
    assert values(corpus, "form")[:4] == spans(corpus)[:4] == [form, "rose", ".", "Zinc"]
    assert texts(corpus) == [f"{form} rose.", "Zinc heals wounds", "Rest helps"]


def test_an_underscore_is_a_missing_value_except_as_its_own_lemma(load):
    corpus = load(row(1, "a", 0, "root") + row(2, "_", 1, "obl:dose"))
    assert values(corpus, "lemma") == ["", "_"]
    assert values(corpus, "pos") == values(corpus, "tag") == values(corpus, "feats") == ["", ""]
    assert values(corpus, "dep") == ["root", "obl:dose"]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("IL-6 (up)", "IL-6 (up)"),
        ("IL-6 \u00a0 (\tup)", "IL-6 ( up)"),
        ("IL-7 (up)", "IL - 6 (up )"),
        ("IL-6 (up) and more", "IL - 6 (up )"),
        ("", "IL - 6 (up )"),
    ],
)
def test_spacing_follows_the_text_where_it_spells_the_words(load, text, sentence):
    forms = ["IL", "-", "6", "(", "up", ")"]
    rows = [
        row(i, f, 0, "root", misc="A=b|SpaceAfter=No" if f == "(" else "_") for i, f in enumerate(forms, 1)
    ]
    corpus = load(f"# text = {text}\n{''.join(rows)}\n# text = Resthelps\n{TWO.split(chr(10) * 2)[1]}")
    assert texts(corpus) == [sentence, "Resthelps"]
    assert spans(corpus)[:6] == forms


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip(),
        lambda text: "\n\n" + text.replace("\n\n", "\n\n \t\n\n"),
        lambda text: text.replace("\n\n", "\n\t\t\n"),
        lambda text: text.replace("\n", " \n"),
        lambda text: "# a note\n\n" + text.replace("\n2\t", "\n# stray\n2\t") + "# the end",
        lambda text: text.replace("\n\n", "\n\n\ufeff# appended\n"),
    ],
)
@pytest.mark.parametrize("block", [7, 10**6])
def test_files_as_people_save_them(load, tiny_batches, change, block):
    clean = content(load(TWO))
    tiny_batches(block, block)
    assert content(load(change(TWO))) == clean


@pytest.mark.parametrize("text", ["", "\ufeff", "\n\n", "# only a comment\n"])
def test_an_empty_file_has_no_sentences(load, text):
    corpus = load(text)
    assert (len(corpus), values(corpus, "lemma")) == (0, [])


def test_columns_by_name_hold_for_one_file(write):
    named = write(
        "a.conllu", "# global.columns = ID HEAD FORM X:Y DEPREL\n1\t2\tIt\tx\tnsubj\n2\t0\tis\tx\troot\n"
    )
    corpus = read(named, write("b.conllu", TWO))
    assert texts(corpus) == ["It is", "Zinc heals wounds", "Rest helps"]
    assert values(corpus, "lemma")[:3] == ["", "", "zinc"]
    with pytest.raises(RuledslError, match=r"c\.conllu:1: global.columns lacks HEAD, DEPREL"):
        read(write("c.conllu", "# global.columns = ID FORM\n1\ta\n"))


def test_several_roots_are_a_forest(load):
    corpus = load(conllu("Yes/0/root no/0/root way/2/dep"))
    assert (len(corpus), corpus.head.tolist()) == (1, [-1, -1, 1])


def test_entities_come_from_misc(load):
    miscs = ["NER=B-DRUG", "SpaceAfter=No|NE=I-ORG", "NER=O", "NER=GPE|A=b", "LINE=3"]
    corpus = load("".join(row(i, "a", 0, "root", misc=misc) for i, misc in enumerate(miscs, 1)))
    assert values(corpus, "ent") == ["DRUG", "ORG", "", "GPE", ""]


def test_enhanced_edges_are_those_that_the_tree_lacks(load):
    text = TWO + (
        row(1, "Zinc", 2, "nsubj", deps="2:nsubj|3:nsubj|3:nsubj|2.1:nsubj")
        + row(2, "heals", 0, "root", deps="0:root")
        + row("2.1", "x", deps="2:conj")
        + row(3, "helps", 2, "conj", deps="2:conj:and")
    )
    assert not len(load(text).enhanced.head)
    head, dependent, label = load(text, enhanced=True).enhanced
    assert [*zip(head, dependent, label.strings(), strict=True)] == [(7, 5, "nsubj"), (6, 7, "conj:and")]
    broken = text.replace("2:conj:and", "9:conj")
    assert len(load(broken)) == 3
    with pytest.raises(RuledslError, match=":11: DEPS is `9:conj`"):
        load(broken, enhanced=True)


ROOT = row(1, "a", 0, "root")
FAULTS = [
    (ROOT + "2\tb\t_\t_\t_\t_\t1\tdep\t_\n", 2, "expected 10 columns separated by tabs, found 9"),
    (ROOT.replace("\t", " "), 1, "expected 10 columns separated by tabs, found 1"),
    (ROOT + row(2, "b", 3, "dep"), 2, "HEAD 3 is out of range: the last word is 2"),
    (ROOT + row(2, "b", "_", "dep"), 2, "HEAD is `_`"),
    (ROOT + row(2, "b", -1, "dep"), 2, "HEAD is `-1`"),
    (ROOT + row(2, "b", 3, "x") + row(3, "c", 4, "x") + row(4, "d", 3, "x"), 3, "the heads form a cycle"),
    (row(1, "a", 1, "dep"), 1, "the heads form a cycle"),
    (ROOT + row(3, "b", 1, "dep"), 2, "word ids are out of sequence: expected 2, found 3"),
    (ROOT + row("b", "b", 1, "dep"), 2, "ID is `b`"),
    (row(1, "", 0, "root"), 1, "the FORM column is empty"),
    (row("1-2", "ab") + ROOT, 1, "the range 1-2 is not a run"),
    (row("1-2", "ab"), 1, "the range 1-2 does not stand just before"),
]


@pytest.mark.parametrize(("sentence", "line", "cause"), FAULTS)
@pytest.mark.parametrize("block", [50, 10**6])
def test_a_malformed_sentence_is_located_or_skipped(load, tiny_batches, sentence, line, cause, block):
    tiny_batches(block, 2 * block)
    text = f"{TWO}{sentence}\n{TWO}{sentence}"
    place = re.escape(f"a.conllu:{7 + line}: {cause}")
    with pytest.raises(RuledslError, match=place):
        load(text)
    with pytest.warns(RuledslWarning, match=f"skipped 2 invalid sentences.*{place}"):
        corpus = load(text, skip_invalid=True)
    assert corpus.sentences["sentence_id"].to_list() == ["1", "2", "4", "5"]
    assert corpus.head.tolist() == [1, -1, 1, 4, -1, 6, -1, 6, 9, -1]


def test_the_longest_sentence_is_read_and_a_longer_one_refused(load):
    def chain(words):
        return "".join(row(i, "a", i - 1, "dep") for i in range(1, words + 1))

    assert load(chain(limits.SENTENCE_WORDS)).depth.max() == limits.SENTENCE_WORDS - 1
    with pytest.raises(LimitError, match=":1: this sentence has more than 10,000 words"):
        load(chain(limits.SENTENCE_WORDS + 1))


def test_ids_are_stated_or_count_in_each_file(write, tmp_path):
    write("in/a.conllu", TWO + "#sent_id=x 1\n" + ROOT)
    write("in/b.CONLLU.gz", gzip.compress((ROOT + "\n").encode() * 1000))
    [batch] = read_batches([tmp_path / "in"], ReadOptions())
    assert batch.sentences["sentence_id"].to_list() == ["1", "2", "x 1", *map(str, range(1, 1001))]
    assert [source[-9:] for source in batch.sentences["source"][2:4]] == ["/a.conllu", "CONLLU.gz"]


@pytest.mark.parametrize("block", [30, 10**6])
def test_comments_come_with_their_sentence_and_line(write, tiny_batches, block):
    tiny_batches(block, block)
    text = f"# triple = a | b | c\n# triples = no\n#Triple=d\n{ROOT}\n{ROOT}\n# triple =\n{ROOT}"
    corpus, comments = read_commented(open_input(str(write("a.conllu", text)), None), ReadOptions(), "triple")
    assert len(corpus) == 3
    assert comments.rows() == [(0, 1, "a | b | c"), (0, 3, "d"), (2, 8, "")]
    with pytest.raises(RuledslError, match=":1: this `# triple` line belongs to no sentence"):
        read_commented(
            open_input(str(write("a.conllu", f"# triple = a\n\n{ROOT}")), None), ReadOptions(), "triple"
        )


def test_many_like_forms_keep_apart(load):
    rng = random.Random(0)
    forms = ["".join(rng.choices("abé", k=rng.randint(1, 20))) for _ in range(20_000)]
    forms += (
        ["x" * size for size in range(1, 200)]
        + [f"{'x' * size}y{'x' * 150}" for size in range(30)]
        + [
            "a" * 8 + "b" * 8 + "c" * 8,
            "a" * 8 + "c" * 8 + "b" * 8,
        ]
    )
    assert values(load("\n".join(row(1, form, 0, "root") for form in forms)), "form") == forms


def test_damaged_files_give_a_sound_corpus_or_a_located_error(write, tiny_batches):
    rng = random.Random(0)
    sample = (
        "# sent_id = a\n# text = zum Ärzte.\n"
        + row("1-2", "zum")
        + row(1, "zu", 3, "case", deps="3:case")
        + row(2, "dem", 3, "det", deps="1:x|3:det")
        + row(3, "Ärzte", 0, "root", misc="SpaceAfter=No")
        + row(4, ".", 3, "punct")
        + "\n"
    ).encode() * 2
    pieces = [
        b"",
        b"\t",
        b"\n",
        b"\n\n",
        b"\r",
        b" ",
        b"#",
        b"-",
        b".",
        b"_",
        b"\xff",
        b"1",
        b"2",
        b"4",
        b"9" * 30,
    ]
    outcomes = set()
    for _ in range(300):
        data = bytearray(sample)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([0, 1, 1, 30])] = rng.choice(pieces)
        tiny_batches(rng.choice([40, 10**6]), 10**6)
        try:
            corpus = read(write("a.conllu", bytes(data)), enhanced=True)
        except RuledslError as error:
            outcomes.add("error")
            assert error.file.endswith("a.conllu")
            assert 1 <= error.line <= len(data.splitlines())
        else:
            outcomes.add("corpus")
            heads = np.flatnonzero(corpus.head >= 0)
            assert (corpus.sentence[heads] == corpus.sentence[corpus.head[heads]]).all()
            first, last, _ = corpus.contractions
            for token, (span, form) in enumerate(zip(spans(corpus), values(corpus, "form"), strict=True)):
                assert span == form or ((first <= token) & (token <= last)).any()
    assert outcomes == {"error", "corpus"}


def test_public_format_cases_get_their_verdicts(data):
    folder = data / "conllu-cases"
    for name, verdict in (
        line.split("\t") for line in (folder / "verdicts.tsv").read_text().splitlines()[1:]
    ):
        try:
            content(read(folder / name))
            assert verdict != "refuse", name
        except RuledslError as error:
            assert verdict != "accept", error
            assert error.line


@pytest.mark.parametrize(
    "name", ["treebanks/en_ewt-ud-dev.conllu", "treebanks/de_gsd-ud-dev.conllu", "paper/figure1.conllu"]
)
def test_public_corpora_equal_a_plain_reading_in_any_batch_size(data, tiny_batches, name):
    lines = (data / name).read_text(encoding="utf-8").split("\n")
    rows = [line.split("\t") for line in lines if re.match(r"\d+\t", line)]
    corpus = read(data / name, enhanced=True)
    assert texts(corpus) == [line[9:] for line in lines if line.startswith("# text = ")]
    assert values(corpus, "form") == [fields[1] for fields in rows]
    for column, index in {"pos": 3, "tag": 4, "feats": 5, "dep": 7}.items():
        assert [value or "_" for value in values(corpus, column)] == [fields[index] for fields in rows]
    heads = np.where(corpus.head < 0, 0, corpus.head - corpus.starts[corpus.sentence] + 1)
    assert heads.tolist() == [int(fields[6]) for fields in rows]
    tiny_batches(30_001, 200_000)
    assert content(read(data / name, enhanced=True)) == content(corpus)
