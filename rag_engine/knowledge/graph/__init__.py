"""Entities, their mentions and facts over time, and the communities that they form."""
