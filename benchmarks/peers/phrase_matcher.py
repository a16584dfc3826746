"""A dictionary's longest matches by spaCy's PhraseMatcher. Takes TERMS TEXT, and prints their number."""

import gc
import sys
from pathlib import Path

import spacy
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc
from spacy.util import filter_spans


def main(terms, text):
    gc.disable()
    nlp = spacy.blank("en")
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    rows = [line.split("\t") for line in Path(terms).read_text("utf-8").splitlines()[1:]]
    for (_, name), pattern in zip(rows, nlp.tokenizer.pipe(term for term, _ in rows), strict=True):
        matcher.add(name, [pattern])
    docs = (Doc(nlp.vocab, line.split("\t")) for line in Path(text).read_text("utf-8").splitlines())
    print(sum(len(filter_spans(matcher(doc, as_spans=True))) for doc in docs))


if __name__ == "__main__":
    main(*sys.argv[1:])
