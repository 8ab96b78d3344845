"""From a source to indexed passages."""
