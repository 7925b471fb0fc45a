"""Segmenters: their networks, training and scores."""
