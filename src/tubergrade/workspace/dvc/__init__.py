"""Every call to DVC, and the files that it reads."""
