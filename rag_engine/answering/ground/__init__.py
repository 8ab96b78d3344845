"""Checking an answer against its evidence."""
