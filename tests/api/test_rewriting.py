"""`set`, `attach` and `rewrite`."""

import subprocess
import sys

import pytest

import ruledsl
from tests.parses import conllu

TREEBANK = """# newdoc id = d1
# sent_id = a
# text = Ann geht zum Arzt.
1 Ann Ann PROPN _ _ 2 nsubj 2:nsubj _
2 geht gehen VERB _ Mood=Ind|Person=3 0 root 0:root _
3-4 zum _ _ _ _ _ _ _ _
3 zu zu ADP _ _ 5 case 5:case _
4 dem der DET _ _ 5 det 5:det _
5 Arzt Arzt NOUN _ Number=Sing 1 nmod 1:nmod Zeta=1|SpaceAfter=No
5.1 x x X _ _ _ _ 2:conj _
6 . . PUNCT _ _ 2 punct 2:punct _

# sent_id = b
# text = Es regnet
1 Es es PRON _ _ 2 expl _ _
2 regnet regnen VERB _ _ 0 root _ _

"""
TEXT = "".join(row if row[0] == "#" else row.replace(" ", "\t") for row in TREEBANK.splitlines(True))
MEND = "rule mend: v >nsubj >nmod o -> attach v >obl o\n"


@pytest.fixture
def treebank(tmp_path):
    (path := tmp_path / "in.conllu").write_text(TEXT, encoding="utf-8")
    return path


def changed_rows(rules, treebank, **options):
    ruledsl.rewrite(ruledsl.loads(rules), treebank, out := treebank.with_name("out.conllu"), **options)
    rows = zip(out.read_text("utf-8").split("\n"), TEXT.split("\n"), strict=True)
    return [new.replace("\t", " ") for new, old in rows if new != old]


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        (
            "v >nsubj >nmod o -> attach v >obl o",
            ["5 Arzt Arzt NOUN _ Number=Sing 2 obl 1:nmod Zeta=1|SpaceAfter=No"],
        ),
        (
            "v >expl s -> attach _ >root s, v <dep s",
            ["1 Es es PRON _ _ 0 root _ _", "2 regnet regnen VERB _ _ 1 dep _ _"],
        ),
        (
            "v >nsubj >nmod o -> set v.Number = o.Number",
            ["2 geht gehen VERB _ Mood=Ind|Number=Sing|Person=3 0 root 0:root _"],
        ),
        (
            'v >nsubj _ -> set v.Mood = "", v.Person = "", v.misc.A = b',
            ["2 geht gehen VERB _ _ 0 root 0:root A=b"],
        ),
        ("_ >expl s -> set s.dep = nsubj, s.lemma = er, s.tag = PPER", ["1 Es er PRON PPER _ 2 nsubj _ _"]),
        (
            "v >expl s -> link v >subject s",
            ["1 Es es PRON _ _ 2 expl 2:expl|2:subject _", "2 regnet regnen VERB _ _ 0 root 0:root _"],
        ),
        ("_ >expl s -> drop s", ["1 Es es PRON _ _ 2 expl _ Dropped=Yes"]),
        ("path expl -> merge", ["1 Es es PRON _ _ 2 expl _ MergedInto=2"]),
        ("v >nsubj s -> attach v >_ s", []),
    ],
)
def test_only_the_edits_change(rule, rows, treebank):
    assert changed_rows(f"rule r: {rule}", treebank) == rows


