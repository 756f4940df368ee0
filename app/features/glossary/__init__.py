"""A course's own terms: found in its slides, edited by its lecturer, shown to its students."""
