"""The common syntax mistakes, each known by where the parser stopped. The first that fits is reported."""

from __future__ import annotations

from typing import NamedTuple


class Mistake(NamedTuple):
    """In `message`, `hint` and `fix`, `$found` is the text at the stop and `$last` the token before it."""

    found: str  # a regex for the text at the stop
    message: str
    hint: str
    fix: str | None = None
    section: str = ""  # a regex for the part of the statement: see `syntax_errors.Stop.section`
    after: str = ""  # a regex for the last tokens, which have a space between them
    wants: str | None = None  # a token that the parser would have taken
    on_last: bool = False  # whether the caret goes under the token before the stop


ACTIONS = ("extract", "merge", "link", "drop")
_ACTION = rf"(?:{'|'.join(ACTIONS)})\b"
_CLAUSE = r"(?:and|unless|maybe|where)\b"
_STEP = r"(?:[<>] \S+|[<>] \( [^()]*\))(?: \[ [^]]*\])?(?: [?*+]| \{ [^}]*\})?"
_CHAIN_START = r"(?:^|:|and|unless|maybe)(?: \()?"
_NO_NODE = "this step has no node after it", "end it with a name, or with `_` for any node: `v >nsubj _`"
_RULE = "a rule is `rule NAME: PREMISE -> ACTION`"
_SLOTS = "write `extract (SUBJECT, RELATION, OBJECT)`, with commas only between the slots"
_TEST = "a test is `attribute=value` or `attribute!=value`"

# Signs that are wrong wherever they stand.
SIGNS = (
    Mistake(r"[“”„«»‘’]", "curly quotes do not make a string", 'use straight ones: "…"'),
    Mistake(r"['`]", "a string needs double quotes", 'write "…"'),
    Mistake(r'"(?!(?:[^"\\\n]|\\.)*+").*', "this string is not closed", 'end it with " on the same line'),
    Mistake(
        r"//|/\*",
        "a comment starts with `#`",
        "write `# …`",
        section="top|action|example|header|let|use|scheme|language",
    ),
    Mistake(
        r"//", "`//` is neither a regex nor a comment", "a regex is `/…/`, and a comment starts with `#`"
    ),
    Mistake(
        r"/(?!(?:[^/\\\n]|\\.)++/).*",
        "this regex is not closed",
        'end it with `/` on the same line; a word with a slash goes in quotes: "mg/kg"',
    ),
    Mistake(
        r"(?<=/)[a-z]+", "unknown regex flag `$found`", "the one flag is `i`, to ignore case", after="//"
    ),
    Mistake(
        r"(?<=[-<>])>|(?<=<)[-<]", "`$last$found` is not a step", "a step is `>label`, or `>_+` for any depth"
    ),
    Mistake(
        r"=+>|-{2,}>|[-–—−] ?>(?<!->)|[→⇒⟶➔]", "`$found` is not the arrow", "write `->`", "->", "path|chain"
    ),
    Mistake(r"=", "`==` is not a comparison", "write a single `=`", "", after="="),
    Mistake(r"≠|<>", "`$found` is not a comparison", "write `!=`", "!=", "tests"),
    Mistake(r";", "a statement does not end with `;`", "remove it", "", wants="rule"),
)

