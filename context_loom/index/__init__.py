"""The stored index: what is kept for each file, and how it stays fresh."""
