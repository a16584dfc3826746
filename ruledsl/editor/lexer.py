"""A Pygments lexer. It tells labels from names in any text, so the language server reads with it too."""

from __future__ import annotations

from typing import Any, ClassVar

import pygments.lexer
from pygments.lexer import RegexLexer, default, include
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from ruledsl.syntax.keywords import Role, any_keyword
from ruledsl.syntax.recovery import DECLARATION, DEF_HEAD, MODIFIER, NAME, OPERAND, OPTION

bygroups: Any = pygments.lexer.bygroups  # Its stub has no types.

# The part that a word plays.
RULE = Name.Function
DEFINITION = Name.Class
TEST = DEFINITION.Test
SLOT = DEFINITION.Slot
PREFIX = Name.Namespace
NODE = Name.Variable
REF = Name.Constant
LABEL = Name.Tag
ATTRIBUTE = Name.Attribute
VALUE = String.Symbol
FILE = String.Other

# The TextMate grammar is made from these regexes too.
WORD = r"\w+(?:[-:'’]\w+)*\$?"
DOTTED = rf"@\w*|{WORD}(?:\.{WORD})*"
STRING = r'"(?:[^"\\\n]|\\.)*+"?'
REGEX = r"/(?:[^/\\\n]|\\.)*+/?(?:i\b)?"
END = r"(?!\w|[-:'’]\w)"
CALL = rf"{NAME}(?=\s*\([\w\s,]*\)|\((?!_)\w)"
# No word is reserved, so a keyword that opens a statement is known by its place and by what follows it.
_FIRST = r"(?:^|(?<=^private ))"
OPENS_RULE = rf"(?:{_FIRST}rule{END}|rule(?=\s+{NAME}\s*(?::(?!\w)|{OPTION}\b)|\s+{NAME}:))"
OPENS_DEF = rf"(?:{_FIRST}def{OPERAND}|def(?=\s+{NAME}{DEF_HEAD}))"
OPENS_LET = r"let(?=\s*\$)"
OPENS_USE = r'use(?=\s*")'
OPENS_ENTITIES = rf"entities(?=\s+{NAME}\s+from\s*\")"
OPENS_LABELS = r"labels(?=\s*\{)"
OPENS_SCOPE = rf"^(?:scheme|language){OPERAND}"
MODIFIES = rf"{MODIFIER}(?=[ \t]+{DECLARATION}\s+[\w$])"
_OPENINGS = MODIFIES, OPENS_RULE, OPENS_DEF, OPENS_LET, OPENS_USE, OPENS_ENTITIES, OPENS_LABELS, OPENS_SCOPE
STATEMENT = rf"(?=\b(?:{'|'.join(_OPENINGS)}))"
DICTIONARY = rf"({OPENS_ENTITIES})(\s+)({NAME})(\s+)(from)"
DISTANCE = r"(within)(\s+)([0-9]*)(\s*)(words?|sentences?|document)(\s+)(of)\b"
KEY = r"\w+(?:\[\w+\]|\.\w+(?:[-:]\w+)*)?"  # an attribute
# From the first dot on.
COMPARISON = rf"(\.)({KEY})(\s*)(!?=)(\s*)({WORD})(\.)({KEY})"
# The words of `x crosses y` and `x may be y`, which are likely names elsewhere.
RELATION = r"(?:(crosses)|(may)(\s+)(be))(?=[ \t]+\w)"
IDENTITY = rf"(where|and)(\s+)({WORD})(\s*)(!?=)"
# From the dot on, in a `set`, unless its value is another node's attribute.
ASSIGNMENT = rf"(\.)({KEY})(\s*)(=)(\s*)({WORD}|)"
FIELD = r"\w+(?=\s*=)"
NUMBER = r"[-+]?[0-9]*\.?[0-9]+"
# The filters of a phrase that take labels.
LABEL_FILTER = rf"(?!except){any_keyword('filter')}{END}"
# The keywords of a pattern, an action and an example. `lemma` is one only after a dot.
BODY_KEYWORD = (
    rf"(?!lemma){any_keyword('conjunction', 'clause', 'order', 'action', 'slot', 'filter', 'example')}{END}"
)


def keyword(role: Role) -> str:
    return any_keyword(role) + END


