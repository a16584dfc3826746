"""Placing unknown terms in an ontology: mentions, clues, readings, a choice of class, measures."""
