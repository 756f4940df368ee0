"""How much a course may hand in."""

MOST_FILES = 20
MOST_TERMS = 5_000
LONGEST_TERM = 100