def test_later_rules_phrases_and_slots_see_the_edits(treebank):
    rules = MEND + "rule lemma: v >nsubj _ -> set v.lemma = laufen, v.Tense = Pres\n"
    rules += "rule r: s <nsubj v[Tense=Pres] >obl o[dep=obl] -> extract (phrase(s), v.lemma, phrase(o))"
    expected = [("Ann", "laufen", "zum Arzt")]
    assert ruledsl.loads(rules).extract(treebank).tuples() == expected
    ruledsl.parse(treebank, stored := treebank.with_suffix(".parquet"))
    assert ruledsl.loads(rules).extract(stored).tuples() == expected
    assert ruledsl.count_by("v >obl _", stored, "v.lemma", rules=ruledsl.loads(rules)).rows() == [
        ("laufen", 1)
    ]
    assert changed_rows(rules, stored) == changed_rows(rules, treebank)
    stages = ruledsl.explain(ruledsl.loads(rules), treebank, "a").stages
    assert [stage.edits for stage in stages] == [
        {"lemma": [("geht", "lemma", "laufen"), ("geht", "Tense", "Pres")]},
        {"mend": [("geht", "obl", "Arzt")]},
    ]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("rule r: v >nsubj s -> attach s >acl v", r"`s >acl v` \(<rules>:1\) would make a cycle"),
        ("rule r: _ >nsubj s -> attach _ >root s", "would make a second root"),
        (
            MEND + "rule other: v >nsubj >nmod o -> attach v >obj o",
            r'\(<rules>:1\) and `v >obj o` \(<rules>:2\) would give "Arzt" \(word 5\) two heads or labels',
        ),
        ("rule r: v >_ d -> set v.lemma = d.lemma", 'would give "geht" .* two values of `lemma`'),
    ],
)
def test_impossible_edits_are_located_and_left_out(rules, message, treebank):
    message = f"in.conllu: .*{message} in sentence a: Ann geht zum Arzt"
    with pytest.raises(ruledsl.RuledslError, match=message):
        changed_rows(rules, treebank)
    assert not treebank.with_name("out.conllu").exists()
    with pytest.warns(ruledsl.RuledslWarning, match=message):
        assert all("regnet" in row for row in changed_rows(rules, treebank, skip_invalid=True))
    with pytest.warns(ruledsl.RuledslWarning, match=message):
        found = ruledsl.loads(f"{rules}\nrule e: a >nmod b -> extract (a, a.lemma, b)").extract(treebank)
    assert found.tuples() == [("Ann", "Ann", "Arzt")]
    with pytest.warns(ruledsl.RuledslWarning, match=message):
        explained = ruledsl.explain(ruledsl.loads(rules), treebank, "a")
    [stage] = explained.stages
    assert len(stage.refused) == 1 and not any(stage.edits.values())
    assert not any(match.triples for rule in explained.rules for match in rule.matches)


@pytest.mark.filterwarnings("ignore:.*would make a cycle")
def test_explain_says_that_an_edit_is_refused(cli, treebank, tmp_path):
    (rules := tmp_path / "r.rules").write_text("rule r: v >nsubj s -> attach s >acl v")
    shown = cli("explain", rules, treebank, "--sentence", "a").out
    assert "r: no change" in shown and "Refused: `s >acl v`" in shown


@pytest.mark.model
@pytest.mark.filterwarnings("ignore:.*would make a cycle")
def test_an_example_gives_the_edits_that_are_made_with_whole_mentions(tmp_path):
    (rules := tmp_path / "r.rules").write_text("""
        rule name: p[is Person] -> set p.lemma = someone
            example "Marie Curie left." gives ("Marie Curie", "lemma", "someone")
        rule move: v >nsubj p[is Person] -> attach v >agent p
            example "Marie Curie left." gives ("left", "agent", "Marie Curie")
        rule cycle: v >dobj o -> attach o >acl v
            example "Dogs chase cats." gives nothing
    """)
    assert [each.passed for each in ruledsl.test(rules).examples] == [True] * 3


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("set s.form = x", "can't change `form`"),
        ("set s.misc.SpaceAfter = No", "can't change"),
        ('set s.Number = "a|b"', "`Number` can't be"),
        ('set s.dep = ""', "`dep` can't be"),
        ("set s.feats = v.form", "can't copy"),
        ("set s.lema = x", "did you mean `lemma`"),
        ("set t.lemma = x", "`t`"),
        ("set s.lemma", "this is no assignment"),
        ("attach s >obj s", "to itself"),
        ("attach s >root v", "attach _ >root v"),
        ("attach s >@next v", "`dep` can't be"),
        ("attach s >obj", "`attach` is not complete"),
    ],
)
def test_bad_actions_are_refused(action, message):
    with pytest.raises(ruledsl.RuledslError, match=message):
        ruledsl.loads(f"rule r: v >nsubj s -> {action}")


