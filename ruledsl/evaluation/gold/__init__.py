"""Labelled triples, other systems' triples, and the tables that they come in."""
