"""Tools for whoever writes rules: running their examples, and explaining what they do."""
