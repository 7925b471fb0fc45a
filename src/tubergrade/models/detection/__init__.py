"""Detectors: their networks, training and scores."""
