import pytest

from ruledsl.compiler.checker import blocking
from ruledsl.compiler.program import premise_program
from tests.compiler.helpers import diagnose, found, mended, program


@pytest.mark.parametrize(
    "body",
    [
        "a >nn b and c >nn d and b >nn c -> merge",
        "v >dobj o maybe v >prep p maybe p >pobj x unless x >det _ where x after o -> extract (v, p, x)",
        "v >dobj o unless (v >advmod a where a before v unless a >neg _) -> drop o",
        "v >dobj o unless (v >aux _ and o >det _) -> drop o",
        "v >dobj o maybe (v >prep p maybe p >pobj x) -> extract (v, p, phrase(o except x))",
        "a >@next b -> merge",
        "v[Form=Len | Ecl] -> drop v",
        "v[Form=Other] -> drop v labels {Form}",
        "path @next nn{100} (nn{10}){10} (nn{1,100}){1,100} -> extract",
        "path ccomp+ within 100 -> extract",
        r"v[form=/a\/b|(c)/i, Number[psor]=Sing, PronType='Int,Rel'] -> drop v".replace("'", '"'),
        'v[tag=PRP$ | VVFIN | "$,", ent=DRUG | "", dep=root] >(obl:dose | sb | rcmod | obj:lvc) o -> merge',
        "a >conj b -> link a >peer b rule other: a >peer b -> merge",
    ],
)
def test_sound_rules_pass(body):
    assert diagnose(f"rule r: {body}") == []


@pytest.mark.parametrize(
    ("body", "code", "place"),
    [
        ("v[form=/a)(b/] -> drop v", "bad-regex", "/a)(b/"),
        ("v[form=/a)|(b/i] -> drop v", "bad-regex", "/a)|(b/i"),
        ("v[form=/(?x)a#/] -> drop v", "bad-regex", "/(?x)a#/"),
        ("v >/(a{999}){999}/ o -> drop v", "bad-regex", "/(a{999}){999}/"),
        ("v >nn o -> extract (v, v, phrase(o with /[/))", "bad-regex", "/[/"),
        ("v[colour=red] -> drop v", "unknown-attribute", "colour"),
        ("v[Form=cause] -> drop v", "unknown-attribute", "Form"),
        ("v[Form=Len | /.*ly/] -> drop v", "unknown-attribute", "Form"),
        ("v[IS_DIGIT=True] -> drop v", "unknown-attribute", "IS_DIGIT"),
        ("v >nn o where x before v -> drop v", "unbound-name", "x"),
        ("v unless v >neg n -> drop n", "unbound-name", "n"),
        ("v unless v >neg n where n before v -> drop v", "unbound-name", "n"),
        ("v maybe (v >nn a where a before b) maybe v >nn b -> drop v", "unbound-name", "b"),
        ("v >nn _ -> drop _", "unbound-name", "_"),
        ("v -> extract (v, v, phrase(v except x))", "unbound-name", "x"),
        ("_ >nn _ maybe a >nn b -> merge", "no-named-node", "_ >nn _"),
        ("a >nn b and c >nn d and d >nn e -> merge", "disconnected", "c >nn d"),
        ("a >nn b and _ >nn _ -> merge", "disconnected", "_ >nn _"),
        ("a maybe b >nn c maybe a >nn b -> merge", "disconnected", "b >nn c"),
        ("a unless a >nn b unless b >nn c -> merge", "disconnected", "b >nn c"),
        ("a unless (a >nn b and c >nn d) -> merge", "disconnected", "c >nn d"),
        ("a >nn b -> extract", "bad-action", "extract"),
        ("path nn -> merge (a, b)", "bad-action", "a"),
        ("path nn -> drop a", "bad-action", "a"),
        ("path (nn | @next) -> merge", "bad-action", "@next"),
        ("path >(_ | @next) -> merge", "bad-action", ">(_ | @next)"),
        ("a >nn b -> link a >nn a", "bad-link", "link a >nn a"),
        ("a >nn b -> link a >@next b", "bad-link", "@next"),
        ("path nn{0} -> merge", "bad-repeat", "{0}"),
        ("path nn{1,101} -> merge", "bad-repeat", "{1,101}"),
        ("path ((nn{11})?){10} -> merge", "bad-repeat", "{11}"),
        ("path with nn within 101 -> merge", "bad-within", "101"),
        pytest.param("path " + "nn " * 201 + "-> merge", "too-complex", "r", id="steps"),
        pytest.param("a " + "maybe a " * 500 + "-> drop b", "too-complex", "r", id="clauses"),
        ("v >$none o -> merge", "unknown-let", "$none"),
    ],
)
def test_blocking_errors(body, code, place):
    text = f"rule r: {body}"
    assert found(text) == [(code, place)]
    assert blocking(program(text)) == diagnose(text)


