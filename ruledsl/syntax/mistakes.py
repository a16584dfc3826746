"""The common syntax mistakes, each known by where the parser stopped. The first that fits is reported."""

from __future__ import annotations

from typing import NamedTuple

from ruledsl.syntax.keywords import any_keyword, keywords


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


ACTIONS = keywords("action")
# How each section of a statement is written: the hint where no listed mistake fits.
FORMS = {
    "top": f"a statement starts with one of {', '.join(keywords('statement'))}",
    "use": 'write `use "other.rules"`, or `use "other.rules" as prefix`',
    "entities": 'write `entities TYPE from "terms.tsv"`',
    "labels": "write `labels {a, b}`",
    "scheme": "write `scheme spacy`, or `scheme spacy | ud` for several",
    "language": "write `language en`, or `language en | de` for several",
    "private": "write `private rule …`, `private def …` or `private let …`",
    "let": "write `let $name = word | word`",
    "def": "write `def NAME(x): PATTERN`, `def NAME(x, y): PATTERN` or `def NAME(x) = SLOT`",
    "slot": "write `def NAME(x) = phrase(x)`, with what a slot of `extract` takes",
    "rule": "write `rule NAME priority 10 overrides OTHER fixed:`; the name alone will do",
    "path": "write `path a b`, `path with a b` or `path only {a, b}`",
    "chain": "write a chain such as `s <nsubj v >dobj o`",
    "tests": "write `[pos=NOUN, lemma=dose | amount]`, `[is NAME]` or `[has >label]`",
    "action": "write `extract`, `extract (s, v, o)`, `merge`, `merge (a, b)`, `link a >label b`, `drop a`, "
    "`attach a >label b` or `set a.lemma = word`",
    "example": 'write `example "…" gives ("…", "…", "…")` or `example "…" gives nothing`',
}
_ACTION = any_keyword("action") + r"\b"
_CLAUSE = any_keyword("conjunction", "clause") + r"\b"
_OPTION = any_keyword("option") + r"\b"
_TEST_WORD = any_keyword("test") + r"\b"
_STEP = r"(?:[<>] \S+|[<>] \( [^()]*\))(?: \[ [^]]*\])?(?: [?*+]| \{ [^}]*\})?"
_CHAIN_START = rf"(?:^|:|(?!where){_CLAUSE})(?: \()?"
_TEST_START = r"[\[,]"
_RULE = "a rule is `rule NAME: PREMISE -> ACTION`"
_SLOTS = "write `extract (SUBJECT, RELATION, OBJECT)`, with commas only between the slots"
# A message and a hint. Some forms of these mistakes parse, so the builder reports them too.
NO_NODE = "this step has no node after it", "end it with a name, or with `_` for any node: `v >nsubj _`"
SLOT_EXAMPLE = "a named slot has no examples", "put it under a rule that uses the slot"
NOT_FIRST = "`not` goes first in a test", "write `not is NAME` or `not has >label`"
_WHERE = (
    "`where` compares two nodes",
    "test one in its chain, as in `v[lemma=buy]`, or compare two: `where s.Number = v.Number`",
)
_TEST = "a test is `attribute=value` or `attribute!=value`"

