"""Counting and saving matches, and how other scripts and contractions are shown."""

import io
import subprocess
import sys

import pytest

import ruledsl
from ruledsl.render.files.formats import TableFormat
from ruledsl.render.files.writers import write_triples
from ruledsl.render.html import trees
from ruledsl.render.text.counts import counts_text
from ruledsl.render.text.explanation import overview
from ruledsl.render.text.prose import table
from tests.parses import conllu

CLAUSES = conllu(
    "# genre = news\nAnn/2/nsubj saw/0/root the/4/det dog/2/obj",
    "# genre = blog\nthat/3/obj Bo/3/nsubj saw/0/root",
    "# genre = news\nit/2/nsubj rains/0/root",
)
SVO = "s <nsubj v maybe v >obj o"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="c.conllu"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def search(*arguments):
    command = [sys.executable, "-m", "ruledsl", "search", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


@pytest.mark.parametrize(
    ("keys", "rows"),
    [
        ("order", [("o s v", 1), ("s v", 1), ("s v o", 1)]),
        ("order(o, v)", [("o v", 1), ("v", 1), ("v o", 1)]),
        ("distance(v,o)", [(2, 2), (None, 1)]),
        ("label(v,o) label(s,v)", [("obj", "<nsubj", 2), (None, "<nsubj", 1)]),
        ("meta.genre,doc_id", [("news", "c.conllu", 2), ("blog", "c.conllu", 1)]),
        ("s.token_id", [("1", 2), ("2", 1)]),
    ],
)
def test_keys(keys, rows, saved):
    assert ruledsl.count_by(SVO, saved(CLAUSES), keys).rows() == rows


def test_labels_include_links_and_a_node_hides_a_key(saved):
    rules, path = ruledsl.loads("rule l: v >obj o -> link v >theme o"), saved(CLAUSES)
    assert ruledsl.count_by("v >theme o", path, "label", rules=rules).rows() == [("obj|theme", 2)]
    assert ruledsl.count_by("path det", path, "source").rows() == [(str(path), 1)]
    assert ruledsl.count_by("_ >det source", path, "source").rows() == [("the", 1)]
    for keys, message in ("distance", "takes two nodes"), ("order(x)", "no node `x`"), ("f(s)", "no `f"):
        with pytest.raises(ruledsl.RuledslError, match=message):
            ruledsl.count_by(SVO, path, keys)


def test_two_keys_give_a_cross_table(saved):
    counts = ruledsl.count_by(SVO, saved(CLAUSES), "meta.genre,v", shares=True)
    assert counts["share"].to_list() == [1, 0.5, 0.5]
    assert counts_text(counts.drop("share"), None).splitlines() == [
        r"meta.genre \ v       saw     rains  total",
        "news            1  50.0%  1  50.0%      2",
        "blog            1 100.0%  0   0.0%      1",
        "total           2  66.7%  1  33.3%      3",
    ]


@pytest.mark.parametrize(
    ("premise", "message"),
    [
        ("v >obj o where v = buy", r"write `v\[lemma=buy\]`"),
        ('v >obj o where v = "buy"', "`where` compares two nodes"),
        ("v[is Drug or pos=X]", "makes this node a mention"),
        ("v[projective=maybe]", "`yes` or `no`"),
        ("v where v crosses w", "unknown node `w`"),
    ],
)
def test_mistakes(premise, message, saved):
    with pytest.raises(ruledsl.RuledslError, match=message):
        ruledsl.search(premise, saved(CLAUSES))


def test_matches_have_token_ids(saved):
    assert ruledsl.search(SVO, saved(CLAUSES)).to_polars()["o.token_id"].to_list() == [4, 1, None]


def test_saved_sentences_have_their_matches_marked(saved):
    first = saved(search("v >(obj | nsubj) d and v >obj _", saved(CLAUSES), "--format", "conllu"), "1.conllu")
    marks = ruledsl.read(first).column("misc.Match").strings().to_list()
    assert marks == ["1:d", "1:v,2:v", "", "2:d", "3:d", "4:d", "3:v,4:v"]
    again = search("x[lower=the]", first, "--format", "conllu")
    assert again == CLAUSES.split("\n\n")[0].replace("det\t_\t_", "det\t_\tMatch=1:x") + "\n\n"


def contracted(sentence, first, surface):
    row = f"{first}-{first + 1}\t{surface}" + "\t_" * 8
    return conllu(sentence).replace(f"\n{first}\t", f"\n{row}\n{first}\t")


def test_slots_do_not_divide_a_contraction(saved):
    path = saved(contracted("Er/2/nsubj schrieb/0/root an/5/case dem/5/det Montag/2/obl", 3, "am"))

    def triple(slots):
        return (
            ruledsl.loads(f"rule r: s <nsubj v >obl o >case c -> extract (s, {slots}, case=c)")
            .extract(path)
            .tuples()
        )

    assert triple("v c, phrase(o without case)") == [("Er", "schrieb am", "Montag")]
    assert triple("v, phrase(o)") == [("Er", "schrieb", "am Montag")]
    assert triple("v c, phrase(o)") == [("Er", "schrieb an", "am Montag")]
    assert triple("v, phrase(o without case)") == [("Er", "schrieb", "dem Montag")]
    assert [match.x for match in ruledsl.search("x[surface=am]", path)] == ["an", "dem"]


def test_a_report_quotes_contractions_and_shows_edits(saved):
    parse = "Er/2/nsubj schrieb/0/root an/5/case dem/5/det Montag/1/nmod"
    path = saved(contracted(f"# triple = Er | schrieb am | Montag\n{parse}", 3, "am"))
    rules = ruledsl.loads(
        "rule a: v >nsubj >nmod o -> attach v >obl o\n"
        "rule b: v >nsubj _ -> set v.Tense = Past\n"
        "rule r: s <nsubj v >obl o >case c -> extract (s, v c, phrase(o without case))"
    )
    ruledsl.evaluate(rules, path, report=(page := path.with_suffix(".html")))
    text = page.read_text("utf-8")
    assert '<mark class="s1">schrieb am</mark> <mark class="s2">Montag</mark>' in text
    assert "1 attachment" in text and "1 assignment" in text


def test_a_contracted_pronoun_stays_an_argument(saved):
    path = saved(contracted("Eu/2/nsubj gosto/0/root de/4/case ele/2/obl mesmo/4/amod", 3, "dele"))
    rules = ruledsl.loads("rule r: s <nsubj v >obl o >case c -> extract (s, v c, phrase(o without case))")
    assert rules.extract(path).tuples() == [("Eu", "gosto de", "ele mesmo")]


@pytest.mark.parametrize(
    ("words", "gap", "expected"),
    [
        (["他", "不", "常", "喝", "茶"], "", ("他", "不喝", "是茶 is")),
        (["猫", "もう", "魚を", "たべた", "よ"], "", ("猫", "もうたべた", "是よ is")),
        (["他", "不", "常", "喝", "茶"], " ", ("他", "不 喝", "是 茶 is")),
    ],
)
def test_a_slot_has_spaces_only_if_its_text_does(words, gap, expected, saved):
    parse = "{}/4/nsubj {}/4/advmod {}/4/dep {}/0/root {}/4/obj".format(*words)
    path = saved(conllu(f"# text = {gap.join(words)}\n{parse}"))
    rules = ruledsl.loads('rule r: s <nsubj v >obj o and v >advmod n -> extract (s, n v, "是" o "is")')
    assert rules.extract(path).tuples() == [expected]


def test_arabic_is_isolated_for_people_and_plain_for_programs(saved):
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    path = saved(conllu("كتب/0/root الولد/1/nsubj رسالة/1/obj"))
    rules = ruledsl.loads("rule r: s <nsubj v >obj o -> extract (s, v, o)")
    for stream, cell in (Terminal(), "\n \u2067الولد\u2069\t"), (io.BytesIO(), "\nالولد\t"):
        write_triples([rules.ruleset.extract(ruledsl.read(path))], rules.schema, TableFormat.tsv, stream)
        assert cell in stream.getvalue().decode()
    assert search("v >obj _", path) == "1: \u2067[v: كتب] الولد رسالة\u2069\n"
    assert "\u2067" not in search("v >obj _", path, "--format", "json")
    lines = list(overview(ruledsl.explain(rules, path), False, False))
    assert lines[-1] == '  ("\u2067الولد\u2069", "\u2067كتب\u2069", "\u2067رسالة\u2069")'
    assert "\u2067كتب\u2069" in counts_text(ruledsl.count_by("v >obj _", path, "v"), None)


# It opens with a name in Latin letters, and its object has another.
MIXED = "Acme/2/nsubj اشترت/0/root شركة/2/obj Zed/3/nmod الكبيرة/3/amod"
PHRASES = "rule r: s <nsubj v >obj o -> extract (s, v, phrase(o))"


def test_text_in_two_scripts_is_isolated_whole(saved, cli, monkeypatch):
    path, rules = saved(conllu(f"# triple = Acme | اشترت | شركة Zed\n{MIXED}")), saved(PHRASES, "r.rules")
    sentence, slot = "\u2067Acme اشترت شركة Zed الكبيرة\u2069", "\u2067شركة Zed الكبيرة\u2069"
    lines = cli("explain", rules, path).out.splitlines()
    assert (lines[0], lines[-1]) == (f" {sentence}", f'  ("Acme", "\u2067اشترت\u2069", "{slot}")')
    errors = cli("evaluate", rules, path, "--errors").out
    assert sentence in errors and f"Acme | \u2067اشترت\u2069 | {slot}" in errors
    assert search("_ >obj o", path) == "1: \u2067Acme اشترت [o: شركة] Zed الكبيرة\u2069\n"
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "Zed \u200f\x1b[2ma:" in search("_ >amod a", path)


def test_no_row_of_a_table_starts_with_an_isolate():
    assert table([("word", "n"), ("كتب", 12)], "<>").splitlines() == [" word   n", " \u2067كتب\u2069   12"]


def test_a_drawing_of_arabic_runs_from_the_right(saved, cli, tmp_path):
    path = saved(conllu(f"# triple = Acme | اشترت | شركة Zed\n{MIXED}", "a/2/nsubj b/0/root"))
    corpus = ruledsl.read(path)
    arabic, latin = (trees.draw(corpus, sentence, {}, whole=True) for sentence in (0, 1))
    xs = [word.x for word in arabic.words]
    assert xs == sorted(xs, reverse=True) and latin.words[0].x < latin.words[1].x
    assert {(arc.head, arc.dependent) for arc in arabic.arcs if arc.label == "obj"} == {(xs[1], xs[2])}
    cli("evaluate", saved(PHRASES, "r.rules"), path, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert '<q><bdi>Acme</bdi> | <bdi dir="rtl">اشترت</bdi> |' in page
    assert '<p class="sentence"><bdi dir="rtl">' in page


@pytest.mark.parametrize("text", ["zum Arzt", "zu dem Arzt"])
def test_a_report_marks_a_label_with_a_contraction(saved, text):
    corpus = ruledsl.read(
        saved(contracted("Ann/2/nsubj geht/0/root zu/5/case dem/5/det Arzt/2/obl", 3, "zum"))
    )
    assert trees.find(corpus, 0, text) == [2, 3, 4]


def test_japanese_keeps_its_brackets_in_pairs_and_has_near_misses(saved):
    parse = "猫/7/nsubj が/1/case 「/4/punct 本/7/obj 」/4/punct を/4/case 読む/0/root 。/7/punct"
    path = saved(conllu(f"# text = 猫が「本」を読む。\n# triple = 猫 | 読む | 本\n{parse}"))
    rules = ruledsl.loads("rule r: s <nsubj v >obj o -> extract (phrase(s), v, phrase(o))")
    assert rules.extract(path).tuples() == [("猫が", "読む", "「本」を")]
    assert ruledsl.evaluate(rules, path).errors["cause"].to_list() == ["boundary", "boundary"]


@pytest.mark.parametrize(
    ("premise", "count"),
    [
        ("x[meta.sent_id=a]", 3),
        ("x[meta.sent_id!=a]", 1),
        ("x[meta.sent_id=/[ac]/ | b]", 4),
        ('x[meta.text="Go"]', 2),
        ("x[form=Go] and y where y within document of x where x.meta.sent_id = y.meta.sent_id", 2),
    ],
)
def test_sentences_may_share_an_id_or_a_text(saved, premise, count):
    sentences = zip("aba", ["Go/0/root", "Go/0/root", "Ann/2/nsubj left/0/root"], strict=True)
    path = saved(conllu(*(f"# sent_id = {name}\n{words}" for name, words in sentences)))
    assert len(ruledsl.search(premise, path)) == count
