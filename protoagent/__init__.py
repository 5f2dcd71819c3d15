"""ProtoAgent, the application: commands, TUI, providers and stored state."""

__version__ = "0.1.0"