# Checked first: signs that are wrong wherever they stand, and what would pass for an unclosed bracket.
SIGNS = (
    Mistake(r"[“”„«»‘’]", "curly quotes do not make a string", 'use straight ones: "…"'),
    Mistake(r"['`]", "a string needs double quotes", 'write "…"'),
    Mistake(r'"(?!(?:[^"\\\n]|\\.)*+").*', "this string is not closed", 'end it with " on the same line'),
    Mistake(
        r"//|/\*",
        "a comment starts with `#`",
        "write `# …`",
        section="(?!path|chain|tests|labels)",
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
    Mistake(r"@\w*", "unknown step `$found`", "the built-in steps are `@next` and `@dep`", wants="@next"),
    Mistake(
        r"[<>]",
        "steps in a test need `has`",
        "write `[has >label]`",
        "has $found",
        "tests",
        rf"{_TEST_START}(?: not)?",
    ),
    Mistake(
        r"[<>]",
        "`is` takes a definition's name, not a step",
        "write `[has >label]`",
        after="is",
        wants="NAME",
    ),
)

# The mistakes in `def`, `private`, `use` and the tests `is` and `has`.
_NAMING = (
    Mistake(r"(?:import|include|from)\b(?![-:])", "`$found` is not a statement", FORMS["use"], section="top"),
    Mistake(
        r"(?:define|function|pattern)(?= +\w+ *\()",
        "a definition starts with `def`",
        FORMS["def"],
        "def",
        "top",
    ),
    Mistake(
        r"[\w.-]+(?=\([\w ,]*\) *[:=])", "this definition has no `def`", FORMS["def"], "def $found", "top"
    ),
    Mistake(r"\S+", "`as` takes one bare word", FORMS["use"], section="use", after=r"as(?: \S+)?"),
    Mistake(r"\w+", "a prefix needs `as`", FORMS["use"], "as $found", "use", wants="as"),
    Mistake(
        "", "`private` goes before `rule`, `def` or `let`", FORMS["private"], section="private", on_last=True
    ),
    Mistake(r"private\b", "`private` goes first in its statement", FORMS["private"]),
    Mistake(
        r"[\w$]",
        "`private` goes first in its statement",
        FORMS["private"],
        after="^(?:rule|def) private",
        on_last=True,
    ),
    Mistake(r"[(:]", "this definition has no name", FORMS["def"], section="def", wants="NAME"),
    Mistake(
        r"\$",
        "a definition's name has no `$$`",
        "for a list of values, write `let`",
        section="def",
        wants="NAME",
    ),
    Mistake("", "this definition has no parameters", FORMS["def"], section="def", wants="("),
    Mistake(r"\)", "this definition has no parameters", FORMS["def"], section="def", after=r"\("),
    Mistake(
        r"\[", "a parameter takes no tests", "put them in the pattern: `def f(v): v[pos=VERB]`", section="def"
    ),
    Mistake(
        _OPTION,
        "a definition takes no `$found`",
        "it holds wherever it is used; options are for rules",
        section="def",
    ),
    Mistake("", "`:` is missing after the parameters", FORMS["def"], "):", "def", wants=":", on_last=True),
    Mistake(
        r"->",
        "a definition has no action",
        "leave out `->` and all after it, or write a `rule`",
        after=r"^def .*",
        wants="rule",
    ),
    Mistake(r"[<>[]", "a pattern follows `:`, and only a slot follows `=`", FORMS["def"], section="slot"),
    Mistake("", *SLOT_EXAMPLE, None, "slot", r"gives \("),
    Mistake(
        r"[\w<>({]",
        "a definition takes a pattern, not a `path`",
        "write `a >label b`",
        after=r"^def [^:]*: path(?: \(.*)?",
        on_last=True,
    ),
    Mistake(
        "",
        "a slot follows `=`, and only a pattern follows `:`",
        FORMS["def"],
        after=r"^def [^:]*: phrase \( \S+",
    ),
    Mistake(
        r"[,)]",
        "a pattern does not call a definition with brackets",
        "write `v[is NAME]` for one place, and `a >NAME b` for two",
        section="chain",
        after=rf"{_CHAIN_START} \S+ \( \w+",
    ),
    Mistake(r"\w+", *NOT_FIRST, section="tests", after="is not", on_last=True),
    Mistake(
        r"\(",
        "`is` takes a name alone",
        "write `[is NAME]`, or `[is a | b]`",
        section="tests",
        after=r"is(?: \S+)?",
    ),
    Mistake(
        r"[],$\"/=]",
        "`is` needs the name of a definition",
        "write `[is NAME]`",
        None,
        "tests",
        "is",
        "NAME",
        True,
    ),
    Mistake(
        "",
        "`has` needs a step, with its arrow",
        "write `[has >label]`",
        None,
        "tests",
        r"has(?: \S+)?",
        "DIRECTION",
        True,
    ),
    Mistake(
        "",
        "`not` goes only before `is` or `has`",
        "write `not is NAME`, `not has >label` or `attribute!=value`",
        section="tests",
        after="not",
        wants="is",
        on_last=True,
    ),
    Mistake(
        rf"(?:not +)?(?!not){_TEST_WORD}",
        "a test with `$found` goes in brackets after its node",
        "write `v[$found …]`",
        section="chain",
    ),
)

# Checked after the signs, and after a search for a mistyped keyword.
SHAPES = (
    *_NAMING,
    Mistake(r"\$\w+\s*=", "this list has no `let`", "write `let $found …`", "let $found", wants="rule"),
    Mistake(r"\w[\w-]*:", "this rule has no `rule`", "write `rule $found`", "rule $found", "top"),
    Mistake(
        r"example\b", "this `example` belongs to no rule", "put it under a rule or a `def`", section="top"
    ),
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
        after=rf"^(?:scheme|language)(?: \S+ \|)* {any_keyword('statement', 'modifier')}",
        on_last=True,
    ),
    Mistake(r"\w+", "several values have `|` between them", "write `a | b`", "| $found", "scheme|language"),
    Mistake(
        r"[\w./][^\s#]*", "the file's name needs quotes", 'write `use "$found"`', '"$found"', after="^use"
    ),
    Mistake(r":|path\b", "this rule has no name", _RULE, after="^rule"),
    Mistake(r"\d\w*", "a rule's name cannot start with a digit", "write `r$found`", "r$found", after="^rule"),
    Mistake("", "`priority` takes a whole number", "write `priority 10`", section="rule", after="priority"),
    Mistake(
        r"(?<=\d)[.\d]+",
        "a priority is a whole number of up to 9 digits",
        "write `priority 10`",
        None,
        "rule",
    ),
    Mistake(
        r"=|(?:true|false|yes|no)\b",
        "`fixed` takes no value",
        "write `rule NAME fixed:`",
        None,
        "rule",
        r"rule \S+ (?:.* )?fixed",
    ),
    Mistake(r"\w+\s*:", "a rule's name is one word", "join its words with `_`", after=r"^rule \S+"),
    Mistake("", "`:` is missing after `$last`", _RULE, "$last:", "rule", wants=":", on_last=True),
    Mistake(
        r"[-+]?\w",
        "`$last` goes before the colon",
        "write `rule NAME $last …:`",
        after=rf"^rule [^:]*: {_OPTION}",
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
        _OPTION, "`$found` goes before the colon", "write `rule NAME $found …:`", section="action|example"
    ),
    # Tests
    Mistake(
        r"[],]|or\b",
        "a choice of values has `|` between them",
        "write `[lemma=buy | sell]`; `or` stands between whole tests",
        section="tests",
        after=r"or \S+",
    ),
    Mistake(r"&+|and\b|;", "tests have commas between them", "write `[pos=NOUN, lemma=dose]`", ",", "tests"),
    Mistake(
        r"[],]",
        "`$last` is not a whole test",
        f"{_TEST}; a choice is `pos=NOUN | PROPN`, and a definition is tested with `is $last`",
        None,
        "tests",
        wants="=",
        on_last=True,
    ),
    Mistake("", "a test needs `=` or `!=`", _TEST, section="tests", wants="="),
    Mistake(
        rf"\w+(?=\s*!?=)|{_TEST_WORD}",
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
        r"\S*",
        *_WHERE,
        section="chain",
        after=r"where \S+ \. \S+ !?=(?: \S+)?",
    ),
    Mistake(r"\[", *_WHERE, section="chain", after=r"where \S+"),
    Mistake(r"\S*", *_WHERE, section="chain", after=r"where \S+ !?="),
    Mistake(
        r"\S*",
        "this is no distance",
        "write `x within 3 words of y`, `x within 1 sentence of y` or `x within document of y`",
        section="chain",
        after=r"(?:where|and) \S+ within(?: \S+){0,2}",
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
        r"\|",
        "a choice of labels needs brackets",
        "write `>(a | b)`",
        section="chain|tests",
        after=r"[<>] \S+",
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
    Mistake(rf"->|\)|{_CLAUSE}|\Z", *NO_NODE, section="chain", after=_STEP, on_last=True),
    Mistake(r"\w", *NO_NODE, section="chain", after=rf"{_STEP} {_CLAUSE}", on_last=True),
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
        "",
        "a slot cannot take `.$last`",
        "a bare name gives the node's words, and `.lemma` its lemma",
        section="action|slot",
        after=r"\. \S+",
        wants="(",
        on_last=True,
    ),
    Mistake(
        "",
        "a named slot takes the names of nodes",
        "write `NAME(x)` or `NAME(x, y)`",
        section="action|slot",
        after=rf"(?!(?:extract|merge|phrase|{any_keyword('filter')}) )\w+ \((?: \w+ ,)*(?: \w+)?",
    ),
    Mistake(
        r",",
        "the labels of a phrase have `|` between them",
        "write `phrase(n without det | amod)`",
        " |",
        "action|slot",
        rf"phrase \( \S+ (?:[^()]* )?(?!except){any_keyword('filter')} [^()]*",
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
        "",
        "this `attach` is not complete",
        "write `attach HEAD >label DEPENDENT`",
        after=r"-> attach(?: .* ,)?(?: \S+){0,3}",
    ),
    Mistake(
        "",
        "this is no assignment",
        "write `set x.lemma = word`, or `set x.Number = y.Number`",
        section="action",
        after=r"-> set(?: .*)?",
    ),
    Mistake(
        r"[^\W\d]\w*", "the text of an example needs quotes", 'write "…"', section="example", wants="STRING"
    ),
)
