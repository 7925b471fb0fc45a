"""One module a step; each fills its job's output folder and returns a summary."""
