"""Writing triples in the formats that other tools read."""
