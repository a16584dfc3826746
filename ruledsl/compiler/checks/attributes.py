"""Node tests on attributes that no token has."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ruledsl.compiler import ir
from ruledsl.compiler.survey import Survey
from ruledsl.syntax import ast
from ruledsl.syntax.attributes import ATTRIBUTES, FLAGS, FROM_PLACE, is_attribute
from ruledsl.syntax.schemes import FEATURES
from ruledsl.syntax.source import Diagnostic
from ruledsl.syntax.spelling import nearest

# What spaCy, CoNLL-U and Semgrex call our attributes.
SYNONYMS = {
    **{attribute: attribute for attribute in (*ATTRIBUTES, *FROM_PLACE)},
    **dict.fromkeys(("text", "orth", "word", "token"), "form"),
    **dict.fromkeys(("upos", "cpos"), "pos"),
    **dict.fromkeys(("deprel", "rel", "label"), "dep"),
    **dict.fromkeys(("ent_type", "ner", "entity"), "ent"),
    **dict.fromkeys(("idx", "ord"), "token_id"),
    "textform": "surface",
    "xpos": "tag",
    "morph": "feats",
    "ent_iob": "iob",
    "is_sent_start": "first",
    "spacy": "space",
}
ADVICE = (
    f"the attributes are {', '.join(name for name in ATTRIBUTES if name not in FLAGS)}, "
    f"{', '.join(FROM_PLACE)}, meta.KEY, misc.KEY, flags such as is_title, and features such as Tense"
)
# The attributes whose values are fixed: a regex for them, and how a hint names them.
FIXED = {
    **dict.fromkeys((*FLAGS, "projective"), ("yes|no", "`yes` or `no`")),
    "iob": ("[BIO]", "`B`, `I` or `O`"),
    "length": ("[1-9][0-9]*", "a number of characters"),
    **dict.fromkeys(("mentions", "rank", "token_id"), ("[1-9][0-9]*", "a number from 1")),
}
ANSWERS = {**dict.fromkeys(("true", "yes", "1"), "yes"), **dict.fromkeys(("false", "no", "0"), "no")}


def is_feature(attribute: str) -> bool:
    """Whether a name is spelled like `Tense`, and is no miscapitalised attribute such as `Lemma`."""
    return (
        attribute[0].isupper()
        and "." not in attribute
        and not attribute.isupper()
        and attribute.lower() not in SYNONYMS
    )


def check_attributes(survey: Survey) -> Iterator[Diagnostic]:
    declared = survey.program.declared_labels
    for comparison in survey.find(ir.Comparison):
        yield from (error for name in comparison.attributes for error in _unknown(name))
    for each in survey.find(ir.Assignment):
        yield from (error for name in (each.attribute, *ir.attributes(each)) for error in _unknown(name))
    for test in survey.find(ir.ValueTest):
        name = test.attribute.text
        if name == "Form":
            # UD has this feature too. Its values tell it from a slip for `form`.
            words, regexes = test.choice.values
            if name not in declared and (regexes or not words <= {"", *FEATURES[name]}):
                hint = "did you mean `form`? For the feature with this value, declare it: `labels {Form}`"
                message = "unknown attribute `Form`"
                yield Diagnostic("unknown-attribute", message, test.attribute.span, hint, fix="form")
        elif name in FIXED:
            yield from _fixed_values(name, test.choice)
        else:
            yield from _unknown(test.attribute)


def _unknown(attribute: ast.Name) -> Iterator[Diagnostic]:
    name = attribute.text
    if not is_attribute(name) and not is_feature(name):
        close = nearest(name.rstrip("_"), [*SYNONYMS, *FEATURES])
        fix = SYNONYMS.get(close, close) if close else None
        hint = f"did you mean `{fix}`?" if fix else ADVICE
        yield Diagnostic("unknown-attribute", f"unknown attribute `{name}`", attribute.span, hint, fix=fix)


def _fixed_values(name: str, choice: ir.Choice) -> Iterator[Diagnostic]:
    pattern, described = FIXED[name]
    for word in choice.words:
        if not re.fullmatch(pattern, word.text):
            fix = ANSWERS.get(word.text.lower()) if pattern == "yes|no" else None
            message = f"`{name}` is never `{word.text}`"
            yield Diagnostic("unknown-attribute", message, word.span, f"it is {described}", fix=fix)
