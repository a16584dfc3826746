"""What is known beforehand: an ontology's files, its class hierarchy, and its tables."""
