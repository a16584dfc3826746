import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ruledsl import limits
from ruledsl.compiler.loading import bundled

WORDS = (
    "# Verbs of causing.\nlet $causal = cause | $more\nlet $more = induce\n\n"
    "# Plain.\nrule svo: path nsubj dobj -> extract\n"
)
LIBRARY = """\
private let $secret = a
let $noun = amod | $secret
# Has a negation.
def denied(v): v >neg _
    example "Not so." gives nothing
def denied(v): v >det _[lower=no]
private def inner(v): v >aux _
def actor(v, s): v[is inner] >nsubj s
private def hop(a, b): a >conj b
def noun(n) = phrase(n along $noun)
rule peers: a >hop b -> link a >peer b
private rule twins: a >appos b -> link a >twin b
"""
OWN = """\
use "library.rules" as en
def near(a, b): a >@next b
private def big(n): n >amod _
def whole(n) = phrase(n)
let $noun = det
"""
BOTH_ENCODINGS = pytest.mark.parametrize("editor", ["utf-16", "utf-8"], indirect=True)


@pytest.fixture
def main(tmp_path, write):
    write("words.rules", WORDS)
    write("library.rules", LIBRARY)
    return tmp_path / "größe 😀.rules"


def fixes(editor, diagnostic):
    actions = editor.ask("codeAction", range=diagnostic.range, context=editor.types.CodeActionContext([]))
    return [editor.edited(action.edit.changes[editor.uri][0]) for action in actions]


@BOTH_ENCODINGS
@pytest.mark.parametrize("start", ["", "\ufeff", "# a\u2028b\x0c😀\r\n\r\n", "# a\r", "# é\n"])
def test_a_typo_is_marked_and_fixed_in_place(editor, main, start):
    text = start + 'rule a: s[form="😀𝒳é"] <nsbuj v -> extract (s, v, "😀")\r\n'
    (found,) = editor.type(main, text).diagnostics()
    assert (found.code, editor.at(found.range)) == ("unknown-label", "nsbuj")
    assert "did you mean `nsubj`?" in found.message
    assert fixes(editor, found) == [text.replace("nsbuj", "nsubj")]
    assert editor.type(main, text.replace("nsbuj", "nsubj")).diagnostics() == []


def test_a_warning_can_be_silenced(editor, main):
    (found,) = editor.type(main, "let $a = b\r\nrule a: path nsubj dobj -> extract\r\n").diagnostics()
    assert found.severity == editor.types.DiagnosticSeverity.Warning
    (silenced,) = fixes(editor, found)
    assert silenced.startswith("# ruledsl: ignore[unused-let]\r\nlet")
    assert editor.type(main, silenced).diagnostics() == []


def test_unsaved_text_of_a_used_file_counts_until_it_is_closed(editor, main):
    words = main.with_name("words.rules")
    assert editor.type(main, 'use "words.rules"\nrule a: v[lemma=$more] -> drop v').diagnostics() == []
    editor.type(words, WORDS.replace("$more", "$others"))
    assert [each.code for each in editor.diagnostics(main)] == ["unknown-let"]
    editor.close(words.as_uri())
    assert editor.diagnostics(words) == editor.diagnostics(main) == []


