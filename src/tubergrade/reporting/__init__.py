"""Pictures, plots, tables and pages for people."""
