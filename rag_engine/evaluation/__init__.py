"""Scores the engine on a labelled set of questions."""
