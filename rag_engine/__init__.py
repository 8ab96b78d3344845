"""From a question to a cited answer. Knows no chat platform."""
