"""Rules for named relations between mentions, learned from labels by id."""
