"""File formats other than CoNLL-U and plain text: JSON Lines, DocBin and the stored corpus."""
