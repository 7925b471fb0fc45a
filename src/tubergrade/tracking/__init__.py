"""Plots, tables and MLflow runs, made from the outputs of steps."""
