"""Self-contained HTML pages that present the library's results."""
