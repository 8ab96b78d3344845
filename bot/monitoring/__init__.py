"""Metrics, spans, health checks and request ids: what an operator sees of a running Vouch."""
