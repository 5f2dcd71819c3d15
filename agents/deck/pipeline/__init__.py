"""The runtime leads a small model: plan, locate, write, verify, follow through, retry."""
