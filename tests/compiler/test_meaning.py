"""What `check` concludes about rules, and where it keeps quiet."""

import pytest

import ruledsl
from tests.compiler.helpers import diagnose, found, mended

SVO = "s <nsubj v >dobj o"
OUT = "-> extract (s, v, o)"
LINK = "rule l priority 9: s <nsubj v >conj w -> link w >nsubj s\n"


def codes(text):
    return [each.code for each in diagnose(text)]


@pytest.mark.parametrize(
    ("clauses", "code", "place"),
    [
        ("and v[pos=VERB, pos=NOUN]", "contradiction", "pos=NOUN"),
        ("and v[pos=VERB | AUX] and v[pos!=AUX] and v[pos!=VERB]", "contradiction", "pos!=VERB"),
        ("and v[form=Runs, lower=run]", "contradiction", "lower=run"),
        ("and v[form=/a.*/, form!=/a.*/]", "contradiction", "form!=/a.*/"),
        ("and v[Tense=Past, Tense!=Past]", "contradiction", "Tense!=Past"),
        ("and s[dep=obj]", "contradiction", "dep=obj"),
        ("and o[dep!=obj]", "contradiction", "dep!=obj"),
        ("and v[pos=VERB] unless v[pos=NOUN] >aux _", "contradiction", "pos=NOUN"),
        ("where s before v where v before o where s after o", "contradiction", "s after o"),
        ("unless v >(obj | iobj) _", "contradiction", "v >(obj | iobj) _"),
        ("unless v >conj* _", "contradiction", "v >conj* _"),
        ("and v[lower=Causes]", "not-lower-case", "Causes"),
        ("and o <pobj _", "not-a-tree", "<pobj"),
        ("and o >relcl v", "not-a-tree", ">relcl"),
        ("and v >obl _ >pobj _", "mixed-schemes", ">pobj"),
        ("and v >obl _ unless v >neg _", "mixed-schemes", ">neg"),
        ("and v >prep p", "unused-name", "p"),
        ("maybe v >neg n", "unused-name", "n"),
        ("unless v >neg n", "unused-name", "n"),
        ("and v >_+ _ >_+ _", "may-explode", f"{SVO} and v >_+ _ >_+ _"),
    ],
)
def test_one_rule(clauses, code, place):
    assert found(f"rule r: {SVO} {clauses} {OUT}") == [(code, place)]


@pytest.mark.parametrize(
    "clauses",
    [
        "and v[PronType=Int, PronType=Rel]",
        "and v[form=/a.*/, form=/.*b/, form!=ab]",
        "and v[lower=Zinc | zinc]",
        "and o[dep=obj]",
        "and v >conj* _[dep=ROOT]",
        "and o <dobj _",
        "and o >@next v",
        "unless v >dobj _[pos=PRON]",
        "unless (v >dobj x where x before o)",
        "maybe v >aux a where a before s where a after o",
        "and v >prep p >pobj _",
        "and v >dobj other",
        "and v >aux modal[tag=MD]",
        "and v (>prep >pobj | >obl) _",
        "unless v >neg _ unless v >obl _",
        "and v >_+ _[lemma=not] and v >_+ _[lemma=only]",
    ],
)
def test_one_sound_rule(clauses):
    assert found(f"rule r: {SVO} {clauses} {OUT}") == []


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (">nsubj <dobj", ["not-a-tree"]),
        ("with nsubj dobj prep pobj amod", ["contradiction"]),
        ("only {nsubj, dobj, amod} within 2", ["contradiction"]),
        ("only {obl, pobj}", ["mixed-schemes"]),
        ("_+", ["may-explode"]),
        ("with ccomp within 30", ["may-explode"]),
        ("_+ within 3", []),
        (">nsubj? <dobj", []),
    ],
)
def test_paths(path, expected):
    assert codes(f"rule r: path {path} -> extract") == expected


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (LINK, []),
        (LINK.replace("priority 9", "priority -1"), ["unseen-edit", "not-a-tree"]),
        ("rule m: a >@next b -> merge", []),
        ("rule m: a >nn b -> merge", ["not-a-tree"]),
    ],
)
def test_edits_that_make_a_second_head(edit, expected):
    assert codes(f"{edit} rule r: v >nsubj s <nsubj o {OUT}") == expected


