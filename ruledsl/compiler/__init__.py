"""Syntax trees to the intermediate form, and the diagnostics on the way. It imports no NumPy."""
