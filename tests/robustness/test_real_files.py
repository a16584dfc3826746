import os
import random
from pathlib import Path

import pytest

import ruledsl
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.evaluation.gold.reading import read_gold
from tests.parses import conllu

RULES = '# Mine\nrule svo:\n  s <nsubj v >dobj o -> extract (s, "is good for", o)\n'


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + RULES, RULES.replace("\n", "\r\n"), RULES.replace("\n", "\r"), RULES.replace(" ", "\xa0")],
)
def test_rule_files_as_editors_save_them(cli, here, write, text):
    assert "Zinc\tis good for\twounds" in cli("extract", write("b.rules", text), "a.conllu").out


@pytest.mark.parametrize("command", ["check", "fmt"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RULES.encode("utf-16"), "UTF-16"),
        (RULES.encode("utf-16-le"), "UTF-16"),
        ((RULES + "# é").encode("cp1252"), ":4: these bytes are not UTF-8"),
        (RULES.replace('"is good for"', "“is good for”"), "quote"),
    ],
)
def test_rule_files_that_need_saving_again(cli, write, command, content, cause):
    status, out, err = cli(command, write("b.rules", content))
    assert status
    assert cause in out + err


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_piped_conllu_is_known_with_any_line_end(cli, here, end):
    text = Path("a.conllu").read_text().replace("\n", end)
    assert "Zinc\theals\twounds" in cli("extract", "a.rules", "-", stdin=text).out
    assert "F1 1.000" in cli("evaluate", "a.rules", "-", stdin=text).out


def test_fenced_json_lines_are_not_taken_for_prose(cli, here):
    assert (
        "-:1: this line is not JSON"
        in cli("extract", "a.rules", "-", stdin='```json\n{"text": "a"}\n```').err
    )


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="uses pipes and links")
def test_a_folder_says_what_it_leaves_out(here, write):
    write("in/a.conllu", Path("a.conllu").read_bytes())
    os.mkfifo("in/b.conllu")
    Path("in/more").symlink_to(here)
    with pytest.warns(RuledslWarning, match="left out 2 file"):
        assert len(ruledsl.read(here / "in")) == 1


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl"])
def test_our_output_reads_back_as_labels(cli, here, write, suffix):
    odd = ["-5", "+x", "=a", "@b", "a;-b", '"q', 'r"', '"s"', "{a", "b}", "NA", "007", "#c", "a,b", "'t", "é"]
    triples = [(a, f"v{i}", b) for i, (a, b) in enumerate(zip(odd, [*odd[1:], "z"], strict=True))]
    sentences = [f"{a}/2/nsubj {v}/0/ROOT {b}/2/dobj" for a, v, b in triples]
    cli("extract", "a.rules", write("b.conllu", conllu(*sentences, sentences[0])), "-o", f"out.{suffix}")
    gold = read_gold(f"out.{suffix}", ReadOptions(), parse=False)
    assert gold.triples.rows() == [(i, *triple) for i, triple in enumerate(triples)]
    assert gold.corpus.sentences["sentence"].to_list() == [" ".join(triple) for triple in triples]


def test_any_changed_bit_of_a_stored_corpus_is_harmless_or_refused(here, write, capfd):
    def content(path):
        corpus = ruledsl.read(path)
        return corpus.sentences.rows(), [list(column.strings()) for column in corpus.columns.values()]

    ruledsl.parse("a.conllu", "a.parquet")
    data, sound, refusals = Path("a.parquet").read_bytes(), content("a.parquet"), []
    for at in range(0, len(data), 23):
        changed = bytearray(data)
        changed[at] ^= 1 << random.Random(at).randrange(8)
        try:
            assert content(write("b.parquet", bytes(changed))) == sound
        except RuledslError as error:
            refusals.append(error.file)
    assert set(refusals) == {str(here / "b.parquet")}
    assert not capfd.readouterr().err


@pytest.mark.parametrize(("language", "found"), [("de", "und"), ("en", "and")])
def test_a_doc_keeps_its_language(language, found):
    import spacy

    doc = spacy.tokens.Doc(spacy.blank(language).vocab, ["und", "and"], heads=[0, 0], deps=["ROOT", "dep"])
    assert [match.w for match in ruledsl.search("w[is_stop=yes]", ruledsl.read(doc))] == [found]