@pytest.mark.parametrize(
    ("one", "two", "expected"),
    [
        (f"{SVO} {OUT}", "c <obj b >nsubj a -> extract (a, b, c)", ["repeated-rule"]),
        (f"{SVO} {OUT}", "path <nsubj >dobj -> extract", ["repeated-rule"]),
        (f"{SVO} {OUT}", f"{SVO} -> extract (o, v, s)", []),
        (f"{SVO} {OUT}", f"{SVO} unless v >neg _ {OUT}", ["subsumed-rule"]),
        (f"{SVO} and v[lemma=a] {OUT}", f"{SVO} and v[lemma=b | a] {OUT}", ["subsumed-rule"]),
        (f"{SVO} unless v >neg _ {OUT}", f"{SVO} unless _ <neg v {OUT}", ["repeated-rule"]),
        (f"{SVO} unless v >neg _ {OUT}", f"{SVO} unless o >neg _ {OUT}", []),
        (f"{SVO} {OUT}", f"s <nsubj v >dobj >conj* o {OUT}", ["subsumed-rule"]),
        ("v maybe v >aux a -> merge", "x maybe y <aux x -> merge", ["repeated-rule"]),
        ("path (nn | amod) -> merge", "path (amod | compound) -> merge", ["repeated-rule"]),
        ("path nn amod -> merge", "path amod nn -> merge", ["repeated-rule"]),
        ("path nsubj dobj -> extract", "path dobj nsubj -> extract", []),
        ("path >conj -> extract", "path conj -> extract", []),
        ("path only {nsubj, amod} -> extract", "path only {amod, nsubj} -> extract", ["repeated-rule"]),
        ("path with ccomp within 3 -> extract", "path with ccomp -> extract", ["subsumed-rule"]),
    ],
)
def test_two_rules(one, two, expected):
    assert codes(f"rule one: {one}\nrule two: {two}") == expected


@pytest.mark.parametrize(("confidence", "expected"), [(0.9, []), (0.5, ["subsumed-rule"])])
def test_a_narrower_rule_earns_its_place_by_being_surer(confidence, expected):
    wide = f"rule wide confidence 0.5: {SVO} {OUT}\n"
    assert codes(f"{wide}rule narrow confidence {confidence}: {SVO} unless v >neg _ {OUT}") == expected


@pytest.mark.parametrize("header", ["quality high", "priority 9"])
def test_a_repeat_with_a_job_of_its_own(header):
    assert not codes(f"rule one: {SVO} {OUT} rule m: path nn -> merge rule two {header}: {SVO} {OUT}")


@pytest.mark.parametrize(
    ("merge", "premise", "flagged"),
    [
        ("path (nn | amod)+", f"{SVO} >amod _", True),
        ("a >amod b", f"{SVO} (>amod | >det >amod) _", True),
        ("path amod", f"{SVO} >(amod | det) _", False),
        ("path amod", f"{SVO} >amod? _", False),
        ("path amod", f"{SVO} unless o >amod _", False),
        ("path amod[pos=ADJ]", f"{SVO} >amod _", False),
        ("a >amod b where b before a", f"{SVO} >amod _", False),
    ],
)
def test_merged_edges(merge, premise, flagged):
    assert codes(f"rule m: {merge} -> merge rule r: {premise} {OUT}") == ["merged-edge"] * flagged


@pytest.mark.parametrize(
    ("rest", "flagged"),
    [
        ("", False),
        (f"rule r: {SVO} {OUT}", True),
        (f"rule r priority 1: {SVO} >peer _ {OUT}", True),
        (f"rule r: {SVO} >peer _ {OUT}", False),
        ("rule r: path with ccomp -> extract", False),
        (f"rule r: {SVO} unless o >_ _ {OUT}", False),
        (f"rule r: {SVO} -> extract (s, v, phrase(o along peer))", False),
    ],
)
def test_unseen_links(rest, flagged):
    given = codes(f"rule l: a >conj b -> link a >peer b {rest}")
    assert [code for code in given if code != "unmade-link"] == ["unseen-edit"] * flagged


def test_lets(write):
    lets = "let $a = cause let $b = $a | induce let $c = treat\n"
    rule = f"rule r: {SVO} and v[lemma=$b] {OUT} # $c"
    assert found(lets + rule) == [("unused-let", "$c")]
    assert found(lets) == found(lets + "rule m: path nn -> merge") == []
    write("lib.rules", lets + LINK.replace(">nsubj s", ">peer s"))
    assert ruledsl.check(write("main.rules", f'use "lib.rules" {rule}')) == []


def test_a_narrower_rule_that_overrides_has_a_job():
    assert not codes(f"rule one: {SVO} {OUT} rule two overrides one: {SVO} and v[lemma=be] {OUT}")


def test_names_that_count_for_overrides():
    assert not codes(f"rule a overrides b: {SVO} >prep p {OUT} rule b: path nsubj dobj prep -> extract")


def test_the_fix_for_a_capital():
    [slip] = diagnose('rule r: v[lower="TNF-α"] -> drop v')
    assert mended(slip) == "rule r: v[lower=tnf-α] -> drop v"
