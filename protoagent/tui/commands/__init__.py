"""The slash commands. `table` lists them all."""
