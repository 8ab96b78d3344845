"""Web pages, and the HTML into which Markdown and reStructuredText are rendered."""
