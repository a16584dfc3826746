from ruledsl.compiler.checker import check_program
from ruledsl.compiler.program import load_program
from ruledsl.syntax.source import Source


def program(text):
    return load_program(Source("test.rules", text))


def diagnose(text):
    return check_program(program(text))


def found(text):
    """Each diagnostic's code and the text under its caret."""
    return [(each.code, each.span.text) for each in diagnose(text)]


def mended(diagnostic):
    span = diagnostic.span
    return span.source.text[: span.start] + diagnostic.fix + span.source.text[span.end :]
