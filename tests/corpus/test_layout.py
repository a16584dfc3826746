import html
import random
import textwrap

import pytest

import ruledsl
from ruledsl import RuledslWarning, read
from ruledsl.corpus.layout import markdown, plain
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.text.passages import text_passages
from ruledsl.errors import LimitError


def passages(text, source="a.txt", **options):
    return list(text_passages([text], source, ReadOptions(**options)))


def shown(text, source="a.txt", **options):
    """The passages with bars between them, each after the initial of its section."""
    found = passages(text, source, **options)
    return " | ".join(
        f"{p.section[:1].upper()}{'>' * bool(p.section)}{' '.join(p.text.split())}" for p in found
    )


PLAIN = {
    "Results\nSalt raises pressure.": "H>Results | Salt raises pressure.",
    "Effects on health\nSalt raises pressure.": "H>Effects on health | Salt raises pressure.",
    "Salt\n====\nIt is white.\n\n---\n\n## Uses ##\nMany.": "H>Salt | It is white. | H>Uses | Many.",
    "2. Uses of salt\n\nIt keeps fish.": "H>Uses of salt | It keeps fish.",
    "AIM: To see. MAIN RESULTS: It works. Methods: None.": (
        "H>AIM: | To see. | H>MAIN RESULTS: | It works. | H>Methods: | None."
    ),
    "Salt keeps fish\nOwls hunt mice\nBees make honey": "Salt keeps fish | Owls hunt mice | Bees make honey",
    "- Owls hunt\n  Arctic mice\n• Bees sting\n3) Cats nap": (
        "L>Owls hunt Arctic mice | L>Bees sting | L>Cats nap"
    ),
    "| a | Owls hunt |\n|---|---|\n| b | Bees sting |": "a | Owls hunt | b | Bees sting",
    "a\tOwls hunt\nb\tBees sting": "a | Owls hunt | b | Bees sting",
    "> Owls hunt at\n> night.": "Owls hunt at night.",
    "Run it.\n```sh\nrm x\n\nls\n```\nIt ends.": "Run it. | It ends.",
    "<p>Owls hunt</p><p>Bees <b>sting</b></p>\n<script>\n\nx = 1\n</script>": "Owls hunt | Bees sting",
    "The <script> tag runs code.\n\nIt is old.": "The <script> tag runs code. | It is old.",
    "If a<b and c>d, then 2*3*4 is in C:\\a\\_b.": "If a<b and c>d, then 2*3*4 is in C:\\a\\_b.",
    "Tea does **not** _harm_ [the liver](http://a.b/the).": "Tea does not harm the liver.",
    "The tower that they built there fell in\n1450. Nobody rebuilt it for the next ten\n- or so - years.": (
        "The tower that they built there fell in 1450. Nobody rebuilt it for the next ten - or so - years."
    ),
    "It is a well-\nknown fact about pre-\nand post-war art.": (
        "It is a well-known fact about pre- and post-war art."
    ),
    "One ends.\n\ufeff- \x1b[1mTwo st\xadarts.\0": "One ends. | L>Two starts.",
    "梟は夜に森の中で鼠を捕\nまえる。蜂は花から蜜を\n集める。": (
        "梟は夜に森の中で鼠を捕まえる。蜂は花から蜜を集める。"
    ),
}

LEAD_INS = {
    "We looked. There is no sign that:\n\n- Tea harms. It kills.\n- Owls talk.\n\nBees sting.": (
        "We looked. | L>There is no sign that Tea harms. | L>There is no sign that It kills. | "
        "L>There is no sign that Owls talk. | Bees sting."
    ),
    "Trials show that:\n1. Tea helps.\n2. Rest helps.": "Trials show that: | L>Tea helps. | L>Rest helps.",
    "The kit contains:\n- a rope\n- a torch": "L>The kit contains a rope | L>The kit contains a torch",
    "It is false that:\n- owls:\n  - talk\n- bees sing": (
        "L>It is false that owls: talk | L>It is false that bees sing"
    ),
    "Nobody has shown that:\n\nTea harms.\n\nBees sting.": "Nobody has shown that Tea harms. | Bees sting.",
    "Nobody has shown that:\nTea harms.\nOwls talk.": (
        "Nobody has shown that Tea harms. | Nobody has shown that Owls talk."
    ),
    "MYTH: Owls talk. FACT: Owls hoot.": "MYTH: Owls talk. | H>FACT: | Owls hoot.",
    "Common myths: Owls talk. Bees sing.": "Common myths: Owls talk. | Common myths: Bees sing.",
}