def _value(kind: Any, *then: Any) -> list[Any]:
    """The rules for one value, in which a bare word is of this kind."""
    return [
        (rf"\$(?:{NAME})?", REF, *then),
        (STRING, String.Double, *then),
        (REGEX, String.Regex, *then),
        (WORD if kind is NODE else DOTTED, kind, *then),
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
            (OPENS_DEF, Keyword.Declaration, ("parameters", "def name")),
            (f"{MODIFIES}|{OPENS_LET}", Keyword.Declaration),
            (OPENS_SCOPE, Keyword.Declaration, "values"),
            (OPENS_USE, Keyword.Namespace, ("prefix", "file")),
            (
                rf"({OPENS_LABELS})(\s*)(\{{)",
                bygroups(Keyword.Declaration, Whitespace, Punctuation),
                "labels in brackets",
            ),
            (DICTIONARY, bygroups(Keyword.Declaration, Whitespace, VALUE, Whitespace, Keyword)),
            (
                DISTANCE,
                bygroups(Keyword, Whitespace, Number.Integer, Whitespace, Keyword, Whitespace, Keyword),
            ),
            (
                COMPARISON,
                bygroups(
                    Punctuation, ATTRIBUTE, Whitespace, Operator, Whitespace, NODE, Punctuation, ATTRIBUTE
                ),
            ),
            (ASSIGNMENT, bygroups(Punctuation, ATTRIBUTE, Whitespace, Operator, Whitespace, VALUE)),
            (IDENTITY, bygroups(Keyword, Whitespace, NODE, Whitespace, Operator)),
            (RELATION, bygroups(Keyword, Keyword, Whitespace, Keyword)),
            (rf"({FIELD})(\s*)(=)", bygroups(Name.Property, Whitespace, Operator)),
            (r"=", Operator, "values"),
            (r"->", Operator),
            (r"[<>]", Operator, "edge"),
            (LABEL_FILTER, Keyword, "labels"),
            (BODY_KEYWORD, Keyword),
            (CALL, SLOT),
            (r"(\.)(\s*)(\w*)", bygroups(Punctuation, Whitespace, Keyword.Pseudo)),
            include("signs"),
            *_value(NODE),
        ],
        "file": [include("space"), (STRING, FILE, "#pop")],
        "prefix": [
            include("space"),
            (
                rf"({keyword('import')})(\s*)({WORD}|)",
                bygroups(Keyword.Namespace, Whitespace, PREFIX),
                "#pop",
            ),
            default("#pop"),
        ],
        "def name": [include("inside"), (NAME, DEFINITION, "#pop"), default("#pop")],
        "parameters": [
            include("inside"),
            (r"[(),]", Punctuation),
            (WORD, NODE),
            (r":", Punctuation, "#pop"),
            (r"=", Operator, "#pop"),
            default("#pop"),
        ],
        "rule name": [include("inside"), (NAME, RULE, "#pop"), default("#pop")],
        "options": [
            include("inside"),
            (rf"(quality)(\s+)({NAME})", bygroups(Keyword, Whitespace, VALUE)),
            (r"overrides(?![\w.-])", Keyword, "rule name"),
            (rf"{OPTION}(?![\w.-])", Keyword),
            (NUMBER, Number.Integer),
            (NAME, RULE),
            (r",", Punctuation, "rule name"),
            (r":", Punctuation, "#pop"),
            default("#pop"),
        ],
        "premise": [include("space"), (rf"path{END}", Keyword, ("#pop", "path")), default("#pop")],
        "path": [
            include("inside"),
            (r"(within)(\s+)([0-9]+)", bygroups(Keyword, Whitespace, Number.Integer)),
            (f"(?!path){keyword('path')}", Keyword),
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
            (f"is{END}", Keyword, "test names"),
            (f"has{END}", Keyword, "steps"),
            (keyword("test"), Keyword),
            (KEY, ATTRIBUTE),
            (r"!?=", Operator, "values"),
            (r"[(),]", Punctuation),
            (r"\]", Punctuation, "#pop"),
            default("#pop"),
        ],
        "steps": [
            include("inside"),
            (rf"(?=,|or{END})", Punctuation, "#pop"),
            (r"[<>]", Operator, "edge"),
            include("signs"),
            (WORD, NODE),
            default("#pop"),
        ],
        **_choice("test names", TEST),
        **_choice("labels", LABEL),
        **_choice("values", VALUE),
    }
