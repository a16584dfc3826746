"""Running every subset of a rule set at once."""