MENDED = {
    "It fell in 1450.[2][3]It rose [4, 7–9].[citation needed]": "It fell in 1450. It rose.",
    "It rose (Fig. 2A) by half (P = 0.03; n = 12) (Okafor et al., 2014).": "It rose by half.",
    "It rose.¹² It fell.3 It covers 5 m² (see Table 1).": "It rose. It fell. It covers 5 m².",
    "It holds (1) tea and (2) salt (NaCl; Table 2) (from 3 to 5, p < .01).": (
        "It holds tea and salt (NaCl) (from 3 to 5)."
    ),
    "A logo ![x](data:image/png;base64,AAAA) data:image/png;base64,AAAA== hung.": "A logo hung.",
    "I don´t, don`t, don&#39;t, don&amp;#39;t, don‘t, donâ€™t.": (
        "I don't, don't, don't, don't, don't, don’t."
    ),
    "It is at http://a.b/c. It won! http://a.b We saw a fox http://a.b/d": (
        "It is at http://a.b/c. It won! We saw a fox"
    ),
    "A cafÃ© &amp; R&D; &lt;b&gt; stays.": "A café & R&D; <b> stays.",
}
KEPT = [
    "Ann (born 1972) has cystic fibrosis (CF) and antibodies (PR3-ANCA) (TAB1).",
    "She (reportedly) made it (Blue Harbour, 1950) in spring (May, 1949) up north (see Lake Huron).",
    "Benzo[a]pyrene, [14]C, [3H]thymidine, Ca(2+) and x[0] are NÃO words.",
    "The map is at http://a.b/c",
]


