"""Writes the TextMate grammar beside this file, from the keyword table and the Pygments lexer's regexes."""

import json
from pathlib import Path

from ruledsl.editor import lexer
from ruledsl.editor.lexer import DOTTED, END, WORD, keyword
from ruledsl.syntax.recovery import NAME, OPTION

TARGET = Path(__file__).with_name("ruledsl.tmLanguage.json")
DECLARES, KEYWORD, OPERATOR = "storage.type", "keyword.control", "keyword.operator"
FUNCTION, LABEL, VALUE = "entity.name.function", "entity.name.tag", "string.unquoted"
SEPARATOR = "punctuation.separator"
ATTRIBUTE = "entity.other.attribute-name"
TEST_END = r"(?=[,\]]|->|(?<=[^\s|=])\s+or\s)"


def scoped(scope):
    return {"name": f"{scope}.ruledsl"}


def captures(scopes):
    return {str(number): scoped(scope) for number, scope in enumerate(scopes, 1) if scope}


def match(regex, *scopes):
    """One scope for the whole match, or one for each group."""
    return {"match": regex, **(scoped(*scopes) if len(scopes) == 1 else {"captures": captures(scopes)})}


def included(*patterns):
    return [{"include": f"#{each}"} if isinstance(each, str) else each for each in patterns]


def region(begin, scopes, end, *patterns):
    """An unfinished region ends at the next statement. A group in `end` is a closing bracket."""
    return {
        "begin": begin,
        "beginCaptures": captures(scopes),
        "end": f"{end}|{lexer.STATEMENT}" if end else lexer.STATEMENT,
        "endCaptures": captures([SEPARATOR]),
        "patterns": included("comment", *patterns),
    }


def grammar():
    labels, values = ("literal", match(DOTTED, LABEL), "sign"), ("literal", match(DOTTED, VALUE), "sign")
    string = {"begin": '"', "end": '"|$', "patterns": [match(r"\\.", "constant.character.escape")]}
    # In the order in which they are tried.
    repository = {
        "comment": [match("#.*", "comment.line.number-sign")],
        "statement": [
            match(rf"\b{lexer.MODIFIES}", "storage.modifier"),
            region(
                rf"\b({lexer.OPENS_RULE})\s*({NAME})?",
                [DECLARES, FUNCTION],
                "(?=:|->)",
                match(rf"\b(quality)\s+({NAME})", KEYWORD, VALUE),
                match(rf"(?:\b(overrides)\s+|(,)\s*)({NAME})", KEYWORD, SEPARATOR, FUNCTION),
                match(rf"\b{OPTION}(?![\w.-])", KEYWORD),
                match(lexer.NUMBER, "constant.numeric"),
                match(NAME, FUNCTION),
            ),
            region(rf"\b({lexer.OPENS_DEF})\s*({NAME})?", [DECLARES, FUNCTION], "(?=[:=])", "node", "sign"),
            region(rf"\b({lexer.OPENS_LET})", [DECLARES], "", *values),
            region(
                rf"\b({lexer.OPENS_USE})",
                [f"{KEYWORD}.import"],
                "",
                "literal",
                match(rf"\b({keyword('import')})\s*({WORD})?", f"{KEYWORD}.import", "entity.name.namespace"),
            ),
            match(rf"\b{lexer.DICTIONARY}", DECLARES, None, VALUE, None, KEYWORD),
            region(f"({lexer.OPENS_SCOPE})", [DECLARES], "$", *values),
            region(rf"\b({lexer.OPENS_LABELS})\s*(\{{)", [DECLARES, SEPARATOR], r"(\})", *labels),
        ],
        "path": [
            region(
                rf"(?:^|(?<=:))\s*(path){END}",
                [KEYWORD],
                "(?=->)",
                "tests",
                match(rf"\b(?!path){keyword('path')}", KEYWORD),
                match(r"\b[0-9]+\b", "constant.numeric"),
                *labels,
            )
        ],
        "edge": [
            region(r"([<>])\s*(\()", [OPERATOR, SEPARATOR], r"(\))|(?=->)", *labels),
            match(rf"([<>])\s*({DOTTED})", OPERATOR, LABEL),
        ],
        "tests": [
            region(
                r"(\[)",
                [SEPARATOR],
                r"(\])|(?=->)",
                region(rf"\b(is){END}", [KEYWORD], TEST_END, match(NAME, FUNCTION), "sign"),
                region(rf"\b(has){END}", [KEYWORD], TEST_END, "edge", "tests", "literal", "node", "sign"),
                match(rf"\b{keyword('test')}", KEYWORD),
                match(rf"{lexer.KEY}(?=\s*!?=)", ATTRIBUTE),
                region("(!?=)", [OPERATOR], TEST_END, *values),
                "sign",
            )
        ],
        "filter": [
            region(
                rf"\b({lexer.LABEL_FILTER})\s*({DOTTED})?",
                [KEYWORD, LABEL],
                rf"(?=\)|\b{keyword('filter')})",
                match(rf"([|(])\s*({DOTTED})", OPERATOR, LABEL),
                *labels,
            )
        ],
        "literal": [
            {**scoped("string.quoted.double"), **string},
            match(lexer.REGEX, "string.regexp"),
            match(rf"\${NAME}", "variable.other.constant"),
        ],
        "word": [
            match(rf"\b{lexer.IDENTITY}", KEYWORD, None, "variable.other", None, OPERATOR),
            match(rf"\b(?:{lexer.BODY_KEYWORD}|{lexer.RELATION})", KEYWORD),
            match(rf"\b{lexer.DISTANCE}", KEYWORD, None, "constant.numeric", None, KEYWORD, None, KEYWORD),
            match(lexer.COMPARISON, None, ATTRIBUTE, None, OPERATOR, None, "variable.other", None, ATTRIBUTE),
            match(lexer.ASSIGNMENT, None, ATTRIBUTE, None, OPERATOR, None, VALUE),
            match(lexer.FIELD, ATTRIBUTE),
            match(lexer.CALL, FUNCTION),
            match(r"(\.)\s*(lemma)\b", "punctuation.accessor", KEYWORD),
        ],
        "node": [match(WORD, "variable.other")],
        "sign": [
            match("->|!=|[<>=|?*+]", OPERATOR),
            match(r"\{[0-9, ]+\}", "constant.numeric"),
            match("[(){},:]", SEPARATOR),
        ],
    }
    whole = {
        "name": "ruledsl",
        "scopeName": "source.ruledsl",
        "fileTypes": ["rules"],
        "patterns": included(*repository),
        "repository": {name: {"patterns": patterns} for name, patterns in repository.items()},
    }
    return json.dumps(whole, indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    TARGET.write_text(grammar(), "utf-8")
