"""Score files, and the chunks inside them, against a request."""
