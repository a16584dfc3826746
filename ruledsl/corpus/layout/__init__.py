"""The layout of raw text: its blocks, without markup, footnote marks and asides."""
