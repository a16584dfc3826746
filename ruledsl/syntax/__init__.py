"""Rule files: their syntax tree, parser, imports and label schemes."""
