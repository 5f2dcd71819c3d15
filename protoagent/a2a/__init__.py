"""The face for other agents: the deck's roles, served by the A2A protocol."""
