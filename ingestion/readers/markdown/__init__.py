"""Markdown and MDX, with what documentation sites add to them."""
