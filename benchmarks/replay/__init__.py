"""Answers typed questions with recorded, model-written replies in Claude's place."""