@pytest.mark.parametrize(
    ("wrong", "right", "severity"),
    [
        ("v >nsbuj _", "v >nsubj _", "error"),
        ("v >NSUBJ _", "v >nsubj _", "error"),
        ("v >nsbj:pass _", "v >nsubj:pass _", "error"),
        ("v[dep!=dboj]", "v[dep!=dobj]", "error"),
        ("v[pos=verb]", "v[pos=VERB]", "error"),
        ("v[tag=vbd]", "v[tag=VBD]", "error"),
        ("v >nsubj:pas _", "v >nsubj:pass _", "warning"),
        ("v[Tense=past]", "v[Tense=Past]", "warning"),
        ("v[Number=Plural]", "v[Number=Plur]", "warning"),
        ("v[Tens=Past]", "v[Tense=Past]", "warning"),
        ("v[ent=person]", "v[ent=PERSON]", "warning"),
    ],
)
def test_slips_have_a_fix_and_do_not_block(wrong, right, severity):
    text = f"rule r: {wrong} -> drop v"
    [slip] = diagnose(text)
    assert (slip.severity, mended(slip)) == (severity, f"rule r: {right} -> drop v")
    assert not blocking(program(text))


@pytest.mark.parametrize(
    ("wrong", "right"), [("Lemma", "lemma"), ("POS", "pos"), ("text", "form"), ("tense", "Tense")]
)
def test_attribute_fixes(wrong, right):
    assert [each.fix for each in blocking(premise_program(f"v[{wrong}=x]"))] == [right]


@pytest.mark.parametrize(
    ("regex", "words"),
    [("(?<=a)b", "look-around"), (r"(a)\1", "back-references"), ("(?P<a>.)(?P=a)", "back-ref")],
)
def test_unsupported_regexes_are_named(regex, words):
    assert words in blocking(premise_program(f"v[form=/{regex}/]"))[0].message


def test_an_unbracketed_and_gets_a_hint():
    [error] = blocking(premise_program("v maybe v >prep p and p >pobj x"))
    assert "maybe (… and …)" in error.hint


def test_overrides():
    text = """
    rule a overrides b: path nn -> extract
    rule b overrides a: path nn -> extract
    rule c overrides c, nobody, same_stage, d: path nn -> merge
    rule same_stage: path nn -> merge
    rule d overrides same_stage, high: path nn -> extract
    rule high priority 9: path nn -> extract
    """
    assert found(text) == [
        ("override-cycle", "a"),
        ("override-cycle", "c"),
        ("unknown-rule", "nobody"),
        ("late-override", "same_stage"),
    ]


def test_a_typo_in_a_let_is_reported_once():
    text = "let $s = nsbuj | csubj\nrule a: path $s -> merge\nrule b: path $s nn -> merge"
    assert found(text) == [("unknown-label", "nsbuj")]


def test_a_missing_file_hides_only_what_it_may_define():
    text = 'use "gone.rules"\nrule a overrides b: path $s zzzz nsbuj -> extract'
    assert found(text) == [("missing-import", '"gone.rules"'), ("unknown-label", "nsbuj")]


IGNORE = "# ruledsl: ignore[unknown-pos, unknown-label]"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"{IGNORE}\n# why\nrule a: path zza -> merge\nrule b: path zzb -> merge", ["zzb"]),
        (f"rule a: path zza -> merge {IGNORE}\nrule b: path zzb -> merge", ["zzb"]),
        (f"rule a: path zza -> merge\n{IGNORE}\nrule b: path zzb -> merge", ["zza"]),
        (f"rule a:\n  {IGNORE}\n  path zza -> merge\nrule b: path zzb -> merge", ["zzb"]),
        (f"{IGNORE}\nlet $a = zza\nrule b: path $a zzb -> merge", ["zzb"]),
        (f"{IGNORE}\n\nrule a: path zza -> merge", [IGNORE, "zza"]),
        ("rule a: path zza -> merge\n\n# ruledsl: ignore-file[unknown-label]", []),
        ("rule a: path zza -> merge # ruledsl: ignore[unknown-tag]", ["zza"]),
        ("rule a: path zza -> merge # ruledsl: ignore[unknown-lable]", ["zza", "unknown-lable"]),
        ("rule a: a -> drop b # ruledsl: ignore[unbound-name]", ["b", "unbound-name"]),
        (f'rule a: a[form="{IGNORE}"] >zza b -> merge', [f'"{IGNORE}"', "zza"]),
    ],
)
def test_silencing(text, left):
    assert [place for _, place in found(text)] == left