def test_errors_of_used_files_show_on_the_use_line(editor, main, write):
    write("sub/middle.rules", 'use "deep.rules"')
    deep = write("sub/deep.rules", "\nrule a: path nsbuj -> merge\nrule b: path amdo -> merge")
    (found,) = editor.type(main, 'use "words.rules"\nuse "sub/middle.rules"').diagnostics()
    assert editor.at(found.range) == '"sub/middle.rules"'
    assert found.message == "deep.rules:2: unknown label `nsbuj` (and 1 more)"
    assert [each.location.uri for each in found.related_information] == [deep.as_uri()] * 2

    deep.write_text("rule a: path amod -> merge")
    editor.published.clear()
    event = editor.types.FileEvent(deep.as_uri(), editor.types.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(editor.types.DidChangeWatchedFilesParams([event]))
    assert editor.diagnostics() == []


def test_a_cycle_and_a_missing_file(editor, main, write):
    write("back.rules", f'use "{main.name}"')
    found = editor.type(write(main.name, ""), 'use "back.rules"\nuse "std:nope"\nuse "\0"').diagnostics()
    assert sorted(each.code for each in found) == ["import-cycle", "missing-import", "missing-import"]


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("‸", "rule let use labels", "nsubj extract"),
        ("rule a: s <‸", "nsubj nsubj:pass $causal @next", "rule NOUN s"),
        ("rule a: s <(nsubj | cs‸) v -> drop v", "csubj", "and"),
        ("rule a: path ‸", "nsubj with only", "and"),
        ("rule a: path amod\n    ‸", "nsubj within", "only"),
        ("rule a: s[‸", "lemma pos Tense", "nsubj"),
        ("rule a: s[lemma=x, pos=NOUN | ‸]", "PROPN $causal", "nsubj NNS"),
        ("rule a: s[tag!=‸", 'NNS "-LRB-"', "NOUN"),
        ("rule a: s[Tense=P‸", "Past", "Sing"),
        ("rule a: s[ent=‸", "PERSON", "NOUN"),
        ("rule a: s[dep=‸", "nsubj", "NOUN"),
        ("rule a: s[lemma=$ca‸", "$causal $more", "nsubj"),
        ("rule a: s <nsubj v ‸", "and unless maybe where", "nsubj s extract"),
        ("rule a: s <nsubj v where s ‸", "before after", "v"),
        ("rule a: s <nsubj v -> ‸", "extract merge link drop", "s"),
        ("rule a: größe <nsubj v >dobj _ -> extract (‸", "größe v phrase", "_ nsubj"),
        ("rule a: s <nsubj v -> extract (v.‸", "lemma", "s"),
        ("rule a: s <nsubj v -> extract (phrase(s without ‸", "det", "v"),
        ("rule a: s <nsubj v -> extract (phrase(s with det except ‸", "v", "det"),
        ("rule a: s <nsubj v -> drop v\n    ex‸", "example", "v"),
        ("rule a: s ] <nsubj v >‸\nrule b: x >conj y -> link x >mine y", "dobj mine", "x"),
        ("rule a ‸", "priority overrides quality fixed", "svo"),
        ("sch‸", "scheme language", "spacy"),
        ("scheme spacy | ‸", "ud tiger stanford", "nsubj $causal"),
        ("rule a overrides ‸: path amod -> merge", "svo", "a"),
        ("let $mine = nsubj | ‸", "dobj $causal", "$mine"),
        ("let $mine = eat | ‸", "$causal", "dobj"),
        ('use "‸', "std:facts words.rules", "rule"),
    ],
)
def test_completion(editor, main, text, present, absent):
    offered = {item.label for item in editor.type(main, f'use "words.rules"\n{text}').ask("completion")}
    assert set(present.split()) <= offered
    assert not set(absent.split()) & offered


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("‸", "def private", "as near"),
        ("private ‸", "def let rule", "use"),
        ('use "words.rules" ‸', "as", "near"),
        ('entities Drug from "drugs.tsv"\nrule a: x[is ‸', "Drug big", "near"),
        ("def f(v): v >‸", "near en.actor en.peer @dep $en.noun", "actor big en.hop en.twin $en.secret"),
        ("def f(v): v >en.‸", "en.actor", "en.denied en.noun"),
        ("def f(verb, o): verb >dobj ‸", "verb o", "whole"),
        ("def f(v): v >neg _ ‸", "unless example", "extract"),
        ("def f(v): v[‸", "is has not lemma", "big"),
        ("def f(v): v[not ‸", "is has", "lemma"),
        ("def f(v): v[is ‸", "big en.denied", "denied en.inner near whole nsubj $noun"),
        ("private rule a: v[not is big | en.‸]", "en.denied", "en.actor"),
        ("def f(v): v[has >prep >‸", "pobj near", "big"),
        ("def f(v): v[has >prep, ‸", "is pos", "pobj"),
        ("def f(v): v[dep=‸", "nsubj", "near"),
        ("def f(n) = ‸", "n phrase whole en.noun", "near big"),
        ("rule a: v -> extract (v, ‸", "v whole en.noun", "noun"),
        ("rule a: v -> extract (whole(‸", "v", "whole"),
        ("rule a: v -> extract (whole(‸), v, v)", "v", "whole"),
        ("rule a: v -> extract (v.‸", "lemma", "en.noun"),
        ("rule a: v -> extract (phrase(v along ‸", "near", "whole"),
        ("rule a: v -> drop ‸", "v", "whole"),
        ("private rule a overrides ‸", "en.peers", "peers en.twins"),
        ("private let $mine = ‸", "near $noun", "$mine"),
        ('use "library.rules"\nrule a: v >‸', "actor peer en.actor", "hop twin $secret"),
    ],
)
def test_completion_offers_the_names_that_the_file_sees(editor, main, text, present, absent):
    offered = {item.label for item in editor.type(main, OWN + text).ask("completion")}
    assert set(present.split()) <= offered
    assert not set(absent.split()) & offered


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("rule a: v -> extract (en.n‸", "en.noun"),
        ("rule a: v -> extract (en.n‸(v), v, v)", "en.noun"),
        ("rule a: v[is en.‸]", "en.denied"),
        ("rule a: v >$en.‸", "$en.noun"),
    ],
)
def test_a_completion_replaces_the_prefix_too(editor, main, text, choice):
    (item,) = (item for item in editor.type(main, OWN + text).ask("completion") if item.label == choice)
    assert editor.edited(item.text_edit) == OWN + re.sub(r"\$?en\.\w*‸", choice, text)


