"""What the text says of each term: its mentions, the clues about it, and their readings."""
