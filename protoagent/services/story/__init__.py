"""A run told as steps in plain words. The TUI and the printer both show these."""
