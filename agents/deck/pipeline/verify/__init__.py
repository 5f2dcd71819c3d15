"""Verify: what is surely wrong with a reply, and what is in doubt."""
