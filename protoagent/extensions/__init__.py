"""Skills, memory, users' agents and MCP."""
