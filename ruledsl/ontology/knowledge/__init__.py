"""What is known beforehand: an ontology's RDF files, its class hierarchy, and its tables."""
