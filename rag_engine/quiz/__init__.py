"""Check your understanding: a few questions from the documents, marked with citations."""
