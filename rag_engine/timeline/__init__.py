"""Time: the versions of a document, the date that a question is about, and what changed."""
