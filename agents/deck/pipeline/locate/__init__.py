"""Locate: the places that words describe, and the definitions that a step needs to see."""
