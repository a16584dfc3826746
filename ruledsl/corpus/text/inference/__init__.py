"""Quicker equivalents of spaCy's stock components, which use their weights and leave them unchanged."""
