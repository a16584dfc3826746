"""What the pages say, checked against the results that they present."""

import html
import os
import re
import subprocess
import sys

import pytest

import ruledsl
from ruledsl.render.html import evidence, trees
from ruledsl.render.html.templating import signed
from tests.parses import conllu


def text(page):
    body = re.sub(r"<style>.*?</style>", "", page, flags=re.S)
    return " ".join(
        html.unescape(re.sub(r"</?(?:a|b|mark|bdi)\b[^>]*>", "", body).replace("><", "> <")).split()
    )


def words(page):
    return " ".join(re.sub(r"<[^>]*>", " ", text(page)).split())


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.html"


@pytest.fixture
def report(cli, out):
    """The page of a command, whose own output must be what it is without one."""

    def run(*arguments):
        outcome = cli(*arguments, "--report", out)
        assert outcome.status == 0, outcome.err
        assert outcome == cli(*arguments)
        return out.read_text("utf-8")

    return run


def test_significance_has_every_part_and_says_how_it_was_made(paper):
    result, page = paper
    assert re.findall(r'<h2 id="(\w+)"', page) == ["summary", "effects", "map", "front", "shifts", "rules"]
    assert (
        f"Model none (came parsed) Match mode exact Seed 3 Alpha 0.1 Version ruledsl {ruledsl.__version__}"
        in words(page)
    )
    assert "What to do next Advice: remove r2, r3, r5. The mean F1 goes from 0.472 to 0.733." in words(page)
    assert "--without r2,r3,r5" in page
    for test in result.tests:
        for found in test.corpora:
            counts = zip(found.shift.test.table[0], found.shift.test.expected[0], strict=True)
            assert "with " + " ".join(f"{seen} ({due:.1f})" for seen, due in counts) in words(page)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))


def test_the_forest_plot_is_to_scale(paper):
    result, page = paper
    forest = page.split('class="forest"')[1].split("</table>")[0]
    effects = sorted((test.corpora[0].effect for test in result.tests), key=lambda each: -each.delta)
    zero = float(re.search(r'class="zero" x1="([\d.]+)', forest)[1])
    dots = [float(x) - zero for x in re.findall(r'cx="([\d.]+)', forest)]
    scale = dots[0] / effects[0].delta
    assert scale > 0
    assert dots == pytest.approx([each.delta * scale for each in effects], abs=0.2)
    assert " to ".join(map(signed, effects[0].interval)) in forest


@pytest.mark.parametrize("mode", ["exact", "head", "arguments", "carb", "benchie"])
def test_examples_agree_with_the_scores(examples, mode):
    rules, gold = ruledsl.load("std:paper"), ruledsl.read_gold(examples / "health.conllu")
    score = ruledsl.evaluate(rules, gold, mode).corpora[0]
    for name, found in evidence.gather(rules, [gold], [mode], rules.names, 2, 0).items():
        totals = {group.kind: group.total for group in found.groups}
        size = 2 if found.action == "extract" else 1
        assert all(len(group.examples) == min(size, group.total) for group in found.groups)
        if found.action == "extract" and mode != "carb":
            assert sum(totals.values()) == score.rules[name].extracted
            errors = sum(name in each for each in score.errors["rules"].to_list())
            assert totals.get("wrong", 0) + totals.get("partial", 0) == errors


def test_examples_have_the_credit_of_the_table(write):
    """Beside `whole`, which takes the label, the triple of `short` would earn nothing."""
    words = "Ann/2/nsubj sold/0/ROOT old/4/amod cars/2/dobj"
    gold = ruledsl.read_gold(write("gold.conllu", conllu(f"# triple = Ann | sold | old cars\n{words}")))
    rules = ruledsl.loads(
        "rule whole: s <nsubj v >dobj o -> extract (s, v, phrase(o))\n"
        'rule short: s <nsubj v >dobj o -> extract (s, v, "the" o)'
    )
    found = evidence.gather(rules, [gold], ["carb"], rules.names, 2, 0)["short"]
    ((example,),) = [group.examples for group in found.groups]
    assert example.credit == pytest.approx(found.scores[0].correct)


def test_evaluate_opens_with_what_to_do_and_shows_each_miss_beside_what_was_given(report, write):
    labels = "# triple = Ann | sold | old cars\n# triple = Ann | traded in | May\n"
    sentence = "Ann/2/nsubj sold/0/ROOT old/4/amod cars/2/dobj in/2/prep May/5/pobj"
    rules = write("my.rules", "rule svo: s <nsubj v >dobj o -> extract (s, v, o)")
    page = words(report("evaluate", rules, write("gold.conllu", conllu(labels + sentence))))
    assert "What to do next Change which words the rule's slots" in page
    assert "2 missed triples" in page and "1 wrong triple 1 near a label" in page
    assert "object too short" in page and "Nearest triple: Ann | sold | cars" in page
    assert "a path that no rule has" in page and "Extracted here: Ann | sold | cars" in page


