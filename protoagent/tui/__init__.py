"""The terminal interface. It renders events and sends decisions, and decides nothing."""
