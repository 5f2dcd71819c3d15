"""Configuration, keys and project trust."""
