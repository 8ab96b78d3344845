"""Has Claude read the scanned pages that a reader renders, and keeps what it read."""
