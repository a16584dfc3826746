"""Parsed text as flat columns, and the readers that produce it."""
