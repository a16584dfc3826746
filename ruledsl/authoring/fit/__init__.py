"""Whether rules suit a corpus: refusals, and the warnings of `check --corpus`."""
