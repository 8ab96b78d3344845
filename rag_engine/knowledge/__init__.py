"""Answers given, their reviews and their feedback."""
