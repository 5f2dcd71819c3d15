"""The agent runtime. Its public names are in `agents.api` and `agents.testing`."""
