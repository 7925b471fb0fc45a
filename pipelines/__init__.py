"""Dagster definitions, jobs and sensors."""
