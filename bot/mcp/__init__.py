"""Vouch as an MCP server. The SDK is slow to import, so the modules that need it are imported at first use."""
