"""Parsed sentences about one or two names."""


def is_a(name, noun):
    return f"{name}/2/nsubj/PROPN is/0/ROOT/AUX/be a/4/det/DET {noun}/2/attr/NOUN"


def by(name, maker):
    return f"{name}/0/ROOT/PROPN by/1/prep/ADP {maker}/2/pobj/PROPN"


def does(name, verb, other):
    return f"{name}/2/nsubj/PROPN {verb}s/0/ROOT/VERB/{verb} {other}/2/dobj/PROPN"
