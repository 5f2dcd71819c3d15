"""The loop, its vocabulary and its Protocols."""
