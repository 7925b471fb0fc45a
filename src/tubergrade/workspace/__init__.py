"""The workspace and its steps, as DVC runs them."""
