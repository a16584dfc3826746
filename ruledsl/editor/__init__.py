"""Editor support: the language server, and a lexer for highlighting."""
