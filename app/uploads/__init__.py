"""Files that people hand in: receiving them, and reading them where they can do no harm."""
