"""Premises, compiled to functions from the graph of a whole corpus to a table of matches."""