# Checked after the signs, and after a search for a mistyped keyword.
SHAPES = (
    Mistake(r"\$\w+\s*=", "this definition has no `let`", "write `let $found …`", "let $found", wants="rule"),
    Mistake(r"\w[\w-]*:", "this rule has no `rule`", "write `rule $found`", "rule $found", "top"),
    Mistake(r"example\b", "this `example` belongs to no rule", "put it after a rule's action", section="top"),
    Mistake(
        r"path\b|\w+(?= *\[| +[<>])", "`rule NAME:` is missing before this premise", _RULE, section="top"
    ),
    Mistake(r"\w+", "a `let` name starts with `$`", "write `$$$found`", "$$$found", "let", after="^let"),
    Mistake(r",", "the values of a `let` have `|` between them", "write `a | b`", " |", "let"),
    Mistake(r"[:=]", "`$last` takes no `$found`", "remove it", "", after="^(?:scheme|language)"),
    Mistake(r",", "several values have `|` between them", "write `a | b`", " |", "scheme|language"),
    Mistake(
        "",
        "a value is missing before `$last`",
        "write `scheme spacy` or `language en`",
        after=r"^(?:scheme|language)(?: \S+ \|)* (?:rule|let|use|labels|scheme|language)",
        on_last=True,
    ),
    Mistake(r"\w+", "several values have `|` between them", "write `a | b`", "| $found", "scheme|language"),
    Mistake(
        r"[\w./][^\s#]*", "the file's name needs quotes", 'write `use "$found"`', '"$found"', after="^use"
    ),
    Mistake(r":|path\b", "this rule has no name", _RULE, after="^rule"),
    Mistake(r"\d\w*", "a rule's name cannot start with a digit", "write `r$found`", "r$found", after="^rule"),
    Mistake("", "`priority` takes a whole number", "write `priority 10`", section="header", after="priority"),
    Mistake(
        r"(?<=\d)[.\d]+",
        "a priority is a whole number of up to 9 digits",
        "write `priority 10`",
        None,
        "header",
    ),
    Mistake(
        r"=|(?:true|false|yes|no)\b",
        "`fixed` takes no value",
        "write `rule NAME fixed:`",
        None,
        "header",
        r"rule \S+ (?:.* )?fixed",
    ),
    Mistake(r"\w+\s*:", "a rule's name is one word", "join its words with `_`", after=r"^rule \S+"),
    Mistake("", "`:` is missing after `$last`", _RULE, "$last:", "header", wants=":", on_last=True),
    Mistake(
        "",
        "`$last` goes before the colon",
        "write `rule NAME $last …:`",
        after=": (?:priority|overrides)",
        on_last=True,
    ),
    Mistake(
        r"\w",
        "`fixed` goes before the colon",
        "write `rule NAME fixed:`",
        None,
        "chain",
        ": fixed",
        on_last=True,
    ),
    Mistake(r"->", "this path has no labels", "write `path nsubj dobj`", after="path(?: with)?"),
    Mistake(
        r"->",
        "a search has no action",
        "leave out `->` and all after it",
        None,
        "path|chain",
        "^(?!rule ).*",
        "$END",
    ),
    Mistake(r"->", "this rule has no premise", _RULE, section="chain", after=":"),
    Mistake(
        _ACTION, "`->` is missing before `$found`", "write `-> $found`", "-> $found", "chain", wants="->"
    ),
    Mistake(
        r"(?:priority|overrides)\b",
        "`$found` goes before the colon",
        "write `rule NAME $found …:`",
        section="action|example",
    ),
    Mistake(
        r"fixed\b", "`fixed` goes before the colon", "write `rule NAME fixed:`", section="action|example"
    ),
    # Tests
    Mistake(r"or\b", "a choice of values has `|` between them", "write `[lemma=buy | sell]`", "|", "tests"),
    Mistake(r"&+|and\b|;", "tests have commas between them", "write `[pos=NOUN, lemma=dose]`", ",", "tests"),
    Mistake(
        r"[],]",
        "`$last` is not a whole test",
        f"{_TEST}; a choice is `pos=NOUN | PROPN`",
        None,
        "tests",
        wants="=",
        on_last=True,
    ),
    Mistake("", "a test needs `=` or `!=`", _TEST, section="tests", wants="="),
    Mistake(
        r"\w+(?=\s*!?=)",
        "a comma is missing before `$found`",
        "write `[a=x, b=y]`",
        ", $found",
        "tests",
        wants=",",
    ),
    Mistake(
        r"(?<=\w)[.+%&]|[-.,:;!?%$+*&(](?=[]|,])",
        "`$found` is not part of a word",
        'put the value in quotes: "2.5"',
        section="tests",
    ),
    # Paths and chains
    Mistake(
        r"[.=[]|!=",
        "`where` compares only word order",
        "test a node in its chain: `v[lemma=buy]`",
        section="chain",
        after=r"where \S+",
    ),
    Mistake(
        r'"[^"\n]*"',
        "a node is a name, not a word of the text",
        "test the word in brackets: `w[lower=$found]`",
        section="chain",
        wants="WORD",
    ),
    Mistake(
        r"\|",
        "a choice of labels needs brackets",
        "write `path (a | b)`",
        section="path",
        after=r"^(?:(?! \{).)*",
    ),
    Mistake(r"\|", "a choice of labels needs brackets", "write `(a | b)`", section="path"),
    Mistake(
        r"\|", "a choice of labels needs brackets", "write `>(a | b)`", section="chain", after=r"[<>] \S+"
    ),
    Mistake(
        "", "`only` takes its labels in braces", "write `path only {a, b}`", section="path", after="path only"
    ),
    Mistake(
        r"\{", "only `path only` takes labels in braces", "write `path only {a, b}`", after="path(?: with)?"
    ),
    Mistake(
        r",",
        "the labels of a path have no commas between them",
        "write `path a b` for a sequence, `path (a | b)` for a choice, or `path only {a, b}`",
        section="path",
        after=r"path [^{]*",
    ),
    Mistake(
        r",",
        "the labels of a choice have `|` between them",
        "write `>(a | b)`",
        " |",
        "chain",
        r"[<>] \( [^()]*",
    ),
    Mistake(
        r",|&+",
        "chains are joined by `and`",
        "write `v >nsubj s and v >dobj o`",
        " and",
        "chain",
        wants="and",
    ),
    Mistake(
        r"\w+", "a comma is missing between these labels", "write `{a, b}`", section="path|labels", wants="}"
    ),
    Mistake(
        r"\[",
        "these tests have no node",
        "put a name or `_` first: `_[pos=NOUN]`",
        "_[",
        "chain",
        _CHAIN_START,
    ),
    Mistake(rf"->|\)|{_CLAUSE}|\Z", *_NO_NODE, section="chain", after=_STEP, on_last=True),
    Mistake(r"\w", *_NO_NODE, section="chain", after=rf"{_STEP} {_CLAUSE}", on_last=True),
    Mistake(
        r"[<>]",
        "a chain starts with a node",
        "put a name or `_` first, or write `path`",
        None,
        "chain",
        _CHAIN_START,
    ),
    Mistake(
        r"(?:not|without|except)\b|!",
        "`$found` is not a clause",
        "to reject a match, write `unless v >neg _`",
        section="chain",
    ),
    Mistake(
        "",
        "`not` is not a clause",
        "to reject a match, write `unless v >neg _`",
        after="and not",
        on_last=True,
    ),
    Mistake(
        r"or\b",
        "`or` is not a clause",
        "use a choice of labels, `>(a | b)`, or a second rule",
        section="chain",
    ),
    Mistake(
        r"-+\w+-*>?",
        "`$found` is not a step",
        "write `head >label dependent`",
        section="chain",
        wants="DIRECTION",
    ),
    Mistake(
        r"(?!rule\b)\w[\w:]*",
        "`$found` has no direction",
        "in a chain, write `>$found` to a dependent or `<$found` to a head; bare labels go after `path`",
        section="chain",
        wants="DIRECTION",
    ),
    # Actions
    Mistake(r"\Z", "the action is missing after `->`", f"write one of {', '.join(ACTIONS)}", after="->"),
    Mistake(r"\w+|\"", "the slots need brackets", _SLOTS, after="-> extract"),
    Mistake(
        r"\w+",
        "a slot cannot take `.$found`",
        "a bare name gives the node's words, and `.lemma` its lemma",
        section="action",
        wants="lemma",
    ),
    Mistake(
        r",",
        "the labels of a phrase have `|` between them",
        "write `phrase(n without det | amod)`",
        " |",
        "action",
        r"phrase \( \S+ (?:[^()]* )?(?:with|without|along) [^()]*",
    ),
    Mistake(r"\w+", "the names need brackets", "write `merge (a, b)`", after="-> merge"),
    Mistake(
        r"\)", "`extract` needs three slots", _SLOTS, section="action", after=r"-> extract .*", wants=","
    ),
    Mistake(
        r",",
        "`extract` has more than three slots",
        _SLOTS,
        section="action",
        after=r"-> extract .*",
        wants=")",
    ),
    Mistake(r"\)", "`merge` needs two names or more", "write `merge (a, b)`", after=r"-> merge \( \S+"),
    Mistake(
        "", "this link is not complete", "write `link HEAD >label DEPENDENT`", after=r"-> link(?: \S+){0,3}"
    ),
    Mistake(
        r"[^\W\d]\w*", "the text of an example needs quotes", 'write "…"', section="example", wants="STRING"
    ),
)