@pytest.mark.parametrize(
    ("text", "expected"), [*PLAIN.items(), *LEAD_INS.items(), *MENDED.items(), *zip(KEPT, KEPT, strict=True)]
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_plain_text(text, expected, end):
    assert shown(text.replace("\n", end)) == expected


MARKDOWN = """---
title: Owls
---
# Owls

They do *not* eat `rm` \\*stars\\*\\
or [seeds][1] at <http://a.b> ~~ever~~.[^1]

    indented code

Diet
----
> No study shows that:
>
> 1. Owls eat
>    seeds.

| Bird | Food \\| drink |
|---|---|
| Owl | Owl <i>food</i> |

<nav>Home</nav>

[1]: http://a.b
"""
PAGE = """<!DOCTYPE html><html><head><title>Owls</title><style>p { x: y }</style>
<script>if (a < b) write("<p>no</p>")</script><body><nav><ul><li>Home</ul></nav>
<div role=navigation>Up</div><h1>Diet</h1><!-- note --><p>They eat 10<sup>3</sup> mice<sup>4</sup> &amp;
<a href="x>y">voles</a>.<sup><a>[1]</a></sup><p hidden>Unseen<p>No study shows that:<ul>
<li>Owls eat seeds</ul>
<pre>code</pre>
<p><code>more code</code></p><table><tr><td>Owl<td>Use <code>rm</code></table>
One<br>Two<![x]>"""


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_markdown(end):
    assert shown(MARKDOWN.replace("\n", end), "a.MD.gz") == (
        "T>Owls | They do not eat rm *stars* or seeds at http://a.b . | H>Diet | "
        "L>No study shows that Owls eat seeds. | Bird | Food | drink | Owl | Owl food"
    )


@pytest.mark.parametrize("source", ["a.html", "-"])
def test_html(source):
    assert shown(PAGE, source) == (
        "T>Owls | H>Diet | They eat 10³ mice & voles. | L>No study shows that Owls eat seeds | "
        "Owl | Use rm | One | Two"
    )


def test_a_line_stays_one_sentence():
    text = "It is **not**. It fell.[2]\n[3]\n<p>a</p><p>b</p>"
    assert shown(text, lines=True) == "It is not. It fell. | [3] | a b"
    assert shown(text, pretokenized=True) == text.replace("\n", " | ")


@pytest.mark.parametrize(
    ("source", "deep"),
    [
        ("a.md", "> " * 999),
        ("a.md", "- " * 999),
        ("a.md", "[" * 999 + "]("),
        ("a.html", "<div>" * 999),
        ("a", "<ul>" * 999),
    ],
)
def test_deep_nesting_is_refused(source, deep):
    with pytest.raises(LimitError, match=f"{source}:3: this markup is nested more than 200 deep"):
        passages(f"Hi\n\n{deep}x", source)


PROSE = (
    "Maria Okafor Lindqvist founded the Northern Lakes Rowing Club in Port Elgin, Ontario. "
    "The club is run by Dr. Tomas Reyes of Bruce County. It won the Great Lakes Junior Cup in 1998."
)


def test_wrapped_prose_is_joined_at_any_width():
    for width in range(12, 200):
        assert shown(textwrap.fill(PROSE, width)) == PROSE


def test_a_long_paragraph_without_spaces_is_cut_at_its_stops():
    text = "梟は夜に森の中で鼠を捕まえる。" * 500
    pieces = [passage.text for passage in passages(text)]
    assert "".join(pieces) == text
    assert all(len(piece) < 1100 and piece.endswith("。") for piece in pieces)


WORDS = (
    "ab Ab A. that: not - 1. # > | * ** _ ` ``` ~~ \\ [ ] ( ) [1] ![ ](x) (Fig.1) (p<1; & &amp; ´t â€™ 。 梟"
    " <p> </p> <li> <b> <br> <sup> <nav> </nav> <script> <!-- --> < <![ <a href=' MYTH: --- : <http://a>"
)
SCRAPS = [
    *WORDS.split(),
    *[" "] * 15,
    *["\n"] * 6,
    *["\n\n", "\r\n", "\r", "\t", "    ", "\ufeff", "\0", "\x0c", "\x85", "\u2029", "\xa0"],
]


def check_any_text(seed, source):
    rng = random.Random(seed)
    text = "".join(rng.choices(SCRAPS, k=rng.choice([3, 10, 60])))
    for passage in passages(text, source, lines=source == "lines"):
        places = passage.excerpt.places().tolist()
        assert passage.text == passage.text.strip() != ""
        assert [start for start, _ in places] == sorted(start for start, _ in places)
        for character, (start, end) in zip(passage.text, places, strict=True):
            original = text[start:end]
            assert character in (*original, *html.unescape(original), *" \n'’¹⁻") or original.startswith("&")


@pytest.mark.parametrize("source", ["a.txt", "a.md", "a.html", "lines"])
def test_any_text_keeps_its_offsets(source):
    for seed in range(400):
        check_any_text(seed, source)


@pytest.mark.parametrize(
    ("source", "text"), [("a.txt", "\n\n".join(PLAIN)), ("a.md", MARKDOWN), ("a.html", PAGE)]
)
def test_a_text_is_read_as_it_comes_whatever_its_parts(monkeypatch, source, text):
    monkeypatch.setattr(plain, "WINDOW", 200)
    monkeypatch.setattr(markdown, "_PART_CHARACTERS", 10)
    text = "[1]: x\n\n" + (text + "\n\n") * 4
    lines = iter(text.splitlines(keepends=True))
    stream = text_passages(lines, source, ReadOptions())
    first = next(stream)
    rest = list(lines)
    assert len("".join(rest)) > len(text) / 2
    streamed = text_passages(text.splitlines(keepends=True), source, ReadOptions())
    assert [each[:4] for each in streamed] == [each[:4] for each in passages(text, source)]
    assert first.line == text.count("\n", 0, first.block) + 1


def facts(text):
    return ruledsl.load("std:facts").extract(text=text).tuples()


@pytest.mark.model
@pytest.mark.parametrize(
    "thing",
    ["-12 °C", "<0.5%", "≥3 rooms", "8 mg/kg", "90 km/h", "/srv/app/my-log.txt", "C:\\My-Files\\a.txt"],
)
def test_signs_units_and_paths_are_whole(thing):
    assert facts(f"The screen showed {thing}.") == [("The screen", "showed", thing)]


@pytest.mark.model
@pytest.mark.parametrize("word", ["WON'T", "DOESN’T", "CANNOT", "won´t", "doesn&#39;t", "does **not**"])
def test_a_negation_is_never_lost(word):
    [(subject, relation, thing)] = facts(f"The drug {word} cause rashes.")
    assert (subject, thing) == ("The drug", "rashes")
    assert relation.lower().replace("’", "'").endswith(("n't cause", "not cause"))


@pytest.mark.model
def test_an_item_is_asserted_only_under_a_harmless_lead_in():
    items, fact = "\n\n- Owls hunt mice.\n- The tea causes rashes.", ("The tea", "causes", "rashes")
    assert fact in facts(f"The trial showed that:{items}")
    assert fact not in facts(f"There is no proof that:{items}")


@pytest.mark.model
def test_slots_and_sentences_agree_with_the_original(write):
    text = "<h2>Food</h2><p>The caf&eacute; (Fig. 1) sells <b>green</b> tea.[3]</p>"
    corpus = read(write("a.txt", text))
    assert corpus.sentences["sentence"].to_list() == ["Food", "The café sells green tea."]
    assert corpus.sentence_field("section").strings().to_list() == ["heading", ""]
    written = [text[start:end] for start, end in zip(corpus.begin, corpus.end, strict=True)]
    assert written == ["Food", "The", "caf&eacute;", "sells", "green", "tea", "."]


@pytest.mark.model
def test_an_overlong_word_costs_only_its_own_sentence(write):
    with pytest.warns(RuledslWarning, match="skipped 1 invalid sentence"):
        corpus = read(
            write("a.txt", f"Owls hunt mice. See {'Ab1+' * 2000} here. Bees make honey."), skip_invalid=True
        )
    assert corpus.sentences["sentence"].to_list() == ["Owls hunt mice.", "Bees make honey."]
