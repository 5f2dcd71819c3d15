"""Context Loom."""