@pytest.mark.parametrize("ending", [" -> drop v", ""], ids=["whole", "unfinished"])
@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("rule a: v[is en.de‸nied]", [3, 5]),
        ("rule a: v[has >en.ac‸tor]", [7]),
        ("rule a: v >en.pe‸er _", [10]),
        ("rule a: v >$en.no‸un _", [1]),
        ("rule a overrides en.pe‸ers: v", [10]),
        ("def f(v) = en.no‸un(v)\nrule a: v", [9]),
        ("let $a = en.act‸or\nrule b: v >$a _ -> drop v\nrule a: v", [7]),
        ('use "library.rules" as o‸ther\nrule a: v', [0]),
        ("rule a: v[is en.in‸ner]", []),
        ("rule a: v >en.tw‸in _", []),
        ("rule a: v >pe‸er _", []),
    ],
)
def test_definition_in_a_module(editor, main, text, ending, lines):
    places = editor.type(main, OWN + text + ending).ask("definition") or []
    library = main.with_name("library.rules").as_uri()
    assert [(each.uri, each.range.start.line) for each in places] == [(library, line) for line in lines]


def test_a_clause_leads_to_all_the_clauses_of_its_name(editor, main):
    places = editor.type(main, 'use "library.rules"\ndef den‸ied(v): v >mark _').ask("definition")
    assert [(each.uri == editor.uri, each.range.start.line) for each in places] == [(1, 1), (0, 3), (0, 5)]


def test_a_link_with_a_label_of_the_corpus_is_found(editor, main):
    (place,) = editor.type(main, "rule a: x >conj y -> link x >dobj y\nrule b: path o‸bj").ask("definition")
    assert editor.at(place.range) == "dobj"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "rule a: v[is en.de‸nied]",
            "# Has a negation.\ndef denied(v): v >neg _\n```\n\n```ruledsl\ndef denied",
        ),
        ("rule a: v >$en.no‸un _", "let $noun = amod | a\n"),
        ("rule a: v >$no‸un _", "let $noun = det\n"),
        ("rule a: v -> extract (wh‸ole(v), v, v)", "def whole(n) = phrase(n)"),
        ("rule a: v >@d‸ep _", "no link"),
        ("rule a: v[h‸as >neg]", "steps"),
    ],
)
def test_hover_on_a_definition(editor, main, text, said):
    assert said in editor.type(main, OWN + text).ask("hover").contents.value


