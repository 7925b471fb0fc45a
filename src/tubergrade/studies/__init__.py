"""The papers' experiments: which variants each compares, their scores with intervals, and the report."""
