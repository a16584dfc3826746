"""Rule files: their keywords, syntax tree, parser, formatter and label schemes."""
