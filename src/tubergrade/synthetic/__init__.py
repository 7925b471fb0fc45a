"""The built-in sample: rendered tubers whose truth is known."""
