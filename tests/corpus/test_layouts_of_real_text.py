"""The same sentences give the same triples however they are laid out."""

import html
import random
import textwrap

import pytest

import ruledsl

pytestmark = pytest.mark.model

HEADINGS = ["Results", "Early life and career", "History of the Region", "Further details", "2.1 Overview"]


def each(template, separator="\n"):
    def lay_out(sentences):
        return separator.join(
            template.format(
                s=s, bare=s.removesuffix("."), n=n % 9 + 1, heading=HEADINGS[n % 5], html=html.escape(s)
            )
            for n, s in enumerate(sentences)
        )

    return lay_out


def wrapped(width):
    return lambda sentences: "\n\n".join(
        textwrap.fill(" ".join(sentences[at : at + 4]), width, break_long_words=False)
        for at in range(0, len(sentences), 4)
    )


LAYOUTS = {
    "heading above": ("txt", each("{heading}\n{s}", "\n\n")),
    "heading above, no blank lines": ("txt", each("{heading}\n{s}")),
    "hashes": ("txt", each("## {heading}\n{s}")),
    "labels": ("txt", each("METHODS: {s}", " ")),
    "footnote marks": ("txt", each("{s}[{n}]", " ")),
    "bullets": ("txt", each("- {bare}")),
    "harmless lead-in": ("txt", each("The sources show that:\n\n* {s}", "\n\n")),
    "numbers": ("txt", each("{n}. {s}")),
    "lines without stops": ("txt", each("{bare}")),
    "paragraph tags": ("txt", each("<p>{html}</p>", "")),
    "rows": ("txt", each("| {n} | {bare} |")),
    "markdown": ("md", each("## {heading}\n- **{bare}**[^{n}]")),
    "page": ("html", each("<nav>Home is here</nav><h2>{heading}</h2><ul><li>{html}<sup>[{n}]</sup></ul>")),
    "narrow": ("txt", wrapped(24)),
    "wide": ("txt", wrapped(72)),
}


def triples(path):
    return set(ruledsl.load("std:facts").extract(path).tuples())


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_keeps_the_triples(data, write, name):
    lines = (data / "concepts/webnlg/texts.txt").read_text("utf-8").splitlines()
    sentences = random.Random(0).sample(lines, 200)
    suffix, lay_out = LAYOUTS[name]
    # Sentences that share a paragraph are parsed a little differently, whatever the layout.
    plain = {"footnote marks": " ".join, "narrow": wrapped(9999), "wide": wrapped(9999)}.get(
        name, "\n\n".join
    )
    expected = triples(write("plain.txt", plain(sentences)))
    found = triples(write(f"laid-out.{suffix}", lay_out(sentences)))
    assert len(found & expected) >= 0.95 * len(expected)
    assert len(found - expected) < 0.03 * len(expected)
