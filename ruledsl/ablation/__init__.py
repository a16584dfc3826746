"""Which rules earn their place: tests and estimates over the scores of subsets."""
