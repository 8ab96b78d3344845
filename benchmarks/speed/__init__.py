"""Times Vouch and the peer in turn. docs/benchmarks.md gives the method."""