def test_lints_know_what_edits_give(tmp_path):
    (corpus := tmp_path / "c.conllu").write_text(conllu("a/2/nsubj b/0/root c/2/amod"), encoding="utf-8")
    (path := tmp_path / "r.rules").write_text(
        "rule m priority 2: path amod -> merge\n"
        "rule s priority 1: _ >nsubj s -> set s.pos = NOUN, s.Number = Sing, s.lemma = z\n"
        "rule t priority 1: _ >nsubj s -> set s.tag = NN\n"
        "rule a: v >nsubj s -> attach v >amod s\n"
        "rule e: v >amod s[pos=NOUN, Number=Sing, lemma=z, tag=NN] -> extract (s, v, s)\n"
    )
    assert list(ruledsl.check(path, corpus=corpus)) == []
    path.write_text("rule a: v >nsubj s -> attach v >nsbuj s")
    assert [each.fix for each in ruledsl.check(path)] == ["nsubj"]


def test_the_command(treebank):
    def run(*arguments):
        command = [sys.executable, "-m", "ruledsl", "rewrite", rules, treebank, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    (rules := treebank.with_name("mend.rules")).write_text(MEND)
    done = run()
    assert (done.stdout, done.stderr) == (TEXT.replace("1\tnmod", "2\tobl"), "Changed 1 of 2 sentences.\n")
    assert "also an input" in run("-o", treebank).stderr and treebank.read_text("utf-8") == TEXT
    with pytest.raises(ruledsl.RuledslError, match="also an input"):
        ruledsl.rewrite(rules, treebank, treebank)
    with pytest.raises(ruledsl.RuledslError, match="no rule edits"):
        changed_rows("rule r: path nsubj -> extract", treebank)


def test_rules_that_never_fire_change_no_byte(data, tmp_path):
    rules = ruledsl.loads(
        "rule r: a >nsubj b where a before b where a within 0 words of b -> set a.lemma = x"
    )
    for path in sorted((data / "treebanks").glob("*.conllu")):
        assert ruledsl.rewrite(rules, path, tmp_path / "out.conllu").changed == 0
        assert (tmp_path / "out.conllu").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("attach _ >_ s, s >acl v", "the label `root` off the root or on another word in sentence a\n"),
        ("attach _ >root s, s >_ v", "the label `root` off the root"),
        ("set s.pos = NOUNN, v.pos = AUX", "unknown part of speech `NOUNN`"),
        ("attach v >nsbuj s", "unknown label `nsbuj`"),
        ("set s.Number = v.Numbr", "unknown feature `Numbr`"),
    ],
)
def test_a_doubtful_result_is_saved_with_a_warning(action, message, treebank):
    with pytest.warns(ruledsl.RuledslWarning, match=message):
        changed_rows(f"rule r: v >nsubj s -> {action}", treebank)
    assert treebank.with_name("out.conllu").exists()


@pytest.mark.filterwarnings("error")
def test_a_new_root_and_the_corpus_s_own_label_get_no_warning(treebank):
    treebank.write_text(TEXT.replace("expl", "dummy"), encoding="utf-8")
    rows = changed_rows("rule r: v >nsubj s -> attach _ >root s, s >dummy v", treebank)
    assert [row.split()[6:8] for row in rows[:2]] == [["0", "root"], ["1", "dummy"]]


@pytest.mark.parametrize(
    ("premise", "keys", "message"),
    [
        ("v >nsubj s where s.Numbr = v.Number", "v", "unknown feature `Numbr`"),
        ("v >nsubj _", "v.Mod", "no match has a value for `v.Mod`; did you mean `Mood`"),
        ("v >nsubj _", "v,meta.genre", "no match has a value for `meta.genre`$"),
        ("x[form=zum]", "x", "write `surface=zum`"),
        ("_ >nmod:zu x", "x", "the DEPS column has it, which --enhanced reads"),
    ],
)
def test_a_query_that_can_tell_nothing_says_why(premise, keys, message, treebank):
    treebank.write_text(TEXT.replace("1:nmod", "1:nmod:zu"), encoding="utf-8")
    with pytest.warns(ruledsl.RuledslWarning, match=message):
        ruledsl.count_by(premise, treebank, keys)
