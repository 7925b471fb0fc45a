"""Exported models at work. Nothing here imports torch or MLflow."""
