"""The CoNLL-U reader. It works on a batch's bytes with NumPy, and makes a string only once for each value."""

from ruledsl.corpus.conllu.reader import read_commented, read_conllu

__all__ = ["read_commented", "read_conllu"]
