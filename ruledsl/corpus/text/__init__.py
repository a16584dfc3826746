"""Raw text through a spaCy model: shards to parse, and the cache of their parses."""
