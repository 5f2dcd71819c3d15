"""Retry: another sample, or the next likely place."""
