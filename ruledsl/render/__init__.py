"""A result as text, a web page or a file."""
