"""Conversations, the timeline and run reports."""
