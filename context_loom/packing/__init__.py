"""Fit tags and the best matches into a token budget."""
