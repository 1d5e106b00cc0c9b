"""What we do for a coding agent: answering its host's hooks, and the MCP server."""
