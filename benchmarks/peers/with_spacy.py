"""What most users run today: spaCy's default pipeline and its DependencyMatcher. Takes KIND TEXT OUT."""

import sys
from pathlib import Path

import spacy
from spacy.matcher import DependencyMatcher

RULES = {
    "labels": """
        rule svo: s <nsubj v >dobj o -> extract (s, v, o)
        rule passive: o <nsubjpass v >agent >pobj s -> extract (s, v, o)
    """,
    "tags and lemmas": """
        rule svo: s <nsubj v[pos=VERB] >dobj o -> extract (s, v.lemma, o)
        rule passive: o <nsubjpass v[pos=VERB] >agent >pobj s -> extract (s, v.lemma, o)
    """,
}


def edge(head, name, label):
    return {"LEFT_ID": head, "REL_OP": ">", "RIGHT_ID": name, "RIGHT_ATTRS": {"DEP": label}}


def main(kind, text, output):
    tagged = kind != "labels"
    nlp = spacy.load("en_core_web_sm")
    matcher, verb = (
        DependencyMatcher(nlp.vocab),
        {"RIGHT_ID": "v", "RIGHT_ATTRS": {"POS": "VERB"} if tagged else {}},
    )
    matcher.add("svo", [[verb, edge("v", "o", "dobj"), edge("v", "s", "nsubj")]])
    matcher.add(
        "passive", [[verb, edge("v", "o", "nsubjpass"), edge("v", "by", "agent"), edge("by", "s", "pobj")]]
    )
    with Path(output).open("w", encoding="utf-8") as out:
        out.write("subject\trelation\tobject\trules\n")
        for doc in nlp.pipe(Path(text).read_text("utf-8").split("\n\n")):
            for rule, (v, o, *_, s) in matcher(doc):
                out.write(
                    f"{doc[s]}\t{doc[v].lemma_ if tagged else doc[v]}\t{doc[o]}\t{nlp.vocab.strings[rule]}\n"
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
