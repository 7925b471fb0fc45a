"""Dagster assets and asset checks, generated from the table of steps."""
