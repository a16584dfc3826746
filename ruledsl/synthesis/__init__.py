"""Building rules from labelled triples or from spaCy patterns."""
