"""New rules from labelled triples."""
