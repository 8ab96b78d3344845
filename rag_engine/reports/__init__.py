"""What the record of answers says about how Vouch is doing, and what the documents lack."""
