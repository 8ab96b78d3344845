"""Calls to Claude."""