@pytest.mark.model
def test_a_chosen_sample_is_called_one(write, out):
    labels = write(
        "labels.csv",
        "sentence,subject,relation,object,sampling\nSmoking causes cancer.,Smoking,causes,cancer,chosen",
    )
    for command in (ruledsl.evaluate, ruledsl.significance, ruledsl.select):
        with pytest.warns(ruledsl.errors.RuledslWarning):
            command("std:paper", labels, report=out)
        assert "Caution. In labels.csv, 1 of the 1 complete sentences were chosen" in words(out.read_text())


def test_many_rules_come_by_effect_with_no_repeated_histogram(report, examples, write):
    idle = "".join(f"rule idle{i}: a[lemma=z{i}] >dobj b -> extract (a, a, b)\n" for i in range(13))
    rules = write(
        "many.rules", f"rule bad: path >det -> extract\n{idle}rule good: path <nsubj >dobj -> extract"
    )
    page = report("significance", rules, examples / "health.conllu")
    order = re.findall(r'id="rule-(\w+)"', page)
    assert (order[0], order[-1]) == ("good", "bad")
    assert page.count('class="spread"') == 1 and "No significant shift, or no test: idle0, idle1" in page


@pytest.mark.filterwarnings("ignore:.*would make a cycle")
def test_refused_edits_are_neither_counted_nor_shown(write):
    rules = ruledsl.loads(
        "rule r: s <nsubj _ >obj o -> attach s >nmod o  rule q: s[form=x] <nsubj >obj o -> attach o >nmod s"
    )
    sentences = (f"# triple = {s} | b | c\n{s}/2/nsubj b/0/root c/2/obj" for s in "xa")
    gold = ruledsl.read_gold(write("c.conllu", conllu(*sentences)))
    found = evidence.gather(rules, [gold], ["exact"], rules.names, 2, 0)
    assert (found["r"].edits, found["q"].edits) == ([1], [0])
    assert [each.slots for each in found["r"].groups[0].examples] == [("a", "nmod", "c")]


def test_a_drawing_has_the_parse_and_marks_the_slots(marked):
    rules, gold = ruledsl.load(marked[0]), ruledsl.read_gold(marked[1][0])
    found = evidence.gather(rules, [gold], ["exact"], rules.names, 1, 0)

    def arcs(tree):
        at = {word.x: i for i, word in enumerate(tree.words)}
        return {(at[arc.head], at[arc.dependent], arc.label, arc.kind) for arc in tree.arcs}

    tree = found["svo"].groups[0].examples[0].tree
    assert [word.role for word in tree.words] == [0, 0, 1, 2, None, None]
    core = {(1, 0, "amod", "on"), (2, 1, "nsubj", "on"), (2, 3, "dobj", "on")}
    assert arcs(tree) == core | {(3, 4, "<u>", "off"), (3, 5, "conj", "off")}
    assert (2, 5, "dobj", "new") in arcs(found["share"].groups[0].examples[0].tree)
    assert found["phrase"].source.startswith("let $parts = amod | compound\n# </script>")
    assert found["phrase"].edits == found["joiner"].edits == [6]
    assert found["joiner"].groups[0].examples[0].slots[0] == "and"


def test_a_long_sentence_is_cut_to_the_triple(write):
    lines = (f"{i}\tw{i}\t_\t_\t_\t_\t{i - 1}\tdep\t_\t_\n" for i in range(1, 401))
    corpus = ruledsl.read(write("long.conllu", "".join(lines) + "\n"))
    near = [word.text for word in trees.draw(corpus, 0, {200: 0, 202: 2}).words]
    assert near == ["…", *(f"w{i}" for i in range(196, 209)), "…"]
    assert len(trees.draw(corpus, 0, {0: 0, 399: 2}).words) == trees.DRAWN + 1
    assert len("".join(word.text for word in trees.words(corpus, 0, {200: 0})).split()) == trees.QUOTED + 2


def test_the_same_seed_gives_the_same_bytes_in_another_process(paper, examples, write, out):
    style = write("matplotlibrc", "text.usetex: True\nlines.linewidth: 9\n")
    golds = [examples / "health.conllu", examples / "exercise.conllu"]
    command = [
        sys.executable,
        "-m",
        "ruledsl",
        "significance",
        "std:paper",
        *golds,
        "--seed=3",
        "--report",
        out,
    ]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"MATPLOTLIBRC": str(style)})
    assert out.read_text("utf-8") == paper[1]


