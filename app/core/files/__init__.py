"""Reading the files that people hand in."""
