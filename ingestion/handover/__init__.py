"""Has other workers read a source's files ahead of the process that stores them."""
