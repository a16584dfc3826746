"""Extracted triples against labelled ones, for one rule set or for many subsets at once."""
