"""The roles, their registry, the RunContract and the profiles."""
