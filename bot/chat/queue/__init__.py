"""Stores each request, runs its handler once, and delivers the reply. It knows no feature."""