def test_select_names_the_kept_rules(report, examples, tmp_path):
    page = report("select", "std:paper", examples / "health.conllu", "--part", "work", "--without", "r8")
    chosen = ruledsl.select("std:paper", examples / "health.conllu", part="work", without="r8")
    assert f"of 9 rules: {', '.join(chosen.recommended.rules)}." in words(page)
    assert f"{chosen.estimate.mean:.3f}F1 to expect" in words(page)
    sets = re.findall(r'<span class="members">(.*?)</span>', page.replace("<wbr>", ""))
    assert sets == [",".join(each.rules) for each in chosen.front]
    assert "work part" in page and 'class="chart"' in page


def test_sampled_subsets_give_no_front(report, examples, write):
    rules = write("many.rules", "".join(f"rule r{i}: path <nsubj >dobj -> extract\n" for i in range(13)))
    page = report("significance", rules, examples / "health.conllu", "--subsets", "8", "--test", "r1,r2")
    assert "Only some subsets of these 13 rules" in page and 'class="chart"' not in page
    assert re.findall(r'id="rule-(\w+)"', page) == ["r1", "r2"]


def test_rules_that_find_nothing(report, examples, write):
    rules = write("idle.rules", "rule idle: a[lemma=zzz] >dobj b -> extract (a, a, b)")
    assert "so none is best" in report("significance", rules, examples / "health.conllu")
    assert "It gave no triples" in report("evaluate", rules, examples / "health.conllu")


def test_given_figures(report, write):
    page = words(report("significance", "--table", "8,5,7,9/8,7,12,10", "--table", "0,0/3,4"))
    assert "with 8 (7.0) 5 (5.3) 7 (8.3) 9 (8.3) 29" in page and "χ² 0.74, df 3, p 0.863" in page
    assert "A test needs subsets both" in page
    ratios = write("<b>.csv", "rules,ratio\n{},0\na,0.6\nb,0.1\na b,0.7\n")
    page = report("significance", "--ratios", ratios, "--classes", "quartiles")
    assert "Mean 0.650 with, 0.050 without" in page and "&lt;b&gt;.csv" in page


CARB = "Ann sold the old car .\tsold\tAnn\tthe old car\n"
BENCHIE = "sent_id:1\tAnn sold the old car .\n1--> Cluster 1:\nAnn --> sold --> [the] [old] car\n"


@pytest.mark.parametrize(
    ("gold", "system", "expected"),
    [
        (
            CARB,
            "Ann sold the old car .\t0.9\tsold\tAnn\tthe old car now\n"
            "Ann sold the old car .\t0.1\tis\ta\tb\n",
            ["at confidence 0.9 or more", "partial credit 1 Ann | sold | the old car now credit 0.83"],
        ),
        (
            BENCHIE,
            "1\tAnn\tsold\tcar\n1\tAnn\tsold\told\n",
            ["Right triples 1 Ann | sold | car", "1 wrong triple 1 near a label"],
        ),
    ],
)
def test_another_systems_triples(report, write, gold, system, expected):
    page = words(report("evaluate", "--extractions", write("system.tsv", system), write("gold.txt", gold)))
    assert [each for each in expected if each not in page] == []


def test_piped_input(cli, out, examples, write):
    piped = (examples / "health.conllu").read_text("utf-8")
    assert cli("evaluate", "std:paper", "-", "--report", out, stdin=piped).status == 0
    assert 'class="tree"' in out.read_text("utf-8")
    arguments = "evaluate", "--extractions", "-", write("gold.txt", BENCHIE), "--report", out
    assert cli(*arguments, stdin="1\tAnn\tsold\tcar\n1\tAnn\tsold\told\n").status == 0
    assert "Examples 1 Ann | sold | old" in (page := words(out.read_text("utf-8")))
    assert "Right triples 1 Ann | sold | car" in page


def test_a_tested_rule_has_a_page_when_every_rule_is_fixed(report, write, examples):
    rules = write("a.rules", "rule svo fixed: path <nsubj >dobj -> extract\n")
    page = words(report("significance", rules, examples / "health.conllu", "--test", "svo"))
    assert "Advice: keep every rule" in page and "★ 1" in page


@pytest.mark.model
def test_the_model_is_recorded(report, write):
    page = report("significance", "std:paper", write("gold.txt", CARB))
    assert re.search(r"Model en_core_web_sm\W\d.* Match mode carb", words(page))


def test_warnings_come_once(cli, out, examples, write):
    rules = write("ud.rules", "rule a: path <nsubj >dobj -> extract\nrule b: path <nsubj >obl -> extract")
    arguments = "significance", rules, examples / "health.conllu"
    assert cli(*arguments, "--report", out).err.count("warning[") == cli(*arguments).err.count("warning[") > 0
