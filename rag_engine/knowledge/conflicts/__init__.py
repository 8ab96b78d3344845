"""Documents that disagree: finding them, choosing between them, and saying so in an answer."""
