"""Placing unknown terms in an ontology: mentions, clues, readings, selection, measures."""