def test_an_entity_type_leads_to_its_dictionary(editor, main, write):
    write("drugs.tsv", "aspirin\n")
    editor.type(main, '# Brands too.\nentities Drug from "drugs.tsv"\nrule a: x[is DR‸UG] -> drop x')
    assert [editor.at(each.range) for each in editor.ask("definition")] == ["Drug"]
    assert '# Brands too.\nentities Drug from "drugs.tsv"' in editor.ask("hover").contents.value


def test_the_outline_has_definitions(editor, main):
    found = [(each.name, each.detail) for each in editor.type(main, OWN).ask("documentSymbol")]
    assert found == [("near", "step"), ("big", "private node test"), ("whole", "slot"), ("$noun", "let")]


@pytest.mark.parametrize("text", ["# s >‸", 'rule a: s[form="n‸"]', "rule a: s[form=/n‸", "rule n‸"])
def test_nothing_is_offered_in_free_text(editor, main, text):
    assert not editor.type(main, f'use "words.rules"\n{text}').ask("completion")


@BOTH_ENCODINGS
@pytest.mark.parametrize(
    ("text", "choice", "result"),
    [
        ('rule a: s[form="😀"] <nsubj:p‸ v', "nsubj:pass", 'rule a: s[form="😀"] <nsubj:pass v'),
        ("let $é = a\r\nrule a: s[lemma=$‸]", "$é", "let $é = a\r\nrule a: s[lemma=$é]"),
        ('use "std:f‸"', "std:facts", 'use "std:facts"'),
    ],
)
def test_a_completion_replaces_what_was_typed(editor, main, text, choice, result):
    (item,) = (item for item in editor.type(main, text).ask("completion") if item.label == choice)
    assert editor.edited(item.text_edit) == result


@pytest.mark.parametrize(
    ("text", "word", "said"),
    [
        ('rule a: s[form="😀"] <ns‸ubj', "nsubj", "the subject"),
        ("rule a: path ‸obj -> merge", "obj", "Also spelled `dobj`"),
        ("rule a: path cc‸", "cc", "what something is compared with"),
        ("rule a: s[lemma=$cau‸sal]", "$causal", "# Verbs of causing.\nlet $causal = cause | induce"),
        ("rule a overrides s‸vo: path amod -> merge", "svo", "# Plain.\nrule svo: path nsubj dobj"),
        ("sch‸eme ud", "scheme", "refused"),
        ("scheme u‸d", "ud", "Universal Dependencies"),
        ("rule a fix‸ed: path nn -> merge", "fixed", "always keep"),
        ("rule a: path fix‸ed -> merge", "fixed", "set function phrase"),
        ("rule a: s[pos=AD‸P]", "ADP", "preposition"),
        ("rule a: s[Ten‸se=Past]", "Tense", "Past"),
        ("# ```\nrule a: x >conj y -> link x >mi‸ne y", "mine", "````ruledsl\n# ```\nrule a:"),
    ],
)
def test_hover(editor, main, text, word, said):
    hover = editor.type(main, f'use "words.rules"\n{text}').ask("hover")
    assert said in hover.contents.value
    assert editor.at(hover.range) == word


@pytest.mark.parametrize(
    "text", ["rule a: s[lemma=ca‸se]", "rule a: ca‸se >det _", "# ca‸se", "let $a = ca‸se | box"]
)
def test_a_word_that_only_looks_like_a_label_has_no_hover(editor, main, text):
    assert editor.type(main, text).ask("hover") is None


