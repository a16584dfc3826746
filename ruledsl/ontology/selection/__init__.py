"""Selecting each term's class from its clues' readings: by the quality calculus, or by the posterior."""
