"""Running a rule set: stages, overrides, graph edits and triples."""
