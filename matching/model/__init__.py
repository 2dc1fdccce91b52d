"""A trained matcher: its parts, its files, and its scores on new tables."""