@pytest.mark.parametrize(
    ("text", "file", "line"),
    [
        ('use "words.rules"\nrule a: s[lemma=$mo‸re', "words.rules", "let $more"),
        ('use "words.rules"\nrule a overrides sv‸o: path amod -> merge', "words.rules", "rule svo"),
        ('use "wor‸ds.rules"', "words.rules", "# Verbs"),
        ('use "std:paper"\nrule a overrides r‸2: path amod -> merge', "std:paper", "rule r2"),
    ],
)
def test_definition_across_use(editor, main, text, file, line):
    (place,) = editor.type(main, text).ask("definition")
    path = bundled().get(file, main.with_name(file))
    assert place.uri == path.resolve().as_uri()
    assert path.read_text("utf-8").split("\n")[place.range.start.line].startswith(line)


def test_definition_of_a_node_and_of_a_link(editor):
    text = "rule a: x >conj y -> link x >mine y\nrule b:\n    y >mine x\n    -> drop x"
    (node,) = editor.type("untitled:Untitled-1", text + "‸").ask("definition")
    assert (node.uri, node.range.start.line, editor.at(node.range)) == ("untitled:Untitled-1", 2, "x")
    (link,) = editor.type("untitled:Untitled-1", text.replace("mine x", "mi‸ne x")).ask("definition")
    assert (link.range.start.line, editor.at(link.range)) == (0, "mine")


def test_the_outline_keeps_the_statements_that_parse(editor, main):
    editor.type(main, "let $é = a\nrule broken: >\nrule b priority 2: path amod -> merge")
    found = [(editor.at(each.selection_range), each.detail) for each in editor.ask("documentSymbol")]
    assert found == [("$é", "let"), ("b", "merge, priority 2")]


def test_semantic_tokens(editor, main):
    data = editor.type(main, '# 😀\r\nlet $a = "😀" | b').ask("semanticTokens/full").data
    places = [tuple(data[at : at + 3]) for at in range(0, len(data), 5)]
    assert places == [(0, 0, 4), (1, 0, 3), (0, 4, 2), (0, 3, 1), (0, 2, 4), (0, 5, 1), (0, 2, 1)]


@BOTH_ENCODINGS
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_formatting(editor, main, mark):
    options = editor.types.FormattingOptions(4, True)
    (edit,) = editor.type(main, f"{mark}let $a=b\r\nlet $c=d#😀").ask("formatting", options=options)
    formatted = editor.edited(edit)
    assert formatted == f"{mark}let $a = b\r\nlet $c = d  #😀\r\n"
    assert not editor.type(main, formatted).ask("formatting", options=options)
    assert not editor.type(main, "let   $a =").ask("formatting", options=options)


def test_a_huge_file_is_refused(editor, main):
    (found,) = editor.type(main, "let $a = b\n" * (limits.RULE_FILE_BYTES // 10)).diagnostics()
    assert "at most 1,000,000 bytes" in found.message
    assert not editor.ask("formatting", options=editor.types.FormattingOptions(4, True))
    assert not editor.ask("hover")


def test_damaged_files_get_answers(editor, main):
    chance = random.Random(0)
    whole = Path(__file__).with_name("awkward.rules").read_text("utf-8").replace("/", '"')
    texts = ["", "\n", "\ud83d", "rule a: x " + "(" * 5_000, '{"a": 1}', "let", "$", '"']
    for _ in range(25):
        cut = chance.randrange(len(whole))
        texts.append(whole[:cut] + chance.choice('[("$>\0 ') + "‸" + whole[cut + chance.randrange(40) :])
    for text in texts:
        found = editor.type(main, text).diagnostics()
        assert all(each.range.start <= each.range.end for each in found)
        # The client raises if the server answers with an error.
        for request in ("completion", "hover", "definition", "documentSymbol", "semanticTokens/full"):
            editor.ask(request)


def test_the_server_ends_with_its_input_and_prints_nothing_of_its_own():
    pytest.importorskip("pygls")
    done = subprocess.run(
        [sys.executable, "-m", "ruledsl", "lsp"], input=b"", capture_output=True, timeout=120
    )
    assert (done.returncode, done.stdout) == (0, b"")


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    status, out, err = cli("lsp")
    assert (status, out) == (2, "")
    assert 'pip install ".[lsp]"' in err
