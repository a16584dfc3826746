"""Raw text to corpora: it is cut into passages, grouped into shards, parsed by spaCy and cached."""
