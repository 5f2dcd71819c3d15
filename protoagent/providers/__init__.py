"""One module per wire protocol, discovery and the embedded engine."""
