"""Every rule about words: sentences, terms, figures, dates, names, phrases and masking."""
