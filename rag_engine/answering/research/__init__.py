"""The tool-calling loop for complex questions."""
