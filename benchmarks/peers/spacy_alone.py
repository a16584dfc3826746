"""spaCy's default pipeline on a text's paragraphs, and nothing else. Takes TEXT."""

import sys
from pathlib import Path

import spacy

if __name__ == "__main__":
    paragraphs = Path(sys.argv[1]).read_text("utf-8").split("\n\n")
    print(sum(map(len, spacy.load("en_core_web_sm").pipe(paragraphs))))
