"""Embeds passages behind their text, in batches that any process may take."""
