"""Each tool: a typed argument model, its capabilities, one function."""
