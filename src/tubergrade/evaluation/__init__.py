"""Scores, their intervals, timing, and the gate that a new model must pass."""
