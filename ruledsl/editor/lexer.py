"""A Pygments lexer. It tells labels from names in any text, so the language server reads with it too."""

from __future__ import annotations

from typing import Any, ClassVar

import pygments.lexer
from pygments.lexer import RegexLexer, default, include, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from ruledsl.syntax.recovery import SCOPE

bygroups: Any = pygments.lexer.bygroups  # Its stub has no types.

# The part that a word plays.
RULE = Name.Function
NODE = Name.Variable
REF = Name.Constant
LABEL = Name.Tag
ATTRIBUTE = Name.Attribute
VALUE = String.Symbol
FILE = String.Other

WORD = r"\w+(?:[-:'’]\w+)*\$?"
NAME = r"\w+(?:-\w+)*"
STRING = r'"(?:[^"\\\n]|\\.)*+"?'
END = r"(?!\w|[-:'’]\w)"
# No word is reserved, so a keyword that opens a statement is known by what follows it.
OPENS_RULE = (
    rf"(?:^rule{END}|rule(?=\s+{NAME}\s*(?::(?!\w)|(?:priority|overrides|quality|fixed)\b)|\s+{NAME}:))"
)
STATEMENT = rf'(?={OPENS_RULE}|let\s*\$|use\s*"|labels\s*\{{|^{SCOPE})'
CLAUSES = ("and", "unless", "maybe", "where", "before", "after")
ACTIONS = ("extract", "merge", "link", "drop", "phrase", "except", "example", "gives", "nothing")


def _value(kind: Any, *then: Any) -> list[Any]:
    """The rules for one value, in which a bare word is of this kind."""
    return [
        (rf"\$(?:{NAME})?", REF, *then),
        (STRING, String.Double, *then),
        (r"/(?:[^/\\\n]|\\.)*+/?(?:i\b)?", String.Regex, *then),
        (rf"@\w*|{WORD}", kind, *then),
    ]


def _choice(name: str, kind: Any) -> dict[str, list[Any]]:
    """The states for `a | b`, with or without brackets. The choice ends where no bar follows a value."""
    return {
        name: [
            include("inside"),
            (r"\(", Punctuation, ("#pop", f"{name} in brackets")),
            *_value(kind, ("#pop", f"{name} goes on")),
            default("#pop"),
        ],
        f"{name} goes on": [include("space"), (r"\|", Operator, ("#pop", name)), default("#pop")],
        f"{name} in brackets": [
            include("inside"),
            (r"[|,]", Operator),
            (r"[)}]", Punctuation, "#pop"),
            *_value(kind),
            default("#pop"),
        ],
    }


class RuledslLexer(RegexLexer):
    """The rule language of ruledsl."""

    name = "ruledsl"
    aliases = ("ruledsl", "rules")
    filenames = ("*.rules",)
    mimetypes = ("text/x-ruledsl",)

    tokens: ClassVar[dict[str, list[Any]]] = {
        "space": [(r"\s+", Whitespace), (r"#.*", Comment.Single)],
        # An unfinished construct ends at the next statement.
        "inside": [include("space"), (STATEMENT, Whitespace, "#pop")],
        "signs": [
            (r"\[", Punctuation, "tests"),
            (r"(\{)([0-9, ]*)(\})", bygroups(Punctuation, Number.Integer, Punctuation)),
            (r"[|?*+]", Operator),
            (r"[(){},]", Punctuation),
        ],
        "root": [
            include("space"),
            (OPENS_RULE, Keyword.Declaration, ("premise", "options", "rule name")),
            (r"let(?=\s*\$)", Keyword.Declaration),
            (f"^{SCOPE}", Keyword.Declaration, "values"),
            (r'use(?=\s*")', Keyword.Namespace, "file"),
            (
                r"(labels)(\s*)(\{)",
                bygroups(Keyword.Declaration, Whitespace, Punctuation),
                "labels in brackets",
            ),
            (r"=", Operator, "values"),
            (r"->", Operator),
            (r"[<>]", Operator, "edge"),
            (words(("with", "without", "along"), suffix=END), Keyword, "labels"),
            (words(CLAUSES + ACTIONS, suffix=END), Keyword),
            (r"(\.)(\s*)(\w*)", bygroups(Punctuation, Whitespace, Keyword.Pseudo)),
            include("signs"),
            *_value(NODE),
        ],
        "file": [include("space"), (STRING, FILE, "#pop")],
        "rule name": [include("inside"), (NAME, RULE, "#pop"), default("#pop")],
        "options": [
            include("inside"),
            (rf"(quality)(\s+)({NAME})", bygroups(Keyword, Whitespace, VALUE)),
            (r"overrides(?![\w-])", Keyword, "rule name"),
            (words(("priority", "quality", "fixed"), suffix=r"(?![\w-])"), Keyword),
            (r"[-+]?[0-9]+", Number.Integer),
            (NAME, RULE),
            (r",", Punctuation, "rule name"),
            (r":", Punctuation, "#pop"),
            default("#pop"),
        ],
        "premise": [include("space"), (rf"path{END}", Keyword, ("#pop", "path")), default("#pop")],
        "path": [
            include("inside"),
            (r"(within)(\s+)([0-9]+)", bygroups(Keyword, Whitespace, Number.Integer)),
            (words(("with", "only", "within"), suffix=END), Keyword),
            (r"[<>]", Operator),
            include("signs"),
            *_value(LABEL),
            default("#pop"),
        ],
        "edge": [
            include("inside"),
            (r"\(", Punctuation, ("#pop", "labels in brackets")),
            *_value(LABEL, "#pop"),
            default("#pop"),
        ],
        "tests": [
            include("inside"),
            (r"\w+(?:\[\w+\])?", ATTRIBUTE),
            (r"!?=", Operator, "values"),
            (r",", Punctuation),
            (r"\]", Punctuation, "#pop"),
            default("#pop"),
        ],
        **_choice("labels", LABEL),
        **_choice("values", VALUE),
    }
