from lark.lexer import PatternStr

from ruledsl.syntax.grammar import lark_parser
from ruledsl.syntax.keywords import keywords


def test_the_keyword_table_has_the_keywords_of_the_grammar():
    fixed = (each.pattern.value for each in lark_parser().terminals if isinstance(each.pattern, PatternStr))
    assert sorted(keywords()) == sorted(filter(str.isalpha, fixed))
