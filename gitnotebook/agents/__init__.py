"""Coding agents: what each host's hooks mean and are told, and the MCP server."""
