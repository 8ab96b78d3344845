"""Bolt listeners in, Block Kit out."""
