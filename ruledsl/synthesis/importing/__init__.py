"""Turning the patterns of spaCy's DependencyMatcher into rules."""
