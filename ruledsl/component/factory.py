"""The entry point. Every spaCy program imports this module, so it imports nothing but spaCy."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "ruledsl",
    default_config={"rules": None, "attribute": "triples", "min_confidence": 0.0},
    requires=["token.dep", "token.head"],
    assigns=["doc._.triples"],
)
def make_extractor(nlp: Language, name: str, rules: str | None, attribute: str, min_confidence: float) -> Any:
    from ruledsl.component.extractor import Extractor

    return Extractor(nlp, name, rules, attribute, min_confidence)
