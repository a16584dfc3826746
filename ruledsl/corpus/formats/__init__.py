"""Readers of raw text, JSON Lines and DocBin files."""
